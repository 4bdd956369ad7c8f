// Which window is on show, the controls that move through the run, and that window's headline figures.

import { $, el } from "../dom.js";
import { amount, count, duration, percent, plural } from "../format.js";
import { link } from "../http.js";
import { latest, wanted } from "./connection.js";
import { isUnfinished, on, setView, state, view } from "./state.js";

const REPLAY_STEP = 700;
const DAY = 86_400_000;
// The shop's own clock has no zone, so its times are read and shown as UTC.
const DATE = { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
const CLOCK = { ...DATE, hour: "2-digit", minute: "2-digit" };

let replay = null;

function period({ window, start, end }) {
  if (!start || !end) return `Window ${count(window)}`;
  if (!end.includes("T")) return new Intl.DateTimeFormat("en-GB", DATE).formatRange(new Date(start), new Date(end) - DAY);
  const [from, to] = [start, end].map((time) => new Date(`${time.slice(0, 19)}Z`));
  const seconds = to - from < 3_600_000 && { second: "2-digit" };
  return new Intl.DateTimeFormat("en-GB", { ...CLOCK, ...seconds }).formatRange(from, to);
}

function showControls() {
  const { first_window: first, next_window: next, total_windows: total } = state.run;
  const index = wanted();
  const isFollowing = !view.window;
  Object.assign($("#slider"), { min: first, max: Math.max(next - 1, first), value: index });
  Object.assign($("#progress"), { hidden: !total || !isUnfinished(), max: total ?? 1, value: next });

  const mined = total && next < total ? `${count(next)} of ${count(total)} mined` : `${plural(next, "window")} mined`;
  const kept = first ? `, the last ${count(next - first)} kept` : "";
  const size = state.isExcess && state.window ? `${plural(state.window.baskets, "basket")} · ` : "";
  const here = state.window?.start ? `Window ${count(state.window.window)} · ` : "";
  $("#position").textContent = `${here}${size}${mined}${kept}`;

  // Unlike `disabled`, this leaves the keyboard's focus where it is.
  $("#earlier").ariaDisabled = index <= first;
  $("#later").ariaDisabled = index >= next - 1;
  $("#play").textContent = replay || (isFollowing && isUnfinished()) ? "Hold view" : index < latest() ? "Play" : "Replay";
  $("#play").ariaDisabled = next - first < 2 && !isUnfinished();
  const last = latest() < next - 1 ? "Last full window" : "Last window";
  $("#live").textContent = !isUnfinished() ? last : isFollowing ? "Following" : "Back to live";
  $("#live").ariaDisabled = isFollowing;
  $("#live").classList.toggle("primary", !isFollowing && isUnfinished());
}

function showWindow() {
  const { window, run, measure, cents } = state;
  const stat = (id, value, note) => $(id).replaceChildren(value, el("small", {}, note));
  $("#timeline").hidden = $("#results").hidden = false;
  $("#period").textContent = period(window);
  $("#slider").ariaValueText = period(window);

  const kind = !window.complete ? "Incomplete" : !window.baskets ? "Empty" : window.partial ? "Partial" : "";
  Object.assign($("#window-kind"), { hidden: !kind, textContent: kind && `${kind} window` });

  const share = window.total > 0 && window.covered != null ? `${percent(window.covered / window.total)} of ${measure}, ` : "";
  stat("#covered", amount(window.covered, cents), `${share}each line counted once`);
  const { k } = run.query;
  const isShort = k && window.complete && window.itemsets.length < k;
  const entry = !k ? "the minimum asked for" : isShort ? `fewer than ${count(k)} bundles qualify` : `the top ${count(k)}`;
  stat("#threshold", amount(window.threshold, cents), state.isExcess && !isShort ? `above chance, for ${entry}` : entry);
  stat("#total", amount(window.total, cents), `from ${plural(window.baskets, "basket")}`);
  stat("#seconds", duration(window.seconds), `${plural(window.candidates, "candidate")} checked`);

  const index = window.window;
  $("#structure").href = link($("#structure").dataset.path, { window: index });
  $("#compare").href = link($("#compare").dataset.path, { window: view.window || null });
}

/** The other tab opens on the same window and the same search. */
function linkTabs() {
  const kept = { window: view.window || null, q: view.q || null };
  for (const tab of document.querySelectorAll(".tabs a")) tab.href = link(tab.dataset.path, kept);
}

/** Show this window, or follow the newest when it is "". */
export function goTo(index) {
  clearInterval(replay);
  replay = null;
  setView("window", index);
  showControls();
}

function step(by) {
  const index = wanted() + by;
  if (index >= state.run.first_window && index < state.run.next_window) goTo(index);
}

function playOrHold() {
  if (replay || (!view.window && isUnfinished())) return goTo(state.window.window);
  goTo(wanted() < latest() ? wanted() + 1 : state.run.first_window);
  replay = setInterval(() => (wanted() < latest() ? setView("window", wanted() + 1) : goTo("")), REPLAY_STEP);
  showControls();
}

export function startTimeline() {
  $("#slider").oninput = ({ target }) => goTo(target.value);
  $("#earlier").onclick = () => step(-1);
  $("#later").onclick = () => step(1);
  $("#play").onclick = playOrHold;
  $("#live").onclick = () => goTo("");
  on(["window"], showWindow);
  on(["view.window", "view.q"], linkTabs);
  linkTabs();
  on(["run", "window", "view.window"], showControls);
}
