// A bundle's history: a click on the chart opens that window.

import { $, pageData } from "./dom.js";
import { draw } from "./plot.js";

const chart = $("#history");
if (chart) {
  await draw(chart, pageData("history-figure"));
  chart.on("plotly_click", ({ points }) => {
    const url = new URL(chart.dataset.link, location.href);
    url.searchParams.set("window", chart.data[0].customdata[points[0].pointIndex][0]);
    location.assign(url);
  });
}
