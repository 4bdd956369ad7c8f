// What the table amounts to: how many rows are confirmed, an order that sways them, and what to try if none is.

import { $, el, put, write } from "../dom.js";
import { count, plural } from "../format.js";
import { askAbout } from "./connection.js";
import { announce, isUnfinished, on, state, view } from "./state.js";

// As in explore/evidence.py. It only saves asking where the answer is plain.
const LARGE_ORDER = 0.2;

const isSettled = () => Boolean(view.window) || !isUnfinished();
const judged = ({ itemsets }) => itemsets.filter((row) => row.items.length > 1 && row.confirmed != null);
const hasNothing = (window) => state.isExcess && window.complete && window.baskets > 0 && !window.itemsets.some((row) => row.confirmed);

function headline(window) {
  const bundles = judged(window);
  const confirmed = bundles.filter((row) => row.confirmed).length;
  if (!bundles.length || hasNothing(window)) return "";
  const meaning = "items sell together more than chance explains.";
  if (bundles.length === 1) return confirmed ? `This bundle is confirmed: its ${meaning}` : "This bundle is not confirmed as more than chance.";
  if (!confirmed) return "None of these is confirmed as more than chance: good sellers share baskets anyway.";
  const which = confirmed === bundles.length ? `All ${count(confirmed)}` : `${count(confirmed)} of these ${count(bundles.length)}`;
  return `${which} bundles ${confirmed === 1 ? "is confirmed: its" : "are confirmed: their"} ${meaning}`;
}

function showFindings() {
  const { window } = state;
  write($("#headline"), headline(window));
  put($("#nothing"), "hidden", !hasNothing(window));
  const rest = window.itemsets.length ? "The rows below could all be coincidence." : "No bundle that meets the limits earns more than chance gives.";
  write($("#nothing p"), `${plural(window.baskets, "basket")} give no firm evidence for a bundle to promote. ${rest}`);
}

/** A run that was started without it gets its rows' chance from the baskets. */
function takeChance(answer, window) {
  for (const [place, chance] of (answer?.rows ?? []).entries()) Object.assign(window.itemsets[place], chance);
  if (answer && window === state.window) announce("rows");
}

function showOrder(answer, window) {
  const order = window === state.window && answer?.order;
  put($("#one-order"), "hidden", !order);
  if (!order) return;
  const shares = [...new Set(order.shares.map((share) => `${count(100 * share)}%`))].join(" to ");
  const rows = order.rows.length === 1 ? `row ${order.rows[0]}` : `${count(order.rows.length)} rows`;
  const effect = state.isExcess ? " Its lines are capped in the ranking." : "";
  write($("#one-order span"), `One order, ${order.order}, gives ${shares} of the ${state.measure} in ${rows}.${effect}`);
  if (state.isOwner) $("#one-order button").value = order.order;
}

function showRemedies(answer) {
  const offer = ({ field, value, action, outcome, window }) =>
    state.isOwner
      ? el("li", {}, el("button", { class: "small", form: "remedy", name: field, value, "data-window": window }, action), outcome)
      : el("li", {}, `The run's owner can try this. ${action}: ${outcome}`);
  const lines = answer?.remedies.map(offer) ?? [];
  if (answer?.in_vain) lines.push(el("li", { class: "muted" }, answer.in_vain));
  const list = el("ul", { id: "remedies" }, lines);
  if (!list.isEqualNode($("#remedies"))) $("#remedies").replaceWith(list);
}

export function startFindings() {
  on(["window", "rows"], showFindings);
  askAbout("chance", ({ itemsets }) => itemsets.length > 0 && !("confirmed" in itemsets[0]), takeChance);
  askAbout("largest-order", ({ itemsets }) => itemsets.some((row) => row.largest_order_share >= LARGE_ORDER), showOrder);
  // A stream never settles, so there the advice follows the windows.
  askAbout("remedies", (window) => hasNothing(window) && (state.isStream || isSettled()), showRemedies);
}
