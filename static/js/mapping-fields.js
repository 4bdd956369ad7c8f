// The controls of the mapping page. They are updated in place, so that the keyboard's focus stays where it is.

import { $, el } from "./dom.js";
import { plural } from "./format.js";

const MOST_NAMED = 3;

/** Values are JSON, since a choice may be text, true, false, or null for "guess". */
function fill(select, answers, chosen) {
  const known = answers.some(([value]) => value === chosen);
  const all = known ? answers : [...answers, [chosen, String(chosen)]];
  select.replaceChildren(...all.map(([value, label]) => new Option(label, JSON.stringify(value))));
  select.value = JSON.stringify(chosen);
  select.classList.toggle("none", chosen === "" || chosen === null);
}

const chosenIn = (select) => JSON.parse(select.value);

function control(field, choose) {
  const id = `option-${field.option}`;
  const selects = el("div", { class: "stack" }, el("select", { id, disabled: true, "aria-describedby": `${id}-help` }));
  selects.addEventListener("change", () => {
    const values = [...selects.children].map(chosenIn);
    choose(field.option, field.takes === "columns" ? values.filter(Boolean) : values[0]);
  });
  const help = el("div", { class: "help", id: `${id}-help` }, field.help);
  const box = el("div", { class: "field", hidden: field.option === "sheet" }, el("label", { for: id }, field.label), selects, help);
  $(`[data-group=${field.group}]`).append(box);
  return { ...field, box, selects };
}

function showColumns({ selects, label, takes }, columns, chosen) {
  const values = takes === "columns" ? [...(chosen ?? []), ""] : [chosen ?? ""];
  while (selects.children.length > values.length) selects.lastChild.remove();
  while (selects.children.length < values.length) selects.append(el("select", { "aria-label": `${label}: another column` }));
  values.forEach((value, place) => {
    const none = ["", place && !value ? "Add a column…" : "None"];
    fill(selects.children[place], [none, ...columns.map((column) => [column, column])], value);
  });
}

function showAnswer({ selects, option, answers }, sheets, chosen) {
  if (option === "sheet") fill(selects.firstChild, sheets.map((sheet) => [sheet, sheet]), chosen ?? sheets[0] ?? null);
  else if (option === "skip_unreadable") fill(selects.firstChild, answers, chosen ?? false);
  else fill(selects.firstChild, [[null, "Automatic"], ...answers], chosen ?? null);
}

function matters({ option }, { mapping, sheets }) {
  if (option === "sheet") return sheets.length > 1;
  if (option === "discount_as") return mapping.discount;
  if (option === "cost_per") return mapping.cost;
  return true;
}

/** Returns the function that shows a preview's mapping, with the user's own choices on top. */
export function buildFields(fields, choose) {
  const controls = fields.map((field) => control(field, choose));
  return (preview, chosen) => {
    const mapping = { encoding: preview.encoding, ...chosen, ...preview.mapping };
    for (const each of controls) {
      if (each.takes === "answer") showAnswer(each, preview.sheets, mapping[each.option]);
      else showColumns(each, preview.columns, mapping[each.option]);
      each.selects.firstChild.disabled = false;
      each.box.hidden = !matters(each, preview);
    }
    for (const group of document.querySelectorAll("details > [data-group]")) {
      const shown = [...group.querySelectorAll(".field:not([hidden]) select")];
      const named = shown.filter((select) => typeof chosenIn(select) === "string" && chosenIn(select));
      $("small", group.parentElement).textContent = named.map((select) => select.selectedOptions[0].text).slice(0, MOST_NAMED).join(" · ");
    }
  };
}

export function buildFiles({ files, version }, lookups, onchange) {
  const [section, list] = [$("#files"), $("#files ul")];
  const row = ({ id, name }) => {
    const box = el("input", { type: "checkbox", value: id, checked: lookups.includes(id), "aria-label": `${name} is a lookup table` });
    const alone = files.length > 1 && el("a", { class: "small", href: `?file=${id}`, "aria-label": `Map ${name} by itself` }, "Map by itself");
    const tick = (files.length > 1 || version !== null) && el("label", { class: "check small" }, box, "Lookup");
    return el("li", {}, el("span", {}, name), el("span", { class: "row" }, alone, tick));
  };
  list.append(...files.map(row));
  const unlisted = lookups.filter((id) => !files.some((file) => file.id === id));
  list.addEventListener("change", () => onchange([...unlisted, ...[...list.querySelectorAll(":checked")].map((box) => box.value)]));
  $("small", section).textContent = plural(files.length, "file");
}
