// The engine comparison, redrawn as its runs go on.

import { $, el } from "./dom.js";
import { count, decimal, duration, plural } from "./format.js";
import { get } from "./http.js";
import { draw } from "./plot.js";

const REFRESH_MS = 1000;
const board = $("#scoreboard");

function answers(run, base) {
  const unanswered = run.over_budget > 0 && el("div", { class: "muted small" }, `${plural(run.over_budget, "window")} over budget`);
  if (run.differing) {
    const text = `${plural(run.differing, "window")} differ, first ${run.first_difference}`;
    return [el("span", { class: "badge bad" }, text), unanswered];
  }
  if (run.checked) return [el("span", { class: "badge good" }, `same in ${plural(run.checked, "window")}`), unanswered];
  return [el("span", { class: "muted small" }, run === base ? "The reference" : "Not compared yet"), unanswered];
}

function row(run, base, fastest) {
  const number = (text) => el("td", { class: "num" }, text);
  const title = "owner" in board.dataset ? el("a", { href: run.url }, run.title) : run.title;
  return el(
    "tr",
    {},
    el("td", { class: "unbroken" }, el("span", { class: "swatch", style: `background: ${run.colour}` }), title),
    el("td", {}, el("span", { class: `badge ${run.status}` }, run.status), run.note && el("div", { class: "muted small" }, run.note)),
    number(count(run.windows) + (run.total_windows > run.windows ? ` of ${count(run.total_windows)}` : "")),
    number(run.seconds == null ? "–" : duration(run.seconds)),
    number(run.seconds ? `${decimal(run.seconds / fastest)} ×` : "–"),
    number(count(run.candidates)),
    number(count(run.tree_nodes)),
    el("td", {}, answers(run, base)),
  );
}

function say(text, tone) {
  Object.assign($("#verdict"), { textContent: text, className: `notice ${tone}`, hidden: !text });
}

async function show({ runs, agree, live, shared_windows: shared, figures }) {
  const fastest = Math.min(...runs.map((run) => run.seconds || Infinity));
  $("tbody", board).replaceChildren(...runs.map((run) => row(run, runs[0], fastest)));
  $("#basis").textContent = shared ? `Totals over the ${plural(shared, "window")} that these runs have in common.` : "";
  if (agree === false) say("The answers differ. The table says where.", "bad");
  else if (agree) say(`The answers agree${live ? " so far" : ""}: the same bundles, values and order in every window compared.`, "good");
  else say("", "");

  const charts = [...document.querySelectorAll("[data-chart]")];
  for (const chart of charts) chart.parentElement.hidden = !figures[chart.dataset.chart].data.length;
  for (const chart of charts) if (!chart.parentElement.hidden) await draw(chart, figures[chart.dataset.chart]);
}

async function follow() {
  let again = true;
  try {
    if (!document.hidden) {
      const state = await get(board.dataset.source);
      await show(state);
      again = state.live;
    }
  } catch (error) {
    say(error.message, "warn");
    again = error.status !== 404;
    $("table", board).hidden = !again;
  }
  if (again) setTimeout(follow, REFRESH_MS);
}

follow();
