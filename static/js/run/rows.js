// One row of the table. A bundle keeps its row from window to window, so that a click or the focus is not lost.

import { $, el } from "../dom.js";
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
  if (state.window.window === 0 || change === "same") return ["", ""];
  if (change === "new") return ["new", "New since the last window"];
  return [`${change === "up" ? "▲" : "▼"}${Math.abs(previous - rank)}`, `Was ${previous} in the last window`];
}

const whole = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function makeRow(itemset, toggleGroup) {
  const shown = names(itemset).slice(0, MOST_ITEMS_SHOWN);
  const chips = shown.map((name, place) => chip(itemset.items[place], name, place));
  const unshown = itemset.items.length - shown.length;
  const [rank, moved, worth, bar, brief] = ["b", "small", "span", "i", "small"].map((tag) => el(tag));
  const oneOrder = el("span", { class: "badge warn" });
  const similar = el("button", { onclick: toggleGroup });
  const figures = Array.from({ length: 4 }, () => el("td", { class: "num wide-only" }));
  const element = el(
    "tr",
    {},
    el("td", { class: "rank" }, rank, moved),
    el("td", {}, el("div", { class: "items" }, chips, unshown > 0 && el("a", { class: "small" }, `and ${count(unshown)} more`), oneOrder, similar)),
    el("td", { class: "num worth" }, worth, bar, brief),
    figures,
  );
  const links = element.querySelectorAll("a");

  function update(row, { best, cents, members = 0, isOpen = false, isMember = false }) {
    const [arrow, story] = movement(row);
    write(rank, `${row.rank}`);
    write(moved, arrow);
    Object.assign(moved, { className: row.change, title: story });

    const href = bundleLink(state.window.window, row.rank, row.items);
    for (const anchor of links) anchor.href = href;
    if (chips.length > 1) {
      chips.forEach(({ children: [, part] }, place) => {
        write(part, whole(row.parts[place] / row.utility));
        part.parentElement.title = `${row.items[place]}: ${exact(row.parts[place])} of ${exact(row.utility)}`;
      });
    }
    oneOrder.hidden = row.largest_order_share <= 0.5;
    write(oneOrder, row.baskets === 1 ? "One order" : "Mostly one order");
    Object.assign(similar, { hidden: !members, ariaExpanded: isOpen });
    write(similar, `${isOpen ? "Hide" : "Show"} ${count(members)} overlapping`);
    element.classList.toggle("member", isMember);

    write(worth, amount(row.utility, cents));
    worth.title = exact(row.utility);
    bar.style.width = `${(100 * row.utility) / best}%`;
    const lift = row.lift >= 1e6 ? row.lift.toExponential(0) : row.lift >= 100 ? count(row.lift) : decimal(row.lift);
    write(brief, `${plural(row.baskets, "basket")}\nlift ${lift}`);
    const texts = [percent(row.share), count(row.baskets), lift, whole(row.largest_order_share)];
    texts.forEach((text, place) => write(figures[place], text));
  }

  return { element, update };
}
