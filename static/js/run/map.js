// The map of the window's confirmed bundles. Bundles that share items make one ring, with the names down its sides,
// so that no name ever covers another.

import { $, el, put } from "../dom.js";
import { amount, names } from "../format.js";
import { swatches } from "./charts.js";
import { againstChance, bundleLink, itemLink, keyOf } from "./rows.js";
import { on, state } from "./state.js";

const MOST_BUNDLES = 30;
const WIDTH = 96;
const LINE = 44; // as in run-map.css
const SMALLEST = 4;
const LARGEST = 15;

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** The rings, best first. Walking from bundle to bundle puts the items of each beside one another. */
function ringsOf(bundles) {
  const left = new Set(bundles);
  const rings = [];
  function walk(row, ring) {
    left.delete(row);
    ring.rows.push(row);
    row.items.forEach((label, place) => {
      const value = Math.max(row.parts[place], ring.nodes.get(label)?.value ?? 0);
      ring.nodes.set(label, { label, name: names(row)[place], value });
    });
    for (const label of row.items.toReversed()) for (const other of left) if (other.items.includes(label)) walk(other, ring);
    return ring;
  }
  for (const row of left) rings.push(walk(row, { rows: [], nodes: new Map() }));
  return rings;
}

function drawRing({ rows, nodes }, greatest) {
  const { window } = state.window;
  const around = [...nodes.values()];
  const lines = Math.ceil(around.length / 2);
  const sides = [around.slice(0, lines), around.slice(lines).reverse()];
  for (const [side, column] of sides.entries()) {
    for (const [place, node] of column.entries()) {
      const offset = place - (column.length - 1) / 2;
      node.y = LINE * (lines / 2 + offset);
      node.x = WIDTH / 2 + (side ? 1 : -1) * (WIDTH / 2 - LARGEST - 1) * Math.sqrt(1 - (offset / (lines / 2)) ** 2);
    }
  }
  const shape = (row) => {
    const points = around.filter(({ label }) => row.items.includes(label)).map(({ x, y }) => `${x},${y}`);
    const title = svg("title", {}, `${row.rank}. ${names(row).join(" + ")}: ${againstChance(row)}`);
    return svg("a", { href: bundleLink(window, row.rank, row.items), "data-key": keyOf(row) }, title, svg("polygon", { points: points.join(" ") }));
  };
  const titleOf = ({ name, value }) => `${name}: ${amount(value, state.cents)}`;
  const dot = (node) => {
    const circle = svg("circle", { cx: node.x, cy: node.y, r: Math.max(LARGEST * Math.sqrt(node.value / greatest), SMALLEST) });
    return svg("a", { href: itemLink(window, node.label), tabindex: -1 }, svg("title", {}, titleOf(node)), circle);
  };
  const [leftNames, rightNames] = sides.map((column) =>
    el("ul", {}, column.map((node) => el("li", {}, el("a", { href: itemLink(window, node.label), title: titleOf(node) }, node.name)))),
  );
  const drawing = svg("svg", { width: WIDTH, height: LINE * lines }, ...rows.map(shape), ...around.map(dot));
  return el("div", { class: "ring" }, leftNames, drawing, rightNames);
}

function colour() {
  for (const shape of document.querySelectorAll("#rings [data-key]")) shape.style.color = swatches.get(shape.dataset.key) ?? "";
}

function showMap() {
  const ranked = state.window.itemsets.map((row, place) => ({ ...row, rank: place + 1 }));
  const bundles = ranked.filter((row) => row.confirmed).slice(0, MOST_BUNDLES);
  for (const part of ["#map", "#to-map"]) put($(part), "hidden", !bundles.length);
  // A live map stands still under the keyboard, which would otherwise lose its place.
  if ($("#rings :focus-visible")) return;
  const greatest = Math.max(...bundles.flatMap((row) => row.parts));
  $("#rings").replaceChildren(...ringsOf(bundles).map((ring) => drawRing(ring, greatest)));
  colour();
}

export function startMap() {
  on(["window"], showMap);
  on(["swatches"], colour);
  $("#rings").addEventListener("focusout", ({ relatedTarget }) => !relatedTarget?.closest("#rings") && setTimeout(showMap, 500));
}
