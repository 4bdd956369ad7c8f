// The three charts. The server builds them for a bounded stretch of the run, so the page keeps no history.

import { $ } from "../dom.js";
import { get, link } from "../http.js";
import { draw, loadPlotly } from "../plot.js";
import { showFeed } from "./feed.js";
import { keyOf } from "./rows.js";
import { announce, bind, on, paced, state, view } from "./state.js";
import { goTo } from "./timeline.js";

const RETRY = 3000;

/** The colour of each bundle on the evolution chart, by its key. */
export const swatches = new Map();

// The part of the view that sets how many windows each chart spans, and the windows that it now shows.
const SPANS = { evolution: "span", threshold: "history", tree: "history" };
const drawn = {};

/** The server colours the leaders by rank. Here each keeps its colour for as long as it stays among them. */
function recolour({ data, layout }, itemsets) {
  const leaders = itemsets.slice(0, layout.colorway.length).map(keyOf);
  for (const key of swatches.keys()) if (!leaders.includes(key)) swatches.delete(key);
  const free = layout.colorway.filter((colour) => ![...swatches.values()].includes(colour));
  leaders.forEach((key, place) => {
    if (!swatches.has(key)) swatches.set(key, free.shift());
    data[place].line.color = swatches.get(key);
  });
  announce("swatches");
}

function thinning(windows) {
  const stride = Math.round((windows.at(-1) - windows[0]) / (windows.length - 1));
  return stride > 1 ? `One window in ${2 ** Math.round(Math.log2(stride))} is drawn.` : "";
}

/** A held view still gains the windows that are mined after it, until its charts are full. */
function lacksWindows([name, windows]) {
  const span = Number(view[SPANS[name]]) || Infinity;
  const last = Math.max(state.window.window + Math.floor(span / 2), state.run.first_window + span - 1);
  return windows.at(-1) < Math.min(last, state.run.next_window - 1);
}

async function drawChart(name, figure) {
  const chart = $(`#chart-${name}`);
  const isNew = !chart.on;
  figure.layout.uirevision += view[SPANS[name]];
  drawn[name] = figure.windows;
  await draw(chart, figure);
  if (isNew) chart.on("plotly_click", ({ points }) => goTo(drawn[name][points[0].pointIndex]));
}

const refresh = paced(400, async () => {
  const shown = state.window;
  if (!shown || document.hidden) return;
  const { span, history, by, top } = view;
  try {
    // While following, the charts end where the table is, though the run may be a window ahead by now.
    const newest = view.window ? null : shown.window;
    const address = link(`${state.run.url}/charts`, { window: shown.window, newest, span, history, by, top });
    const [answer] = await Promise.all([get(address), loadPlotly()]);
    showFeed(answer.changes);
    const { evolution, threshold } = answer.figures;
    if (evolution.windows.includes(shown.window)) recolour(evolution, shown.itemsets);
    $("#span-note").textContent = thinning(evolution.windows);
    $("#history-note").textContent = thinning(threshold.windows);
    for (const [name, figure] of Object.entries(answer.figures)) {
      await drawChart(name, figure);
      // Clicks and keys get their turn between charts.
      await new Promise((resolve) => setTimeout(resolve));
    }
    announce("charts");
    if (view.window && Object.entries(drawn).some(lacksWindows)) refresh();
  } catch (error) {
    if (error.status === undefined) throw error;
    if (error.status !== 404) setTimeout(refresh, RETRY);
  }
});

export function startCharts() {
  // Loading Plotly holds up the page, so it waits for the table, unless there is no table to wait for yet.
  if (!state.run.next_window) loadPlotly();
  for (const control of ["#by", "#span", "#history"]) bind($(control));
  on(["window", "view.by", "view.span", "view.history", "view.top"], refresh);
  on(["run"], () => view.window && Object.entries(drawn).some(lacksWindows) && refresh());
  document.addEventListener("stream:marks", refresh);
  document.addEventListener("visibilitychange", refresh);
}
