// What entered and left the top N: as a list up to the window on show, and as notifications while the run goes on.

import { $, el, toast } from "../dom.js";
import { get, link } from "../http.js";
import { bundleLink } from "./rows.js";
import { bind, isUnfinished, on, paced, state, view } from "./state.js";

const MOST_AT_ONCE = 2;
const title = document.title;

let listed = "";
let notifiedUpTo = state.run.next_window - 1;
let unseen = 0;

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
  if (!view.notify) notifiedUpTo = state.run.next_window - 1;
  if (notifiedUpTo >= state.run.next_window - 1) return;
  const answer = await get(link(`${state.run.url}/changes`, { after: Math.max(notifiedUpTo, 0), top })).catch(() => null);
  if (!answer) return;
  notifiedUpTo = answer.newest;
  const { changes } = answer;
  for (const { label, kind } of changes.slice(0, MOST_AT_ONCE)) {
    toast(`${label} ${kind} the top ${top}.`, kind === "entered" ? "good" : "warn");
  }
  if (changes.length > MOST_AT_ONCE) toast(`There are more changes to the top ${top} in the feed.`);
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
  document.addEventListener("visibilitychange", () => {
    unseen = 0;
    document.title = title;
  });
}
