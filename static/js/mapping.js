// The mapping page. Only what the user chose is sent; the rest is guessed again, in the end from the whole file.

import { api, follow, panel } from "./dataset-import.js";
import { $, el, pageData } from "./dom.js";
import { post } from "./http.js";
import { buildFields, buildFiles } from "./mapping-fields.js";
import { showBaskets, showLines } from "./mapping-preview.js";

const RIVALS = { price: "value", value: "price", cost: "profit", profit: "cost" };
// These change what the columns are, so the columns chosen before no longer mean anything.
const RESHAPING = ["sheet", "shape", "header", "delimiter", "encoding"];
// The first lines may leave these open where the rest of a long file settles them.
const DECIDED_BY_WHOLE_COLUMN = ["date_order", "decimal"];
const LONG_FILE_BYTES = 100_000;

const start = pageData("start");
const [page, accept, obstacle, reset] = ["#mapping", "#accept", "#obstacle", "#reset"].map((id) => $(id));
const columnOptions = start.fields.filter(({ takes }) => takes !== "answer").map(({ option }) => option);
const draftKey = `mapping ${api} ${start.version} ${start.scope}`;
const draft = JSON.parse(sessionStorage.getItem(draftKey));
const mapping = { options: draft?.options ?? start.options, lookups: start.lookups, files: start.scope };
// Ticks hold only for the files that there were then.
const fileIds = String(start.files.map(({ id }) => id));
if (draft?.fileIds === fileIds) mapping.lookups = draft.lookups;
const isLong = start.files.reduce((sum, file) => sum + file.size, 0) > LONG_FILE_BYTES;
let latest = 0;

const showFields = buildFields(start.fields, choose);
buildFiles(start, mapping.lookups, (lookups) => {
  mapping.lookups = lookups;
  refresh();
});

function choose(option, choice) {
  if (RESHAPING.includes(option)) for (const column of columnOptions) delete mapping.options[column];
  if (choice === null) delete mapping.options[option];
  else mapping.options[option] = choice;
  if (choice && option in RIVALS) mapping.options[RIVALS[option]] = "";
  refresh();
}

function showObstacle({ question, error }, inFirstLines) {
  const optional = inFirstLines && isLong && DECIDED_BY_WHOLE_COLUMN.includes(question?.option);
  const answered = obstacle.contains(document.activeElement);
  obstacle.replaceChildren();
  if (error) obstacle.append(el("p", { class: "notice bad" }, error));
  if (question) {
    const answer = ({ value, label }) => el("button", { onclick: () => choose(question.option, value) }, label);
    const answers = el("div", { class: "row" }, question.choices.map(answer));
    const hint = optional && el("p", { class: "small" }, "Or import now: the rest of the file may settle it. If not, you are asked again.");
    obstacle.append(el("div", { class: "notice warn stack tight" }, el("strong", {}, question.text), answers, hint));
  }
  // An error in the first lines alone may not hold for the whole file, so only a question bars the way.
  accept.disabled = Boolean(question) && !optional;
  if (answered) ($("button", obstacle) ?? accept).focus();
}

/** `found` is what an import met past the first lines, which a preview cannot see. */
async function refresh(found = {}) {
  const turn = ++latest;
  page.ariaBusy = "true";
  reset.hidden = JSON.stringify(mapping.options) === JSON.stringify(start.shared);
  sessionStorage.setItem(draftKey, JSON.stringify({ ...mapping, fileIds }));
  const preview = await post(`${api}/preview`, mapping).catch((error) => ({ error: error.message }));
  if (turn !== latest) return;
  page.ariaBusy = "false";
  const inFirstLines = !found.question && !found.error;
  showObstacle(inFirstLines ? preview : found, inFirstLines);
  showBaskets(preview);
  if (!preview.mapping) return;
  showFields(preview, mapping.options);
  showLines(preview, start.fields);
}

function setImporting(importing) {
  latest++;
  page.inert = $("#decision").hidden = obstacle.hidden = importing;
  panel.hidden = !importing;
}

accept.addEventListener("click", async () => {
  setImporting(true);
  const dataset = await post(`${api}/import`, mapping).then(follow, (error) => ({ error: error.message }));
  if (!dataset || (dataset.status === "failed" && dataset.files.length < start.files.length)) location.reload();
  else if (dataset.status === "ready") {
    sessionStorage.removeItem(draftKey);
    location.replace(accept.dataset.next);
  } else {
    setImporting(false);
    refresh(dataset);
  }
});

reset.addEventListener("click", () => {
  mapping.options = { ...start.shared };
  refresh();
});

$("#decision form").addEventListener("submit", () => sessionStorage.removeItem(draftKey));

// The question that stopped an import may have been answered before the page was reloaded.
refresh(draft && start.question?.option in draft.options ? {} : start);
