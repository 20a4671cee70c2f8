// Every request to the server goes through here, with the token and the chosen session and knowledge base.

import { choices } from "./address.js";

export const byId = (id) => document.getElementById(id);
export const sessionPath = (name = choices.session) => `/agent/sessions/${encodeURIComponent(name)}`;

let signingIn = null;

function signIn(wasWrong) {
  const dialog = byId("sign-in");
  const field = dialog.querySelector("input");
  signingIn ??= new Promise((resolve) => {
    dialog.querySelector(".bad").hidden = !wasWrong;
    dialog.onclose = () => {
      sessionStorage.token = field.validity.valid ? field.value.trim() : "";
      field.value = "";
      signingIn = null;
      resolve();
    };
    dialog.showModal();
  });
  return signingIn;
}

export async function request(method, path, { query = {}, body, signal, keepalive } = {}) {
  const url = new URL(path, location);
  for (const [name, value] of Object.entries({ ...choices, ...query })) {
    url.searchParams.set(name, value);
  }
  const isJson = body && !(body instanceof FormData);
  for (;;) {
    const token = sessionStorage.token;
    const headers = {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(isJson && { "Content-Type": "application/json" }),
    };
    const response = await fetch(url, { method, headers, signal, keepalive, body: isJson ? JSON.stringify(body) : body });
    if (response.ok) return response;
    if (response.status !== 401) {
      const problem = await response.json().catch(() => ({}));
      throw new Error(problem.detail ?? `HTTP ${response.status}`);
    }
    if (token === sessionStorage.token) await signIn(Boolean(token));
  }
}

export function upload(path, file, query) {
  const body = new FormData();
  body.append("file", file);
  return request("POST", path, { body, query });
}

// EventSource cannot send a token.
export async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unfinished + part.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.type === "done") return;
      if (event.type === "error") throw new Error(event.message);
      yield event;
    }
  }
  throw new TypeError("the stream was cut");
}

// A failed fetch is a TypeError, in the browser's own words.
export function explain(error) {
  return error instanceof TypeError ? document.body.dataset.unreachable : error.message;
}
