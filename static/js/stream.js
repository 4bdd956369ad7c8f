// The stream panel. Asking for the stream's state is also what keeps the demo awake, so a hidden tab does not ask.

import { $, el, toast } from "./dom.js";
import { count, plural } from "./format.js";
import { get, post, request } from "./http.js";

const REFRESH_SECONDS = 1;

const panel = $("#stream");
const { stream: streamId, run: runId } = panel.dataset;
const path = `/api/streams/${streamId}`;
let stream;
let marks = "[]";
let asked = 0;

const roughly = (seconds) =>
  seconds < 120 ? `${count(seconds)} s` : seconds < 7200 ? `${count(seconds / 60)} min` : `${count(seconds / 3600)} h`;

function showState(text, tone) {
  Object.assign($("#stream-state"), { textContent: text, className: `badge ${tone}` });
}

function lagText(run) {
  if (run.lag_windows > 1) return `${plural(run.lag, "basket")} behind (${plural(run.lag_windows, "window")})`;
  return "up to date";
}

function showShop(run) {
  showState(stream.state, stream.state);
  const facts = [`${plural(stream.baskets, "basket")} sold`, `${count(stream.rate)} a second`, run && `run ${lagText(run)}`];
  $("#stream-facts").textContent = facts.filter(Boolean).join(" · ");
  $("#stream-pause").textContent = stream.state === "paused" ? "Resume shop" : "Pause shop";

  const choice = $("#stream-bundle");
  if (!choice.length) choice.append(...stream.bundles.map(({ name }) => el("option", {}, name)));
  const { items } = stream.bundles[choice.selectedIndex];
  $("#stream-events").replaceChildren(
    el("span", { class: "muted" }, `${choice.value} is ${items.join(" + ")}.`),
    ...stream.events.map(({ kind, label, seconds_left: left }) =>
      el("span", { class: `badge ${kind === "promotion" ? "good" : "warn"}` }, `${label}, ${roughly(left)} left`),
    ),
  );
}

function awaited({ next_window_seconds: seconds, next_window_baskets: baskets }) {
  if (baskets != null) return [count(baskets), "more baskets needed"];
  return seconds == null ? ["Waiting", "for later sales"] : [roughly(seconds), "until its last batch closes"];
}

function showTills(run) {
  const silent = stream.silent_seconds;
  if (silent == null) showState("waiting for the first basket", "info");
  else if (silent < 10) showState("receiving", "running");
  else showState(`quiet for ${roughly(silent)}`, "");

  const newest = (style) => new Date(stream.latest).toLocaleString("en-GB", { ...style, timeZone: stream.time_zone });
  const stats = [
    ["Baskets", count(stream.baskets), `${count(stream.kept)} kept, ${plural(stream.items, "item")}`],
    stream.latest && ["Newest sale", newest({ timeStyle: "short" }), newest({ dateStyle: "medium" })],
    ["Sent late", count(stream.late), run?.missed ? `${count(run.missed)} too late for any kept window` : "mined all the same"],
    ["Sent twice", count(stream.duplicates), "counted once"],
    stream.rounded > 0 && ["Rounded lines", count(stream.rounded), `values keep ${plural(stream.decimals, "decimal")}`],
    run && ["Lag", count(run.lag), run.lag_windows ? `baskets, ${plural(run.lag_windows, "window")}` : "up to date"],
    run && ["Next window", ...awaited(run)],
  ];
  $("#stream-stats").replaceChildren(
    ...stats.filter(Boolean).map(([name, value, note]) =>
      el("div", {}, el("dt", {}, name), el("dd", {}, value, el("small", {}, note))),
    ),
  );
}

function show() {
  const runs = stream.runs.filter(({ status }) => !["cancelled", "failed"].includes(status));
  (stream.kind === "simulated" ? showShop : showTills)(runs.find(({ id }) => id === runId));
  for (const run of runs) $(`[data-lag-of="${run.id}"]`)?.replaceChildren(lagText(run));
  if (JSON.stringify(stream.marks) !== marks) {
    marks = JSON.stringify(stream.marks);
    document.dispatchEvent(new CustomEvent("stream:marks", { detail: stream.marks }));
  }
}

async function refresh() {
  const turn = ++asked;
  try {
    const answer = await get(runId ? `${path}?run=${runId}` : path);
    if (turn !== asked) return;
    stream = answer;
    show();
  } catch (error) {
    showState(error.status === 404 ? "deleted" : "out of reach", "bad");
  }
}

const act = (change) => change.then(refresh, (error) => toast(error.message, "bad"));

for (const button of panel.querySelectorAll("[data-event]")) {
  button.onclick = () => act(post(`${path}/events`, { kind: button.dataset.event, bundle: $("#stream-bundle").value || null }));
}
$("#stream-bundle")?.addEventListener("change", show);
$("#stream-pause")?.addEventListener("click", () => act(request("PATCH", path, { paused: stream?.state !== "paused" })));

async function keepRefreshing() {
  if (!document.hidden) await refresh();
  setTimeout(keepRefreshing, REFRESH_SECONDS * 1000);
}
keepRefreshing();
