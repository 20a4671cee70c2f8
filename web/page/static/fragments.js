// Putting the server's HTML in place. It has escaped all text, and nothing else is ever set as HTML.

import { byId, explain, request, sessionPath } from "./server.js";

const latest = new Map();

export async function fill(id, responding) {
  latest.set(id, responding);
  const html = await (await responding).text();
  if (latest.get(id) !== responding) return; // a later request has overtaken this one
  byId(id).innerHTML = html;
  if (id === "reader") openSheet();
}

function openSheet() {
  if (!byId("sheet").open) byId("sheet").showModal();
  byId("sheet").scrollTop = 0;
}

// Shows that `control` is busy, and what went wrong. Returns whether it worked.
export async function attempt(work, control) {
  showProblem("");
  control?.setAttribute("aria-busy", "true");
  try {
    await work();
    return true;
  } catch (error) {
    showProblem(explain(error));
    return false;
  } finally {
    control?.removeAttribute("aria-busy");
  }
}

export function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

export function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// One bad file does not hold up the others.
export async function eachFile(files, send) {
  const problems = [];
  for (const file of files) await send(file).catch((error) => problems.push(explain(error)));
  if (problems.length) throw new Error(problems.join("\n"));
}

// A blob belongs to this page's origin, so it is given a type that no browser runs.
function downloadLink(data, name) {
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  return element("a", { href, download: name, textContent: name });
}

export async function download(path) {
  const response = await request("GET", path);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  downloadLink(await response.blob(), name).click();
}

const LONGEST_PREVIEW = 200_000;

export async function showFile(path) {
  const data = await (await request("GET", `${sessionPath()}/file`, { query: { path } })).blob();
  const heading = element("h3", { className: "text" });
  heading.append("↓ ", downloadLink(data, path.split("/").pop()));
  byId("reader").replaceChildren(heading);
  if (data.type.startsWith("image/")) {
    byId("reader").append(element("img", { src: URL.createObjectURL(data), alt: path }));
  } else if (data.type.startsWith("text/")) {
    const text = (await data.slice(0, LONGEST_PREVIEW).text()) + (data.size > LONGEST_PREVIEW ? "\n…" : "");
    byId("reader").append(element("pre", { className: "answer", textContent: text }));
  }
  openSheet();
}

// An element with data-get or data-post fills the one that data-into names. A form also sends its fields.
export function follow(control, fields) {
  const { get, post, into } = control.dataset;
  return fill(into, get ? request("GET", get, { query: fields }) : request("POST", post, { body: fields }));
}
