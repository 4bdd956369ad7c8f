// The three charts. The server builds them for a bounded stretch of the run, so the page keeps no history.

import { $ } from "../dom.js";
import { get, link } from "../http.js";
import { draw } from "../plot.js";
import { showFeed } from "./feed.js";
import { keyOf } from "./rows.js";
import { announce, bind, on, paced, state, view } from "./state.js";
import { goTo } from "./timeline.js";

const RETRY = 3000;

/** The colour of each bundle on the evolution chart, by its key. */
export const swatches = new Map();

let windows = [];

/** The server colours the leaders by rank. Here each keeps its colour for as long as it stays among them. */
function recolour({ data, layout }, itemsets) {
  const leaders = itemsets.slice(0, layout.colorway.length).map(keyOf);
  for (const key of swatches.keys()) if (!leaders.includes(key)) swatches.delete(key);
  const free = layout.colorway.filter((colour) => ![...swatches.values()].includes(colour));
  leaders.forEach((key, place) => {
    if (!swatches.has(key)) swatches.set(key, free.shift());
    data[place].line.color = swatches.get(key);
  });
  layout.showlegend = false;
  announce("swatches");
}

async function drawChart(name, figure) {
  const chart = $(`#chart-${name}`);
  const isNew = !chart.on;
  figure.layout.uirevision += view.span;
  await draw(chart, figure);
  if (isNew) chart.on("plotly_click", ({ points }) => goTo(windows[points[0].pointIndex]));
}

const refresh = paced(400, async () => {
  const shown = state.window;
  if (!shown || document.hidden) return;
  const { span, by, top } = view;
  try {
    const answer = await get(link(`${state.run.url}/charts`, { window: shown.window, span, by, top }));
    windows = answer.windows;
    showFeed(answer.changes);
    if (windows.includes(shown.window)) recolour(answer.figures.evolution, shown.itemsets);
    $("#stride").textContent = answer.stride > 1 ? ` One window in ${answer.stride} is drawn.` : "";
    for (const [name, figure] of Object.entries(answer.figures)) {
      await drawChart(name, figure);
      // Clicks and keys get their turn between charts.
      await new Promise((resolve) => setTimeout(resolve));
    }
  } catch (error) {
    if (error.status === undefined) throw error;
    if (error.status !== 404) setTimeout(refresh, RETRY);
  }
});

export function startCharts() {
  bind($("#by"));
  bind($("#span"));
  on(["window", "view.by", "view.span", "view.top"], refresh);
  // A held view still gains the windows that are mined after it, until its stretch is full.
  on(["run"], () => {
    const hasRoom = !Number(view.span) || windows.at(-1) < Math.max(state.window?.window + view.span / 2, view.span) - 1;
    if (view.window && hasRoom && windows.at(-1) < state.run.next_window - 1) refresh();
  });
  document.addEventListener("stream:marks", refresh);
  document.addEventListener("visibilitychange", refresh);
}
