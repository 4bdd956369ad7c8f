// Keeps `state` true. The socket only brings news sooner: any window can be fetched, so a gap loses nothing.

import { get, link } from "../http.js";
import { announce, isUnfinished, on, opened, paced, state, view } from "./state.js";

const SIGNED_OUT = 4401;
const GONE = 4404;
const PUSH_WAIT = 300;
const LONGEST_RETRY = 4000;
const WATCH_EVERY = 2000;
const ASK_EVERY = 500;

export const api = `/api/runs/${state.run.id}`;

let pushed = state.opening;
let pushOverdue = null;
let isOutdated = false;
let partial = state.partialWindow;

/** The window that a run opens on: its newest, unless the data ends before that window does. */
export function latest() {
  const { first_window: first, next_window: next } = state.run;
  return partial === next - 1 && partial > first ? partial - 1 : next - 1;
}

/** The index of the window to show: the chosen one, as near as it is kept, or else the latest. */
export function wanted() {
  const { first_window: first, next_window: next } = state.run;
  const chosen = Number.parseInt(view.window, 10);
  return Number.isNaN(chosen) ? latest() : Math.min(Math.max(chosen, first), next - 1);
}

function noted(window) {
  if (window.partial !== (partial === window.window)) {
    partial = window.partial ? window.window : null;
    announce("run");
  }
  return window;
}

const show = paced(150, async () => {
  const index = wanted();
  if (index < state.run.first_window || (index === state.window?.window && !isOutdated)) return;
  isOutdated = false;
  const isNewer = pushed?.window > (state.window?.window ?? index - 1) && !pushed.partial;
  let window;
  try {
    window = pushed?.window === index || (isNewer && !view.window) ? pushed : noted(await get(`${api}/windows/${index}`));
  } catch {
    isOutdated = true;
    if (state.connection !== "gone") setTimeout(show, LONGEST_RETRY);
    return;
  }
  if (window.partial && window.window > wanted()) return void show();
  state.window = window;
  state.cents = ![window.total, ...window.itemsets.map((row) => row.utility)].every(Number.isInteger);
  announce("window");
  if (window.window < wanted()) awaitPush();
});

/**
 * Keeps `take(answer, window)` supplied with what the server works out about the window on show. The answer is null
 * where it is not wanted, or cannot be had. On a live run it may be about a window that has just been left.
 */
export function askAbout(topic, isWanted, take) {
  let asked = null;
  const ask = paced(ASK_EVERY, async () => {
    await opened;
    const { window } = state;
    if (window === asked || document.hidden || !isWanted(window)) return;
    asked = window;
    const answer = await get(`${api}/windows/${window.window}/${topic}`).catch(({ status }) => {
      if (status !== 404) asked = null;
      return null;
    });
    if (isWanted(state.window)) take(answer, window);
  });
  function refresh() {
    if (!state.window || state.window === asked) return;
    if (isWanted(state.window)) ask();
    else take(null, state.window);
  }
  on(["window", "run", "view.window"], refresh);
  document.addEventListener("visibilitychange", refresh);
}

/** The newest window follows on the socket, unless it is too large to push. Then it is fetched. */
function awaitPush() {
  pushOverdue ??= setTimeout(() => {
    pushOverdue = null;
    show();
  }, PUSH_WAIT);
}

export function takeRun(run) {
  if (run.revision < state.run.revision) return;
  if (run.revised_at !== state.run.revised_at) [isOutdated, pushed, partial] = [true, null, null];
  state.run = run;
  announce("run");
  awaitPush();
}

function takeWindow(window) {
  isOutdated ||= window.window === state.window?.window && window.seconds !== state.window.seconds;
  pushed = noted(window);
  clearTimeout(pushOverdue);
  pushOverdue = null;
  show();
}

function takeConnection(connection) {
  if (connection === state.connection) return;
  state.connection = connection;
  announce("run");
}

/** Asking is also what keeps the demo's shop selling, so a hidden tab does not ask. */
async function watchStream() {
  if (!document.hidden && isUnfinished()) {
    const { idle } = await get(`${state.run.url}/watch`).catch(() => state);
    if (idle !== state.idle) {
      state.idle = idle;
      announce("run");
    }
  }
  if (isUnfinished()) setTimeout(watchStream, WATCH_EVERY);
}

function listen(retry) {
  const socket = new WebSocket(link(`/ws/runs/${state.run.id}`).replace(/^http/, "ws"));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    retry = 0;
    takeConnection("open");
    if (message.type === "run") takeRun(message.run);
    if (message.type === "window") takeWindow(message.window);
  };
  socket.onclose = async ({ code }) => {
    if (code === SIGNED_OUT) return location.reload();
    // Where a proxy lets no socket through, this keeps the page going by itself.
    const status = code === GONE ? 404 : await get(api).then(takeRun, (error) => error.status);
    if ([401, 403, 404].includes(status)) return takeConnection("gone");
    takeConnection(status === undefined ? "open" : "lost");
    const wait = Math.min(retry * 2 + 250, LONGEST_RETRY);
    setTimeout(() => listen(wait), wait * (0.75 + Math.random() / 2));
  };
}

export function connect() {
  on(["view.window"], show);
  show();
  listen(0);
  if (state.isStream) watchStream();
}
