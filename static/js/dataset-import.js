// Following an import in the panel of templates/datasets/_importing.html.

import { $ } from "./dom.js";
import { get } from "./http.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

export const panel = $("#importing");
export const api = `/api/datasets/${panel.dataset.dataset}`;

/** Resolves to the dataset once it is no longer importing, or to null if it can no longer be seen. */
export async function follow() {
  const [stage, bar] = [$("[role=status]", panel), $("progress", panel)];
  panel.hidden = false;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.2, LONGEST_PAUSE_MS)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      const dataset = await get(api);
      if (dataset.status !== "importing") return dataset;
      [stage.textContent, bar.value] = [dataset.progress.stage, dataset.progress.fraction];
    } catch (error) {
      if (error.status === 401 || error.status === 404) return null;
      stage.textContent = `${error.message} Trying again…`;
    }
  }
}
