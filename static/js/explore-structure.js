// Fetches the picture of a tree or lattice, and shows a node's values and relatives while it is pointed at.

import { $, el } from "./dom.js";
import { get } from "./http.js";

const GAP = 8;
const card = $("#structure");
const all = (selector) => [...card.querySelectorAll(selector)];

/** Light the lines that lead on from a node, from their `near` end to their `far` end, and the nodes on them. */
function lightFrom(node, near, far) {
  for (const line of all(`path[data-${near}="${node}"]:not(.lit)`)) {
    line.classList.add("lit");
    $(`[data-node="${line.dataset[far]}"]`, card).classList.add("lit");
    lightFrom(line.dataset[far], near, far);
  }
}

function showValues(node) {
  const values = $(`#values-${node.dataset.node}`);
  values.hidden = false;
  const box = node.getBoundingClientRect();
  const { width, height } = values.getBoundingClientRect();
  const fitsBelow = box.bottom + GAP + height <= innerHeight;
  values.style.left = `${Math.max(GAP, Math.min(box.left, document.documentElement.clientWidth - width - GAP))}px`;
  values.style.top = `${fitsBelow ? box.bottom + GAP : box.top - GAP - height}px`;
}

function point(target) {
  for (const lit of all(".lit")) lit.classList.remove("lit");
  for (const values of all(".values:not([hidden])")) values.hidden = true;
  const chosen = target?.closest("[tabindex='0']");
  if (!chosen) return;
  chosen.classList.add("lit");
  if (chosen.dataset.node) {
    lightFrom(chosen.dataset.node, "child", "parent");
    if (!("item" in chosen.dataset)) lightFrom(chosen.dataset.node, "parent", "child");
    showValues(chosen);
  } else {
    // A row of the header table stands for the links that join its item's nodes.
    for (const node of all("[data-item]")) node.classList.toggle("lit", node.dataset.item === chosen.dataset.item);
  }
}

for (const name of ["pointerover", "focusin"]) card.addEventListener(name, (event) => point(event.target));
for (const name of ["mouseleave", "focusout"]) card.addEventListener(name, () => point(null));

try {
  let html;
  // The server builds one picture at a time. It waits a second for its turn, and then answers with none.
  while (!html) ({ html } = await get(card.dataset.source));
  card.innerHTML = html;
  const root = $(".root", card);
  if (root) root.closest(".table-wrap").scrollLeft = root.getBoundingClientRect().left - innerWidth / 2;
} catch (error) {
  card.replaceChildren(el("p", { class: "notice bad" }, error.message));
}
