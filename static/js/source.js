// Keeps the source's panel fresh, and the whole dataset page once a pull has changed what it shows.

import { $ } from "./dom.js";

const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 3000;
const LEAVING_MS = 10_000;

// A reload would cancel the navigation that is under way.
let isLeaving = false;
addEventListener("beforeunload", () => {
  isLeaving = true;
  // A download does not leave the page after all.
  setTimeout(() => {
    isLeaving = false;
  }, LEAVING_MS);
});

async function refresh() {
  const response = await fetch($("#source-panel").dataset.url).catch(() => null);
  if (isLeaving) return;
  if (response?.status === 404) location.reload();
  if (!response?.ok) return;
  const fresh = $("#source-status", new DOMParser().parseFromString(await response.text(), "text/html"));
  const shown = $("#source-status");
  if (fresh?.dataset.contents !== shown.dataset.contents) {
    // Not from under an open dialog, an upload or an import, which reloads the page itself.
    if (!$("dialog[open], [data-part=sending]:not([hidden]), #importing:not([hidden])")) location.reload();
  } else if (!fresh.isEqualNode(shown)) {
    shown.replaceWith(fresh);
  }
}

for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.2, LONGEST_PAUSE_MS)) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  if (!document.hidden && !isLeaving) await refresh();
}
