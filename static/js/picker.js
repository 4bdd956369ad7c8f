// Turns a textarea of one entry a line into chips with a search box. The textarea stays the value that is sent.

import { el } from "./dom.js";

/** `search(text)` resolves to [label, name] pairs. `names` maps labels to names, and learns from searches. */
export function picker(textarea, search, names) {
  const entries = () => textarea.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const options = el("datalist", { id: `${textarea.id}_options` });
  const chips = el("div", { class: "picked row" });
  const input = el("input", {
    id: textarea.id,
    list: options.id,
    autocomplete: "off",
    placeholder: search ? "Search, then press Enter" : "Type, then press Enter",
    "aria-invalid": textarea.getAttribute("aria-invalid"),
    "aria-describedby": textarea.getAttribute("aria-describedby"),
  });
  let matches = [];

  function set(labels) {
    textarea.value = [...new Set(labels)].join("\n");
    textarea.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function chip(label) {
    const name = names.get(label) ?? label;
    const onclick = () => {
      set(entries().filter((entry) => entry !== label));
      input.focus();
    };
    const remove = el("button", { type: "button", class: "quiet", "aria-label": `Remove ${name}`, onclick }, "×");
    return el("span", { class: "chip", title: label }, name, remove);
  }

  function add() {
    const typed = input.value.trim();
    if (!typed) return;
    const named = (column) => matches.find((match) => match[column].toLowerCase() === typed.toLowerCase());
    input.value = "";
    set([...entries(), (named(0) ?? named(1))?.[0] ?? typed]);
  }

  async function suggest() {
    const typed = input.value;
    const found = (await search?.(typed)) ?? [];
    if (typed !== input.value) return;
    matches = found;
    for (const [label, name] of matches) names.set(label, name);
    options.replaceChildren(...matches.map(([label, name]) => el("option", { value: label }, name !== label && name)));
  }

  input.addEventListener("focus", suggest);
  // Choosing from the list fires an input event that typing never does.
  input.addEventListener("input", ({ inputType }) => ((inputType ?? "insertReplacementText") === "insertReplacementText" ? add() : suggest()));
  input.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    await suggest();
    add();
  });
  // Text that was typed but not entered still counts. Adding it on blur would move the button under the pointer.
  textarea.form.addEventListener("submit", add);

  const show = () => chips.replaceChildren(...entries().map(chip));
  textarea.addEventListener("change", show);
  // After Back, the browser puts the textarea's text back without an event.
  addEventListener("pageshow", show);
  textarea.removeAttribute("id");
  textarea.hidden = true;
  textarea.after(input, options, chips);
  show();
  return { entries, set };
}
