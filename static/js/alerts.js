// Keeps the list of alerts fresh, and quickly so while one is on its way.

import { $ } from "./dom.js";

const SENDING_MS = 1000;
const IDLE_MS = 5000;

let latest = $("#alerts").cloneNode(true);

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const fresh = $("#alerts", new DOMParser().parseFromString(await response.text(), "text/html"));
  if (!fresh || fresh.isEqualNode(latest)) return;
  latest = fresh.cloneNode(true);
  $("#alerts").replaceWith(fresh);
}

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, $("#alerts .badge.info") ? SENDING_MS : IDLE_MS));
  if (!document.hidden) await refresh();
}
