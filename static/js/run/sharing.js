// The Share dialog and the Shared badge. The link is asked for anew, since another tab may have changed it.

import { $ } from "../dom.js";
import { get } from "../http.js";
import { api } from "./connection.js";
import { on, state } from "./state.js";

let asked = 0;

async function showLink() {
  const turn = ++asked;
  const { url = "" } = state.run.shared ? await get(`${api}/share`).catch(() => ({})) : {};
  if (turn !== asked) return;
  $("#share-link").value = url;
  for (const part of ["#share-link", "#share-copy", "#unshare"]) $(part).hidden = !url;
  $("#share").hidden = Boolean(url);
  $(url ? "#share-copy" : "#share").focus();
}

export function offerSharing(act) {
  let { shared } = state.run;
  on(["run"], () => {
    if (shared === state.run.shared) return;
    shared = state.run.shared;
    $("#shared").hidden = !shared;
    if ($("#sharing").open) showLink();
  });
  $("#open-sharing").onclick = () => {
    $("#sharing").showModal();
    showLink();
  };
  $("#share").onclick = () => act("POST", "/share");
  $("#unshare").onclick = () => act("DELETE", "/share");
}
