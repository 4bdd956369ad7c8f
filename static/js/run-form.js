// The run form: presets, fields that depend on others, pickers, and a line that says what the settings will give.

import { $, pageData } from "./dom.js";
import { count, plural } from "./format.js";
import { get, link, post } from "./http.js";
import { picker } from "./picker.js";

const form = $("#run-form");
const fields = form.elements;
const { bundles, names, isSuggested } = pageData("form-data");
const follows = fields.suggest_minimum;
const itemNames = new Map(names);

const presets = {
  bundles: { min_items: 2, max_items: 3, min_baskets: bundles.min_baskets },
  all: { min_items: 1, max_items: "", min_baskets: 1 },
};

function searcher(source) {
  if (!source || !form.dataset.matches) return null;
  const column = () => (source === "items" ? fields.roll_up?.value : source.slice("column:".length));
  return (q) => get(link(form.dataset.matches, { q, column: column() })).then(({ matches }) => matches, () => []);
}

const pickers = {};
for (const textarea of form.querySelectorAll("[data-picker]")) {
  const source = textarea.dataset.picker;
  pickers[textarea.name] = picker(textarea, searcher(source), source === "items" ? itemNames : new Map());
}

function leaveOutFees(wanted) {
  const others = pickers.without_items.entries().filter((label) => !bundles.without_items.includes(label));
  pickers.without_items.set(wanted && !fields.roll_up?.value ? [...bundles.without_items, ...others] : others);
}

function follow(wanted) {
  if (follows) follows.checked = wanted;
}

function applyPreset(name) {
  follow(name === "bundles");
  if (name === "all") fields.rank.value = "utility";
  for (const [field, value] of Object.entries(presets[name])) fields[field].value = value;
  if (bundles.roll_up) fields.roll_up.value = name === "bundles" ? bundles.roll_up : "";
  leaveOutFees(name === "bundles");
}

function reflect() {
  const holds = (condition) => {
    const [name, value] = condition.split("=");
    return fields[name].value === value;
  };
  for (const part of form.querySelectorAll("[data-when]")) part.hidden = !holds(part.dataset.when);
  for (const part of form.querySelectorAll("[data-unless]")) part.hidden = holds(part.dataset.unless);
  // A setting that only Top earners has opens that tab.
  const isEarners = ["goal=minimum", "max_items=1"].some(holds) || !holds("engine=closure") || fields.closed.checked;
  fields.rank[0].disabled = isEarners;
  if (isEarners) fields.rank.value = "utility";
  for (const radio of fields.preset) {
    radio.checked = Object.entries(presets[radio.value]).every(([field, value]) => fields[field].value === `${value}`);
  }
}

let lastAsked = 0;

/** Until the user types a minimum of baskets, it shows the one that suits the other settings. */
async function outline() {
  if (!form.dataset.outline) return;
  const asked = ++lastAsked;
  const answer = await post(form.dataset.outline, new FormData(form)).catch(() => ({}));
  if (asked !== lastAsked) return;
  const { windows, baskets, min_baskets: least, problem } = answer;
  const gives = windows === 1 ? `One window of ${count(baskets)}` : `${plural(windows, "window")} of about ${count(baskets)}`;
  $("#outline").textContent = windows ? `${gives} baskets.` : problem ? `This cannot run: ${problem}.` : "";
  if (!least) return;
  if (follows?.checked) fields.min_baskets.value = least;
  presets.bundles.min_baskets = least;
  reflect();
}

fields.min_baskets.addEventListener("input", () => follow(false));

form.addEventListener("change", ({ target }) => {
  if (target.name === "preset") applyPreset(target.value);
  if (target.name === "roll_up") leaveOutFees(fields.preset.value === "bundles");
  reflect();
  if (/^(batch|unit|window|roll_up|where_\d+|without_\w+|suggest_minimum)$/.test(target.name)) outline();
});

// After Back, the browser puts the fields' values back without an event, and only once this script has run.
addEventListener("pageshow", () => {
  reflect();
  for (const filled of form.querySelectorAll("details .picked > *")) filled.closest("details").open = true;
  outline();
});

for (const errors of form.querySelectorAll("details .errorlist")) errors.closest("details").open = true;
if (isSuggested) follow(true);
reflect();
const firstError = $(".errorlist", form);
firstError?.scrollIntoView({ block: "center" });
firstError?.parentElement.querySelector("input[aria-invalid], select[aria-invalid], input:checked")?.focus();
