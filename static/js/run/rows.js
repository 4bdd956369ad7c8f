// One row of the table. A bundle keeps its row from window to window, so that a click or the focus is not lost.

import { $, el, put, write } from "../dom.js";
import { amount, count, decimal, exact, names, percent, plural } from "../format.js";
import { link } from "../http.js";
import { state } from "./state.js";

const MOST_ITEMS_SHOWN = 8;
const MOST_ITEMS_IN_LINK = 20;

export const keyOf = (itemset) => JSON.stringify(itemset.items);

/** A bundle's page. One with too many items for an address, or none given, is named by its place in a window. */
export function bundleLink(window, rank, items) {
  const which = items && items.length <= MOST_ITEMS_IN_LINK ? { item: items } : { rank };
  return link($("#bundles").dataset.bundle, { ...which, window });
}

function chip(label, name, place) {
  const action = `Exclude ${name} and run again`;
  return el(
    "span",
    { class: "item" },
    el("a", { tabindex: place ? -1 : null }, name),
    el("small"),
    state.isOwner && el("button", { form: "exclude", name: "item", value: label, title: action, "aria-label": action }, "×"),
  );
}

function movement({ change, rank, previous_rank: previous }) {
  if (state.window.window === 0 || change === "same") return "";
  return change === "new" ? "new" : `${change === "up" ? "▲" : "▼"}${Math.abs(previous - rank)}`;
}

const whole = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

// The page's headings come from the library's table of columns, and each says what kind of figure it has.
const COLUMNS = [...document.querySelectorAll("#bundles [data-kind]")].map((heading) => heading.dataset);
const ratio = (value) => (value >= 1e6 ? value.toExponential(0) : value >= 100 ? count(value) : decimal(value));
const FORMS = { amount, count, rank: count, share: percent, ratio, number: decimal, flag: (flag) => (flag ? "Yes" : "No"), word: String };

export function makeRow(itemset, toggleGroup) {
  const shown = names(itemset).slice(0, MOST_ITEMS_SHOWN);
  const chips = shown.map((name, place) => chip(itemset.items[place], name, place));
  const unshown = itemset.items.length - shown.length;
  const [rank, moved, worth, bar, brief] = ["b", "small", "span", "i", "small"].map((tag) => el(tag));
  const oneOrder = el("span", { class: "badge warn" });
  const similar = el("button", { onclick: toggleGroup });
  const figures = COLUMNS.map(() => el("td", { class: "num wide-only" }));
  const element = el(
    "tr",
    {},
    el("td", { class: "rank" }, rank, moved),
    el("td", {}, el("div", { class: "items" }, chips, unshown > 0 && el("a", { class: "small" }, `and ${count(unshown)} more`), oneOrder, similar)),
    el("td", { class: "num worth" }, worth, bar, brief),
    figures,
  );
  let latest = itemset;

  // Links and tooltips are most of the cost of a row, so they are brought up to date only as the user reaches it.
  function describe() {
    const href = bundleLink(state.window.window, latest.rank, latest.items);
    for (const anchor of element.querySelectorAll("a")) anchor.href = href;
    chips.forEach((item, place) => (item.title = `${latest.items[place]}: ${exact(latest.parts[place])}`));
    worth.title = exact(latest.utility);
    moved.title = latest.previous_rank ? `Was ${latest.previous_rank} in the last window` : "Not in the last window";
  }
  for (const event of ["pointerover", "pointerdown", "focusin", "click"]) element.addEventListener(event, describe);
  describe();

  function update(row, { best, cents, members = 0, isOpen = false, isMember = false }) {
    latest = row;
    write(rank, `${row.rank}`);
    write(moved, movement(row));
    put(moved, "className", row.change);
    if (chips.length > 1) chips.forEach((item, place) => write(item.children[1], whole(row.parts[place] / row.utility)));

    put(oneOrder, "hidden", row.largest_order_share <= 0.5);
    write(oneOrder, row.baskets === 1 ? "One order" : "Mostly one order");
    put(similar, "hidden", !members);
    put(similar, "ariaExpanded", `${isOpen}`);
    write(similar, `${isOpen ? "Hide" : "Show"} ${members} overlapping`);
    element.classList.toggle("member", isMember);

    write(worth, amount(row.utility, cents));
    put(bar.style, "width", `${Math.ceil((100 * row.utility) / best)}%`);
    write(brief, `${plural(row.baskets, "basket")}\nlift ${ratio(row.lift)}`);
    COLUMNS.forEach(({ sort: name, kind }, place) => write(figures[place], (row[name] ?? null) === null ? "–" : FORMS[kind](row[name], cents)));
  }

  return { element, update };
}
