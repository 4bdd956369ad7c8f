// The window's confirmed rises and falls, and under them what entered and left the top N. Both can notify.

import { $, el, toast, write } from "../dom.js";
import { count } from "../format.js";
import { get, link } from "../http.js";
import { bundleLink } from "./rows.js";
import { bind, isUnfinished, on, opened, paced, state, view } from "./state.js";

const MOST_AT_ONCE = 2;
const title = document.title;

let listed = "";
let notifiedUpTo = state.run.next_window - 1;
let unseen = 0;
let shownMovers = "";
// The changes that the newest window had when it was last looked at. One that goes on is told only once.
let told = null;

const moversOf = (window) => get(link($("#movers").dataset.path, { window }));
const moverKey = ({ items, rose }) => JSON.stringify([items, rose]);

function mover({ items, names, rose, reason, a, b }, window) {
  return el(
    "li",
    {},
    el("span", { class: `badge ${rose ? "good" : "warn"}` }, rose ? "Rose" : "Fell"),
    el("a", { href: bundleLink(window, null, items) }, names.join(" + "), el("small", {}, reason)),
    el("small", {}, `${count(a.baskets)} → ${count(b.baskets)} baskets`),
  );
}

const showMovers = paced(400, async () => {
  await opened;
  if (!state.window || document.hidden) return;
  const { window } = state.window;
  const answer = await moversOf(window).catch(() => null);
  const text = JSON.stringify([answer, window]);
  if (text === shownMovers) return;
  shownMovers = text;
  const { before, changes = [] } = answer ?? {};
  const lead = changes.length ? "Confirmed against" : "Nothing beyond chance since";
  const without = answer ? "There is no earlier window clear of this one." : "The changes could not be loaded.";
  write($("#movers-note"), before ? `${lead} ${before}.` : without);
  $("#movers-more").href = link($("#movers-more").dataset.path, { window: before ? window : null });
  $("#movers").replaceChildren(...changes.map((change) => mover(change, window)));
});

async function newMovers(newest) {
  told ??= notifiedUpTo < 0 ? new Set() : new Set((await moversOf(notifiedUpTo)).changes.map(moverKey));
  const { changes } = await moversOf(newest);
  const fresh = changes.filter((change) => !told.has(moverKey(change)));
  told = new Set(changes.map(moverKey));
  return fresh.map(({ names, rose }) => [`${names.join(" + ")} ${rose ? "rose" : "fell"}.`, rose]);
}

function entry({ kind, label, rank, ranked_in: window }) {
  const hasEntered = kind === "entered";
  return el(
    "li",
    {},
    el("span", { class: `badge ${hasEntered ? "good" : ""}` }, hasEntered ? "Entered" : "Left"),
    el("a", { href: bundleLink(window, rank) }, label),
    el("small", {}, `${hasEntered ? "at" : "was"} ${rank}`),
  );
}

export function showFeed(changes) {
  const text = JSON.stringify([changes, view.top]);
  if (text === listed) return;
  listed = text;
  const lines = changes.flatMap((change, place) => {
    const opensWindow = change.window !== changes[place - 1]?.window;
    return opensWindow ? [el("li", { class: "heading" }, change.period), entry(change)] : [entry(change)];
  });
  const none = el("li", { class: "muted" }, `Nothing has entered or left the top ${view.top} lately.`);
  $("#feed").replaceChildren(...(lines.length ? lines : [none]));
}

const notify = paced(1000, async () => {
  const { top } = view;
  if (!view.notify) [notifiedUpTo, told] = [state.run.next_window - 1, null];
  if (notifiedUpTo >= state.run.next_window - 1) return;
  const answer = await get(link(`${state.run.url}/changes`, { after: Math.max(notifiedUpTo, 0), top })).catch(() => null);
  if (!answer) return;
  const changes = await newMovers(answer.newest).catch(() => []);
  notifiedUpTo = answer.newest;
  for (const { label, kind } of $("#churn").open ? answer.changes : []) {
    changes.push([`${label} ${kind} the top ${top}.`, kind === "entered"]);
  }
  for (const [text, isUp] of changes.slice(0, MOST_AT_ONCE)) toast(text, isUp ? "good" : "warn");
  if (changes.length > MOST_AT_ONCE) toast("There are more changes in the feed.");
  if (document.hidden && changes.length) {
    unseen += changes.length;
    document.title = `(${unseen}) ${title}`;
  }
});

export function startFeed() {
  bind($("#top"));
  bind($("#notify"));
  const offer = () => ($("#notify-label").hidden = !isUnfinished());
  on(["run"], offer);
  offer();
  on(["run"], notify);
  on(["window"], showMovers);
  document.addEventListener("visibilitychange", () => {
    unseen = 0;
    document.title = title;
    showMovers();
  });
}
