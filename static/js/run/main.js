// The run page. Its parts share `state` and `view`, and each redraws itself when what it shows has changed.

import { startCharts } from "./charts.js";
import { connect } from "./connection.js";
import { startControls } from "./controls.js";
import { startFeed } from "./feed.js";
import { startFindings } from "./findings.js";
import { startMap } from "./map.js";
import { state } from "./state.js";
import { startTable } from "./table.js";
import { startTimeline } from "./timeline.js";
import { startTrack } from "./track.js";

// The charts come first, so that the server builds them while the table is drawn.
startCharts();
startControls();
startTimeline();
if (state.run.query.batch) startTrack();
startTable();
startFindings();
if (state.isExcess) startMap();
startFeed();
connect();
