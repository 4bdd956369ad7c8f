// The run page. Its parts share `state` and `view`, and each redraws itself when what it shows has changed.

import { startCharts } from "./charts.js";
import { connect } from "./connection.js";
import { startControls } from "./controls.js";
import { startFeed } from "./feed.js";
import { startTable } from "./table.js";
import { startTimeline } from "./timeline.js";

startControls();
startTimeline();
startTable();
startFeed();
startCharts();
connect();
