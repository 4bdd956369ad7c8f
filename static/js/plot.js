// Draws the Plotly dicts of miner/output/figures.py. Plotly is large, so it loads with the first chart.

import { el } from "./dom.js";

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]],
  doubleClick: "autosize",
  showTips: false,
};

let loading;

export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const onerror = () => {
      loading = undefined;
      reject(Object.assign(new Error("The charts could not be loaded."), { status: 0 }));
    };
    document.head.append(el("script", { src: document.body.dataset.plotly, onload: () => resolve(window.Plotly), onerror }));
  });
  return loading;
}

/** Draw or update `figure` in `element`. The user's zoom stays while `layout.uirevision` does. */
export async function draw(element, { data, layout }) {
  const Plotly = await loadPlotly();
  const { color, fontFamily } = getComputedStyle(element);
  const font = { ...layout.font, color, family: fontFamily };
  // On a touch screen, dragging over a chart has to scroll the page.
  const touch = matchMedia("(pointer: coarse)").matches;
  await Plotly.react(element, data, { ...layout, font, ...(touch && { dragmode: false }) }, { ...CONFIG, displayModeBar: !touch && "hover" });
}
