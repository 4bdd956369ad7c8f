// Whether the run keeps up with its dataset, and whether the window on show has been revised.

import { $, toast, write } from "../dom.js";
import { plural } from "../format.js";
import { get, link, post } from "../http.js";
import { api, takeRun } from "./connection.js";
import { on, paced, state } from "./state.js";

const WHEN = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };

const when = (time) => new Date(time).toLocaleString("en-GB", WHEN);
const hasEnded = () => ["cancelled", "failed"].includes(state.run.status);

function newerData({ follow, status }) {
  if (hasEnded()) return "This run has ended, and mines none of it.";
  if (follow) return status === "paused" ? "The run catches up when it is resumed." : null;
  return "This run shows the data as it was before.";
}

function showFollowing() {
  const { run } = state;
  const isGone = state.connection === "gone";
  const detail = run.newer_data && !isGone && newerData(run);
  $("#newer").hidden = !detail;
  write($("#newer span"), `The dataset has newer data. ${detail || ""}`);
  if (!$("#follow")) return;
  $("#catch-up").hidden = run.follow || hasEnded();
  $("#follow").parentElement.hidden = hasEnded() || isGone;
  $("#follow").checked = run.follow;
}

function setFollow(follow) {
  post(`${api}/follow`, { follow }).then(takeRun, (error) => {
    toast(error.message, "bad");
    showFollowing();
  });
}

let asked = "";

const showRevisions = paced(500, async () => {
  const index = state.window?.window;
  const { revised_at: last } = state.run;
  const question = `${index} ${last}`;
  if (index === undefined || !last || question === asked) return;
  const answer = await get(link(`${api}/revisions`, { after: index - 1, limit: 1 })).catch(() => null);
  if (!answer || state.window.window !== index) return;
  asked = question;
  const revised = answer.revisions.find(({ window }) => window === index);
  Object.assign($("#revised"), { hidden: !revised, textContent: revised ? `Revised ${when(revised.revised_at)}` : "" });
  const cause = state.isStream ? "for late baskets" : "for newer data";
  write($("#revisions"), answer.count ? `${plural(answer.count, "window")} revised ${cause}, last on ${when(last)}` : "");
});

if ($("#follow")) {
  $("#follow").onchange = ({ target }) => setFollow(target.checked);
  $("#catch-up").onclick = () => setFollow(true);
}
on(["run"], showFollowing);
on(["run", "window"], showRevisions);
on(["window"], () => {
  if (asked.startsWith(`${state.window.window} `)) return;
  $("#revised").hidden = true;
  asked = "";
});
showFollowing();
showRevisions();
