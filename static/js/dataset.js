// The dataset page.

import { follow, panel } from "./dataset-import.js";
import { $ } from "./dom.js";

$("#rename").addEventListener("click", () => $("dialog").showModal());
if (!panel.hidden) follow().then(() => location.reload());
