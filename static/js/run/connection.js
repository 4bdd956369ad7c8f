// Keeps `state` true. The socket only brings news sooner: any window can be fetched, so a gap loses nothing.

import { get, link } from "../http.js";
import { announce, isUnfinished, on, paced, state, view } from "./state.js";

const SIGNED_OUT = 4401;
const GONE = 4404;
const PUSH_WAIT = 300;
const LONGEST_RETRY = 4000;
const WATCH_EVERY = 2000;

export const api = `/api/runs/${state.run.id}`;

let pushed = null;
let pushOverdue = null;

/** The index of the window to show: the chosen one, as near as it is kept, or else the newest. */
export function wanted() {
  const { first_window: first, next_window: next } = state.run;
  const chosen = Number.parseInt(view.window, 10);
  return Number.isNaN(chosen) ? next - 1 : Math.min(Math.max(chosen, first), next - 1);
}

const show = paced(150, async () => {
  const index = wanted();
  if (index < 0 || index === state.window?.window) return;
  const isFresh = pushed && (view.window ? pushed.window === index : pushed.window > (state.window?.window ?? index - 1));
  try {
    state.window = isFresh ? pushed : await get(`${api}/windows/${index}`);
  } catch {
    if (state.connection !== "gone") setTimeout(show, LONGEST_RETRY);
    return;
  }
  announce("window");
  if (state.window.window < wanted()) awaitPush();
});

/** The newest window follows on the socket, unless it is too large to push. Then it is fetched. */
function awaitPush() {
  pushOverdue ??= setTimeout(() => {
    pushOverdue = null;
    show();
  }, PUSH_WAIT);
}

export function takeRun(run) {
  if (run.revision < state.run.revision) return;
  state.run = run;
  announce("run");
  awaitPush();
}

function takeWindow(window) {
  pushed = window;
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
