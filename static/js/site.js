// Behaviour that any page gets from markup alone: data-confirm, data-copy, data-figure, data-later, and menus.

import { $, pageData, toast } from "./dom.js";
import { get } from "./http.js";
import { draw } from "./plot.js";

// No event says that the user has stopped a page from loading.
const RESEND_AFTER = 15_000;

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

// A page sends one form: a second click, or Enter, would do the same thing twice while the first answer is on its way.
let sentAt = -Infinity;
addEventListener("pageshow", () => {
  sentAt = -Infinity;
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (performance.now() - sentAt < RESEND_AFTER || (question && !confirm(question))) event.preventDefault();
  else sentAt = performance.now();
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

// A part that may take a while comes after the page. The server renders it, so its users' text is escaped already.
for (const part of document.querySelectorAll("[data-later]")) {
  get(part.dataset.later).then(
    ({ html }) => {
      part.innerHTML = html;
    },
    ({ message }) => part.replaceChildren(`${message} Reload the page to try again.`),
  );
}

for (const chart of document.querySelectorAll("[data-figure]")) draw(chart, pageData(chart.dataset.figure));
