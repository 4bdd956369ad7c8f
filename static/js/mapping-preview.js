// The two tables of the mapping page: the baskets as they would be stored, and the lines that they come from.

import { $, el } from "./dom.js";
import { amount, count, plural } from "./format.js";

const MOST_COLUMNS = 60;

const table = (head, rows) => el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows));
const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** With the month as a word, so that a day and a month taken the wrong way round are seen at once. */
function when(time) {
  const clock = !time.endsWith("T00:00:00") && { timeStyle: "short" };
  return new Date(`${time}Z`).toLocaleString("en-GB", { dateStyle: "medium", timeZone: "UTC", ...clock });
}

function basketRow({ order, time, size, value, items }, cents) {
  const chip = (item) => el("span", { class: "chip" }, item.name, " ", el("span", { class: "muted" }, amount(item.value, cents)));
  const more = size > items.length && el("span", { class: "muted small" }, `and ${count(size - items.length)} more`);
  return el(
    "tr",
    {},
    el("td", {}, order, time && el("time", { class: "muted small" }, when(time))),
    el("td", {}, el("div", { class: "row" }, items.map(chip), more)),
    el("td", { class: "num" }, amount(value, cents)),
  );
}

export function showBaskets({ summary, baskets, reconciliation, notes, question }) {
  $("#extent").textContent = summary
    ? `${plural(summary.baskets, "basket")} and ${plural(summary.items, "item")} in the ${plural(reconciliation.lines, "line")} read so far`
    : "";
  if (!summary) {
    const text = question ? "The baskets appear once the question above is answered." : "These settings give no baskets.";
    return $("#baskets").replaceChildren(el("p", { class: "empty" }, text));
  }
  const cents = baskets.some(({ items }) => items.some(({ value }) => !Number.isInteger(value)));
  const head = [el("th", {}, "Order"), el("th", {}, "Items"), el("th", { class: "num" }, capital(summary.measure))];
  $("#baskets").replaceChildren(
    ...notes.map((note) => el("p", { class: "notice small" }, note)),
    el("div", { class: "table-wrap" }, table(head, baskets.map((basket) => basketRow(basket, cents)))),
  );
}

export function showLines({ columns, rows, mapping }, fields) {
  const roles = columns.slice(0, MOST_COLUMNS).map((column) =>
    fields.filter(({ takes, option }) => takes !== "answer" && [mapping[option]].flat().includes(column)),
  );
  const heading = (played, place) => el("th", {}, played.map(({ label }) => el("span", { class: "badge good" }, label)), columns[place]);
  const line = (row) => el("tr", {}, roles.map((played, place) => el("td", { class: !played.length && "muted" }, row[place])));
  $("#source").hidden = !columns.length;
  $("#source .table-wrap").replaceChildren(table(roles.map(heading), rows.map(line)));
}
