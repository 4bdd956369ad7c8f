// Building the page. Strings always go in as text, never as markup.

const TOAST_SECONDS = 7;
const MOST_TOASTS = 3;

export const $ = (selector, root = document) => root.querySelector(selector);

/** el("a", {href, class: "button", onclick}, "text", child). Null and false attributes and children are left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

/** Set a property only if it differs: a needless write costs a layout, and makes a screen reader repeat itself. */
export function put(target, property, value) {
  if (target[property] !== value) target[property] = value;
}

export const write = (element, text) => put(element, "textContent", text);

/** The value that a template wrote with Django's `json_script`. */
export const pageData = (id) => JSON.parse(document.getElementById(id).textContent);

/** A passing message. `tone` is "good", "warn", "bad" or nothing. */
export function toast(text, tone = "") {
  const toasts = $("#toasts");
  const note = toasts.appendChild(el("p", { class: `notice ${tone}` }, text));
  if (toasts.children.length > MOST_TOASTS) toasts.firstChild.remove();
  setTimeout(() => note.remove(), TOAST_SECONDS * 1000);
}
