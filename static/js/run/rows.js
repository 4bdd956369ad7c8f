// One row of the table. A bundle keeps its row from window to window, so that a click or the focus is not lost.

import { $, el, put, write } from "../dom.js";
import { amount, count, exact, names, percent, plural } from "../format.js";
import { link } from "../http.js";
import { state } from "./state.js";

// Names of more letters than this, in all, would not fit on two lines, so fewer are shown and each is cut short.
const MOST_LETTERS = 60;
const MOST_SHORT_NAMES = 8;
const MOST_LONG_NAMES = 4;
const MOST_ITEMS_IN_LINK = 20;

export const keyOf = (itemset) => JSON.stringify(itemset.items);

/** What a row is ranked by. */
export const scoreOf = (itemset) => itemset.excess ?? itemset.utility;

/** A bundle's page. One with too many items for an address, or none given, is named by its place in a window. */
export function bundleLink(window, rank, items) {
  const which = items && items.length <= MOST_ITEMS_IN_LINK ? { item: items } : { rank };
  return link($("#bundles").dataset.bundle, { ...which, window });
}

export const itemLink = (window, item) => link($("#bundles").dataset.item, { item, window });

/** The last word is never cut, because it is what tells one colour or size from another. */
function chip(label, name) {
  const action = `Exclude ${name} and run again`;
  const [, head, tail] = name.match(/^(.*?)( \S{1,10})?$/s);
  return el(
    "span",
    { class: "item" },
    el("a", {}, el("span", {}, head), tail),
    state.isOwner && el("button", { form: "exclude", name: "item", value: label, title: action, "aria-label": action }, "×"),
  );
}

function movement({ change, rank, previous_rank: previous }) {
  if (state.window.window === 0 || change === "same") return "";
  return change === "new" ? "new" : `${change === "up" ? "▲" : "▼"}${Math.abs(previous - rank)}`;
}

const isJudged = (row) => row.items.length > 1 && row.expected_baskets != null;

function verdictOn(row) {
  if (!isJudged(row)) return "";
  return row.confirmed ? "Confirmed" : row.baskets > row.expected_baskets ? "Not confirmed" : "Not above chance";
}

export function againstChance(row) {
  const held = `in ${plural(row.baskets, "basket")}`;
  if (!isJudged(row)) return held;
  return `${held}; ${row.expected_baskets < 1 ? "under 1" : count(row.expected_baskets)} by chance`;
}

export function makeRow(itemset, toggleGroup) {
  const all = names(itemset);
  const isLong = all.length > 2 && all.slice(0, MOST_SHORT_NAMES).join("").length > MOST_LETTERS;
  const most = isLong ? MOST_LONG_NAMES : MOST_SHORT_NAMES;
  const chips = all.slice(0, all.length > most ? most - 1 : most).map((name, place) => chip(itemset.items[place], name));
  const unshown = all.length - chips.length;
  const [rank, moved, score, bar, beside, verdict, range] = ["b", "small", "span", "i", "small", "span", "span"].map((tag) => el(tag));
  const next = el("span", {}, "next", el("span", { class: "wide-only" }, " window"), ": ", range);
  const evidence = el("a", { class: "evidence", title: "The bundle's history and orders" });
  const similar = el("button", { onclick: toggleGroup });
  const element = el(
    "tr",
    { onclick: ({ target }) => !target.closest("a, button") && getSelection().isCollapsed && evidence.click() },
    el("td", { class: "rank" }, rank, moved),
    el(
      "td",
      {},
      el("div", { class: isLong ? "items long" : "items" }, chips, unshown > 0 && el("small", {}, `and ${count(unshown)} more`)),
      el("div", { class: "facts" }, verdict, evidence, next, similar),
    ),
    el("td", { class: "num worth" }, score, bar, beside),
  );
  let latest = itemset;

  // Links and tooltips are most of the cost of a row, so they are brought up to date only as the user reaches it.
  function describe() {
    const { window } = state.window;
    evidence.href = bundleLink(window, latest.rank, latest.items);
    chips.forEach((item, place) => {
      item.firstChild.href = itemLink(window, latest.items[place]);
      item.title = `${all[place]}: ${exact(latest.parts[place])} of the bundle's ${exact(latest.utility)}`;
    });
    score.title = exact(scoreOf(latest));
    next.title = latest.forecast?.utility.map((end) => amount(end, state.cents)).join(" to ").concat(` of ${state.measure}`) ?? "";
    moved.title = latest.previous_rank ? `Was ${latest.previous_rank} in the last window` : "Not in the last window";
  }
  for (const event of ["pointerover", "pointerdown", "focusin"]) element.addEventListener(event, describe);
  element.addEventListener("click", describe, { capture: true });
  describe();

  function update(row, { best, members = 0, isOpen = false, isMember = false }) {
    latest = row;
    write(rank, `${row.rank}`);
    write(moved, movement(row));
    put(moved, "className", row.change);

    write(verdict, verdictOn(row));
    put(verdict, "className", row.confirmed ? "verdict good" : "verdict");
    write(evidence, againstChance(row));
    put(next, "hidden", !row.forecast);
    write(range, [...new Set(row.forecast?.baskets.map(count))].join(" to "));
    put(next, "className", row.forecast?.isStale ? "next stale" : "next");
    put(similar, "hidden", !members);
    put(similar, "ariaExpanded", `${isOpen}`);
    write(similar, `${isOpen ? "Hide" : "Show"} ${members} overlapping`);
    element.classList.toggle("member", isMember);
    element.classList.toggle("unconfirmed", state.isExcess && !row.confirmed);

    write(score, amount(scoreOf(row), state.cents));
    put(bar.style, "width", `${Math.ceil((100 * scoreOf(row)) / best)}%`);
    write(beside, state.isExcess ? `of ${amount(row.utility, state.cents)}` : row.share == null ? "" : `${percent(row.share)} of all`);
  }

  return { element, update };
}
