// The top-k table: search, sort and grouping, and the reason when there is nothing to show.

import { $, el } from "../dom.js";
import { count, names } from "../format.js";
import { link } from "../http.js";
import { swatches } from "./charts.js";
import { bundleLink, keyOf, makeRow, scoreOf } from "./rows.js";
import { bind, on, setView, state, view } from "./state.js";
import { forecastOf } from "./track.js";

const PAGE_ROWS = 100;
const RISING_FIRST = ["rank", "name"];

const body = $("#bundles tbody");
const headings = [...document.querySelectorAll("#bundles [data-sort]")];
const { compare: byText } = new Intl.Collator("en", { numeric: true });
const openGroups = new Set();
let rows = new Map();
let mostRows = PAGE_ROWS;

function matching(itemsets) {
  const words = view.q.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return itemsets;
  return itemsets.filter((row) => {
    const text = [...row.items, ...(row.names ?? [])].join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** Each bundle joins the best leader that shares an item with it, or else leads: so no two leaders overlap. */
function grouped(itemsets) {
  const groups = [];
  const groupOfItem = new Map();
  for (const row of itemsets) {
    const best = row.items.reduce((least, item) => Math.min(least, groupOfItem.get(item) ?? Infinity), Infinity);
    if (best < Infinity) groups[best].members.push(row);
    else {
      for (const item of row.items) groupOfItem.set(item, groups.length);
      groups.push({ leader: row, members: [] });
    }
  }
  return groups;
}

function order() {
  const column = view.sort.replace(/^-/, "");
  const sign = view.sort.startsWith("-") ? -1 : 1;
  if (column === "name") return (a, b) => sign * byText(names(a).join(" "), names(b).join(" "));
  return (a, b) => sign * (a[column] - b[column]);
}

/** The rows to show, in order, each with its place in a group. */
function arrange(itemsets) {
  const compare = order();
  if (!view.group) return itemsets.toSorted(compare).map((row) => [row, {}]);
  return grouped(itemsets)
    .sort((a, b) => compare(a.leader, b.leader))
    .flatMap(({ leader, members }) => {
      const isOpen = openGroups.has(keyOf(leader));
      const under = isOpen ? members.sort(compare).map((row) => [row, { isMember: true }]) : [];
      return [[leader, { members: members.length, isOpen }], ...under];
    });
}

function toggleGroup(key) {
  if (!openGroups.delete(key)) openGroups.add(key);
  showTable();
}

function showTable() {
  if (!state.window) return;
  const itemsets = state.window.itemsets.map((row, place) => ({ ...row, rank: place + 1 }));
  const lines = arrange(matching(itemsets));
  const best = itemsets.reduce((most, row) => Math.max(most, scoreOf(row)), 0);
  const focused = document.activeElement;
  const before = rows;
  rows = new Map();
  for (const [itemset, place] of lines.slice(0, mostRows)) {
    const key = keyOf(itemset);
    const row = before.get(key) ?? makeRow(itemset, toggleGroup.bind(null, key));
    row.update({ ...itemset, forecast: forecastOf(key) }, { best, ...place });
    rows.set(key, row);
  }
  for (const [key, { element }] of before) if (!rows.has(key)) element.remove();
  let cursor = body.firstChild;
  for (const { element } of rows.values()) {
    if (element === cursor) cursor = cursor.nextSibling;
    else body.insertBefore(element, cursor);
  }
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  showSwatches();

  $("#bundles").hidden = $("#table-help").hidden = !lines.length;
  $("#no-match").hidden = lines.length > 0 || !itemsets.length;
  $("#more").hidden = lines.length <= mostRows;
  $("#more").textContent = `Show more (${count(mostRows)} of ${count(lines.length)} shown)`;
}

function showChoices() {
  for (const button of headings) button.parentElement.ariaSort = null;
  for (const button of headings) {
    const direction = { [button.dataset.sort]: "ascending", [`-${button.dataset.sort}`]: "descending" }[view.sort];
    button.className = direction ?? "";
    if (direction) button.parentElement.ariaSort = direction;
  }
  const href = link($("#offers").dataset.path, { q: view.q, window: view.window || null });
  Object.assign($("#find-offers a"), { href, textContent: `Find “${view.q}” among all items, with what to offer →` });
  $("#find-offers").hidden = !view.q.trim();
}

function showSwatches() {
  for (const [key, { element }] of rows) element.style.setProperty("--swatch", swatches.get(key) ?? "transparent");
}

function noteOn({ note, baskets, partial, complete, itemsets }) {
  // That nothing is confirmed has a notice of its own.
  const isSaidElsewhere = state.isExcess && complete && (itemsets.length > 0 || !state.run.query.with_items.length);
  if (note && !isSaidElsewhere) return note;
  if (!baskets) return "No baskets fall in this window.";
  return partial ? "The data ends before this window does, so its amounts are lower than a full window's." : "";
}

function showNotes() {
  const { window } = state;
  const note = noteOn(window);
  Object.assign($("#window-note"), { hidden: !note, textContent: note });
  $("#no-bundles").hidden = state.isExcess || window.itemsets.length > 0 || !window.complete || !window.baskets;
  $("#few-bundles").hidden = state.isExcess || !window.itemsets.length || !(window.itemsets.length < state.run.query.k);
  $("#gone").hidden = !window.complete || !window.gone.length;
  $("#gone summary").textContent = `${count(window.gone.length)} gone since the last window`;
  showGone();
}

function showGone() {
  const { gone, window } = state.window;
  const entry = (row) => {
    const href = bundleLink(window - 1, row.previous_rank, row.items);
    return el("li", {}, el("a", { href }, names(row).join(" + ")), el("small", {}, `was ${row.previous_rank}`));
  };
  $("#gone ul").replaceChildren(...($("#gone").open ? gone.slice(0, mostRows).map(entry) : []));
}

export function startTable() {
  bind($("#q"));
  bind($("#group"));
  for (const button of headings) {
    const column = button.dataset.sort;
    const [first, second] = RISING_FIRST.includes(column) ? [column, `-${column}`] : [`-${column}`, column];
    button.onclick = () => setView("sort", view.sort === first ? second : first);
  }
  $("#more").onclick = () => {
    mostRows *= 2;
    showTable();
  };
  $("#gone").ontoggle = showGone;
  on(["window", "rows", "view.q", "view.group", "view.sort"], showTable);
  on(["view.q", "view.sort", "view.window"], showChoices);
  showChoices();
  on(["window"], showNotes);
  on(["swatches"], showSwatches);
}
