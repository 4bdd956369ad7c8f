// The comparison page. The form only writes an address, so Back, reload and a copied link all show the same thing.

import { $, pageData } from "./dom.js";
import { get, link } from "./http.js";
import { picker } from "./picker.js";
import { draw } from "./plot.js";

const MOST_MATCHES = 50;
const form = $("#question");
const fields = form.elements;
const { values, names } = pageData("choices");
const pickers = {};

for (const side of form.querySelectorAll("[data-side]")) {
  const column = fields[`${side.dataset.side}_column`];
  if (!column) continue;
  const matching = (text) => (values[column.value] ?? []).filter((value) => value.toLowerCase().includes(text.toLowerCase()));
  const search = async (text) => matching(text).slice(0, MOST_MATCHES).map((value) => [value, value]);
  const chosen = picker($("textarea", side), search, new Map());
  pickers[side.dataset.side] = chosen;
  column.addEventListener("change", () => {
    chosen.set([]);
    $("[data-values]", side).hidden = !column.value;
  });
}

if (fields.promoted) {
  const { matches, rollUp } = form.dataset;
  const search = matches && ((q) => get(link(matches, { q, column: rollUp })).then((answer) => answer.matches, () => []));
  pickers.promoted = picker($("textarea[name=promoted]"), search || null, new Map(names));
}

fields.preset?.addEventListener("change", () => {
  $("[data-side=a] [data-own]").hidden = Boolean(fields.preset.value);
});

/** A side as `thuds compare` takes it. A lone day is that day, and baskets run from the first or to the last. */
function written(name) {
  const [first, last] = [fields[`${name}_first`], fields[`${name}_last`]];
  const end = (field, other) => field.value || (field.type === "date" ? other.value : field.placeholder);
  const period = first.value || last.value ? [`${end(first, last)}..${end(last, first)}`] : [];
  const column = fields[`${name}_column`]?.value;
  return [...period, ...(column ? pickers[name].entries() : []).map((value) => `${column}${fields[`${name}_is`].value}${value}`)];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const asked = { b: written("b"), promoted: pickers.promoted?.entries() };
  if (fields.preset) asked.a = fields.preset.value || written("a");
  if (asked.promoted?.length === 0) return $("input#promoted").focus();
  // Without days there is no period before, and the others are what is meant.
  if (asked.a === "previous" && asked.b.length && asked.b.every((text) => text.includes("="))) asked.a = "rest";
  for (const name of ["by", "other", "window", "measure", "k"]) asked[name] = fields[name]?.value || null;
  $("button.primary", form).textContent = "Comparing…";
  location.assign(link(location.pathname, asked));
});

// A page that Back brings out of the browser's memory would keep the edits that led away from it.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

$("#segment")?.addEventListener("change", ({ target }) => target.value && location.assign(target.value));

const chart = $("#movers");
if (chart) {
  chart.style.height = `${chart.dataset.height}px`;
  const figure = pageData("movers-figure");
  // On a phone the names would leave no room for the bars.
  if (chart.clientWidth < 480) figure.layout.yaxis.tickfont.size = 8;
  draw(chart, figure);
}
