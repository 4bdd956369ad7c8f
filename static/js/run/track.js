// The track record: how earlier windows' rows did in the next window, and so each row's range for its own next one.

import { $, el, put } from "../dom.js";
import { count, plural } from "../format.js";
import { askAbout } from "./connection.js";
import { keyOf } from "./rows.js";
import { announce, on, state } from "./state.js";
import { goTo } from "./timeline.js";

/** By a bundle's key. While the next window's are on their way, they stay and are marked stale, so no row jumps. */
export const forecasts = new Map();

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
  for (const [place, forecast] of (answer?.forecasts ?? []).entries()) {
    forecasts.set(keyOf(window.itemsets[place]), { ...forecast, isStale: window !== state.window });
  }
  put($("#range-help"), "hidden", !forecasts.size);
  announce("rows");
}

export function startTrack() {
  on(["window"], () => {
    for (const forecast of forecasts.values()) forecast.isStale = true;
  });
  askAbout("track", ({ window }) => window >= state.run.query.window, showRecord);
}
