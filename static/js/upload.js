// The upload box. Files dropped anywhere on its page are sent, and lead on to the mapping page.

import { $, el } from "./dom.js";
import { decimal, plural } from "./format.js";

const box = $("#upload");
const [zone, input, alert] = [".dropzone", "input", "[role=alert]"].map((part) => $(part, box));
const sending = $("[data-part=sending]", box);
const [status, bar] = [$("[role=status]", sending), $("progress", sending)];
let transfer;

const size = (bytes) => (bytes < 2 ** 30 ? `${decimal(bytes / 2 ** 20)} MB` : `${decimal(bytes / 2 ** 30)} GB`);

function rest(problem = "") {
  transfer = undefined;
  input.value = "";
  [zone.hidden, sending.hidden, alert.hidden] = [false, true, !problem];
  alert.textContent = problem;
}

/** With `replacing`, the file takes the place of the dataset's file with that id. */
function send(files, replacing) {
  if (transfer || !files.length) return;
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const most = Number(box.dataset.mostBytes);
  if (bytes > most) return rest(`That is ${size(bytes)}, and one upload takes up to ${size(most)}. Zip it, or send it in parts.`);

  const form = new FormData();
  form.append("review", "true");
  // Files without dates stream in the order sent, and a drop has no order of its own.
  files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  for (const file of files) form.append("file", file);
  const what = files.length === 1 ? files[0].name : plural(files.length, "file");

  // fetch cannot report an upload's progress.
  transfer = new XMLHttpRequest();
  transfer.responseType = "json";
  transfer.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    status.textContent = `Sending ${what}: ${size(Math.min(loaded, bytes))} of ${size(bytes)}`;
  };
  transfer.upload.onload = () => {
    bar.removeAttribute("value");
    status.textContent = `Looking at ${what}…`;
  };
  transfer.onload = ({ target: { status: code, response } }) => {
    if (code < 300) location.assign(`${response.url}/mapping`);
    else rest(response?.detail ?? `The server answered ${code}, and stored nothing.`);
  };
  transfer.onerror = () => rest("The upload did not get through. Check that the server is running, and try again.");
  transfer.onabort = () => rest();
  transfer.open("POST", replacing ? `${box.dataset.url}/${replacing}` : box.dataset.url);
  transfer.send(form);

  [zone.hidden, sending.hidden, alert.hidden] = [true, false, true];
  status.textContent = `Sending ${what}…`;
  bar.value = 0;
}

input.addEventListener("change", () => send([...input.files]));
for (const button of document.querySelectorAll("[data-replace]")) {
  const picker = el("input", { type: "file", onchange: () => send([...picker.files], button.dataset.replace) });
  button.addEventListener("click", () => {
    picker.value = "";
    picker.click();
  });
}
$("button", sending).addEventListener("click", () => transfer?.abort());
// The back button brings the page back as it was left, in the middle of an upload.
addEventListener("pageshow", ({ persisted }) => persisted && rest());

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || zone.classList.remove("over"));
document.addEventListener("drop", (event) => {
  const { files, items } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  zone.classList.remove("over");
  box.closest("details")?.setAttribute("open", "");
  box.scrollIntoView({ block: "nearest" });
  if (![...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) send([...files]);
  else if (!transfer) rest("That is a folder. Drop the files in it, or a zip of it.");
});
