// The track record: how earlier windows' rows did in the next window, and so each row's range for its own next one.

import { $, el, put } from "../dom.js";
import { count, plural } from "../format.js";
import { askAbout } from "./connection.js";
import { keyOf } from "./rows.js";
import { announce, state } from "./state.js";
import { goTo } from "./timeline.js";

const forecasts = new Map();
let forecastFrom = null;

/** A bundle's range, by its key. The last window's stands in, marked stale, while this one's is on its way. */
export function forecastOf(key) {
  const isNear = Math.abs(state.window.window - forecastFrom?.window) <= 1;
  return isNear && forecasts.has(key) ? { ...forecasts.get(key), isStale: forecastFrom !== state.window } : null;
}

const sum = (trials, field) => trials.reduce((total, trial) => total + trial[field], 0);

function record(title, held, rows) {
  const rate = `${Math.floor((100 * held) / rows)}%`;
  return rows > 0 && el("div", {}, el("dt", {}, title), el("dd", {}, rate, el("small", {}, `${count(held)} of ${count(rows)} held`)));
}

function column({ window, period, rows, held }) {
  const label = `${period}: ${count(held)} of ${plural(rows, "row")} held`;
  const fill = el("i", { style: `height: ${rows && (100 * held) / rows}%` });
  return el("button", { title: label, "aria-label": label, onclick: () => goTo(window) }, fill);
}

function showRecord(answer, window) {
  const trials = answer?.trials ?? [];
  const [rows, held, confirmed, confirmedHeld] = ["rows", "held", "confirmed", "confirmed_held"].map((field) => sum(trials, field));
  const records = [
    record("Confirmed rows", confirmedHeld, confirmed),
    record(confirmed ? "Other rows" : "Listed rows", held - confirmedHeld, rows - confirmed),
  ];
  $("#track .stats").replaceChildren(...records.filter(Boolean));
  const strip = el("div", { id: "trials" }, trials.map(column));
  if (!strip.isEqualNode($("#trials"))) $("#trials").replaceWith(strip);
  put($("#track-wait"), "hidden", true);
  put($("#track-record"), "hidden", !rows);
  put($("#no-track"), "hidden", rows > 0);

  forecasts.clear();
  forecastFrom = window;
  for (const [place, row] of window.itemsets.entries()) if (answer?.forecasts[place]) forecasts.set(keyOf(row), answer.forecasts[place]);
  put($("#range-help"), "hidden", !forecasts.size);
  announce("rows");
}

export function startTrack() {
  askAbout("track", ({ window }) => window >= state.run.query.window, showRecord);
}
