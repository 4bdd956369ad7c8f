// Behaviour that any page gets from markup alone: data-confirm, data-copy, data-figure, and menus.

import { $, pageData, toast } from "./dom.js";
import { draw } from "./plot.js";

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) if (menu !== except) menu.open = false;
}

async function copy(source) {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    toast("Copied.", "good");
  } else {
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    toast("Selected. Copy it with your keyboard.");
  }
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("summary")?.parentElement);
  const copier = target.closest("[data-copy]");
  if (copier) copy($(copier.dataset.copy));
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest("details.menu[open]")?.firstElementChild.focus();
  closeMenus();
});

for (const chart of document.querySelectorAll("[data-figure]")) draw(chart, pageData(chart.dataset.figure));
