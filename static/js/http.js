// Requests to this server, with the CSRF token and any share token of the page.

const DOUBLE_CLICK = 700;

const share = new URLSearchParams(location.search).get("share");

export const csrfToken = document.querySelector("meta[name=csrf-token]").content;

/** `path` with these query parameters, and the page's share token. Null values are left out. */
export function link(path, parameters = {}) {
  const url = new URL(path, location.href);
  for (const [name, values] of Object.entries({ ...parameters, share })) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value);
  }
  return url.href;
}

async function send(method, path, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = { "X-CSRFToken": csrfToken, ...(isJson && { "Content-Type": "application/json" }) };
  const url = new URL(path, location.href);
  if (share) url.searchParams.set("share", share);
  const response = await fetch(url, { method, headers, body: isJson ? JSON.stringify(body) : body }).catch(() => {
    throw Object.assign(new Error("The server cannot be reached."), { status: 0 });
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const message = typeof answer?.detail === "string" ? answer.detail : `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status, answer });
}

let lastWrite = null;

/**
 * Resolves to the JSON answer. Rejects with an Error fit to show, whose `status` is 0 if the server is unreachable.
 * A write that repeats the last one within a double click of its answer is not sent, and shares that answer.
 */
export function request(method, path, body) {
  if (method === "GET" || body instanceof FormData) return send(method, path, body);
  const key = JSON.stringify([method, path, body]);
  if (key === lastWrite?.key && performance.now() < lastWrite.until) return lastWrite.answer;
  const write = { key, until: Infinity };
  write.answer = send(method, path, body).finally(() => {
    write.until = performance.now() + DOUBLE_CLICK;
  });
  lastWrite = write;
  return write.answer;
}

export const get = (path) => request("GET", path);
export const post = (path, body) => request("POST", path, body);
