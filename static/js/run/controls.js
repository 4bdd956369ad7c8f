// The run's status and notices, and what its owner can do to it.

import { $, toast, write } from "../dom.js";
import { get, request } from "../http.js";
import { api, takeRun } from "./connection.js";
import { offerSharing } from "./sharing.js";
import { isUnfinished, on, state, withView } from "./state.js";

function waitingFor({ status, total_windows: total, query, notice_kind: notice }) {
  if (state.run.next_window > state.run.first_window) return ["Loading the window", ""];
  if (status === "paused") return ["Paused before the first window", ""];
  if (!isUnfinished()) return ["This run has no windows", "It stopped before the first one was mined."];
  if (notice === "compiling") return ["Getting the engine ready", state.run.notice];
  if (status === "queued") return ["Waiting for a worker", "The run starts as soon as one is free."];
  if (total === null) return ["Filling the first window", `Results appear once the stream has closed ${query.window} batches.`];
  return ["Mining the first window", "Results appear here as they are found."];
}

const OFFLINE = {
  lost: "The connection is lost. This page will catch up when the server is back.",
  gone: "This run has been deleted, or you no longer have access to it.",
};

/** The badge's text and tone. It says Live or Running only while the page knows that to be so. */
function badge({ status }) {
  if (state.connection === "gone") return ["Unavailable", "bad"];
  if (state.connection === "lost" && isUnfinished()) return ["Not connected", "warn"];
  if (status === "running" && state.isStream) return state.idle ? [state.idle, "warn"] : ["Live", status];
  return [status[0].toUpperCase() + status.slice(1), status];
}

function showRun() {
  const { run } = state;
  const isGone = state.connection === "gone";
  const [status, tone] = badge(run);
  $("#status").className = `badge ${tone}`;
  write($("#status"), status);
  $("#offline").hidden = state.connection === "open";
  write($("#offline"), OFFLINE[state.connection] ?? "");
  $(".actions").hidden = isGone;

  const isSaidBelow = run.notice_kind === "compiling" && !run.next_window;
  const notice = run.error ?? (isSaidBelow || isGone ? null : run.notice);
  $("#notice").hidden = !notice;
  $("#notice").className = `notice ${run.error ? "bad" : run.notice_kind === "compiling" ? "" : "warn"}`;
  write($("#notice"), notice ?? "");

  const [title, detail] = waitingFor(run);
  $("#waiting").hidden = Boolean(state.window) || isGone;
  $("#waiting .spinner").hidden = !["queued", "running"].includes(run.status);
  write($("#waiting h2"), title);
  write($("#waiting p"), detail);

  if (!state.isOwner) return;
  for (const control of ["#pace", "#pause", "#cancel"]) $(control).hidden = !isUnfinished();
  write($("#pause"), run.status === "paused" ? "Resume" : "Pause");
  $("#pause").classList.toggle("primary", run.status === "paused");
  if (document.activeElement !== $("#pace")) $("#pace").value = run.pace;
}

async function act(method, path, body) {
  try {
    const answer = await request(method, `${api}${path}`, body);
    takeRun(await get(api));
    return answer ?? {};
  } catch (error) {
    toast(error.message, "bad");
    return null;
  }
}

function offerActions() {
  $("#exclude").onsubmit = ({ target }) => {
    target.action = withView(target.action);
  };
  $("#remedy").onsubmit = ({ target, submitter }) => {
    target.action = `${new URL(target.action).pathname}?window=${submitter.dataset.window}`;
  };
  $("#pause").onclick = () => act("POST", state.run.status === "paused" ? "/resume" : "/pause");
  $("#pace").onchange = ({ target }) => act("POST", "/pace", { pace: Number(target.value) });
  $("#cancel").onclick = () => confirm("Stop this run for good? Its windows so far are kept.") && act("POST", "/cancel");
  $("#delete").onclick = () => {
    if (!confirm("Delete this run and all its windows? The dataset is kept.")) return;
    request("DELETE", api).then(() => location.assign("/"), (error) => toast(error.message, "bad"));
  };
  offerSharing(act);
}

export function startControls() {
  if (state.isOwner) offerActions();
  on(["run", "window"], showRun);
  showRun();
}
