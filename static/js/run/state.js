// What the page knows, and how the user is looking at it. The view lives in the address, so every view has a link.

import { pageData } from "../dom.js";

/**
 * `run` is the server's description of the run, and `window` is the one on show. `connection` is "open", "lost" or
 * "gone", and `idle` says why a stream brings no baskets.
 */
export const state = { ...pageData("run-data"), window: null, connection: "open", idle: null };

const LONGEST_OPENING = 1000;
const DEFAULTS = { window: "", sort: "rank", q: "", group: "", by: "rank", span: "15", history: "250", top: "", notify: "" };
const address = new URL(location.href);

export const view = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, usual]) => [name, address.searchParams.get(name) ?? usual]),
);

const listeners = [];

/**
 * Call `listener` when any of these change: "run", "window", "rows" (more is known of them), "swatches", "charts",
 * or "view." and a name.
 */
export const on = (topics, listener) => listeners.push({ topics, listener });

export function announce(topic) {
  for (const { topics, listener } of listeners) if (topics.includes(topic)) listener();
}

/** `path` with the view as it is now. */
export function withView(path) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries(view)) {
    if (value === DEFAULTS[name]) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.href;
}

// Browsers limit how often the address may change, and dragging the timeline would pass that limit.
const saveView = paced(250, () => history.replaceState(null, "", withView(location.href)));

export function setView(name, value) {
  if (view[name] === `${value}`) return;
  view[name] = `${value}`;
  saveView();
  announce(`view.${name}`);
}

/** Keep a control and the part of the view that its id names in step. */
export function bind(control) {
  const name = control.id;
  const read = () => (control.type === "checkbox" ? (control.checked ? "1" : "") : control.value);
  if (control.type === "checkbox") control.checked = Boolean(view[name]);
  else if (!control.options || [...control.options].some(({ value }) => value === view[name])) control.value = view[name];
  else if (DEFAULTS[name]) control.value = DEFAULTS[name];
  else DEFAULTS[name] = control.value;
  view[name] = read();
  control.addEventListener("input", () => setView(name, read()));
}

/** What the server has to work out from baskets waits for this, or it would hold up the first charts. */
export const opened = new Promise((resolve) => {
  on(["charts"], resolve);
  setTimeout(resolve, LONGEST_OPENING);
});

export const isUnfinished = () => state.connection !== "gone" && ["queued", "running", "paused"].includes(state.run.status);

/** Wraps `work` so that it never overlaps itself and rests between calls. The last call is never dropped. */
export function paced(rest, work) {
  let busy = false;
  let again = false;
  return async function call() {
    if (busy) {
      again = true;
      return;
    }
    busy = true;
    const started = performance.now();
    try {
      await work();
    } finally {
      // A slow machine, or a busy server, gets as much rest as the work took.
      setTimeout(() => {
        busy = false;
        if (!again) return;
        again = false;
        call();
      }, Math.max(rest, Math.min(performance.now() - started, 2000)));
    }
  };
}
