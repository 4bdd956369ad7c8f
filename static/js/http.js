// Requests to this server, with the CSRF token and any share token of the page.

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

/** Resolves to the JSON answer. Rejects with an Error fit to show, whose `status` is 0 if the server is unreachable. */
export async function request(method, path, body) {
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

export const get = (path) => request("GET", path);
export const post = (path, body) => request("POST", path, body);
