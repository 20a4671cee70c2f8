// Putting the server's HTML in place. It has escaped all text, and nothing else is ever set as HTML.

import { restoreDrafts } from "./drafts.js";
import { byId, explain, request, sessionPath } from "./server.js";

const latest = new Map();

// Returns false if a later request for the same element has overtaken this one.
export async function fill(id, responding) {
  latest.set(id, responding);
  const html = await (await responding).text();
  if (latest.get(id) !== responding) return false;
  setHtml(byId(id), html);
  if (id === "reader") openSheet();
  return true;
}

// The event "filled" lets the other scripts take up what is new.
export function setHtml(target, html) {
  const hadFocus = target.contains(document.activeElement);
  target.innerHTML = html;
  for (const time of target.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    if (isFinite(moment)) time.textContent = moment.toLocaleString("sv", { dateStyle: "short", timeStyle: "short" }); // as in ISO 8601
  }
  restoreDrafts(target);
  if (hadFocus) focusOn(target);
  target.dispatchEvent(new Event("filled", { bubbles: true }));
}

export function focusOn(target) {
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

function openSheet() {
  if (!byId("sheet").open) byId("sheet").showModal();
  byId("sheet").scrollTop = 0;
}

// Shows that `control` is busy, and what went wrong. Returns whether it worked.
export async function attempt(work, control) {
  if (control?.matches("button[aria-busy]")) return false;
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

// The clipboard's own API is missing on a class server without HTTPS.
export function copy(text, button) {
  const put = (event) => (event.preventDefault(), event.clipboardData.setData("text/plain", text));
  document.addEventListener("copy", put, { once: true });
  if (!document.execCommand("copy") || button.textContent === document.body.dataset.copied) return;
  setTimeout((label) => (button.textContent = label), 1500, button.textContent);
  button.textContent = document.body.dataset.copied;
}

const LONGEST_PREVIEW = 200_000;

export async function showFile(path) {
  const data = await (await request("GET", `${sessionPath()}/file`, { query: { path } })).blob();
  const heading = element("h2", { className: "text" });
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
export function follow(control, fields, onAccepted = () => {}) {
  const { get, post, into } = control.dataset;
  const responding = get ? request("GET", get, { query: fields }) : request("POST", post, { body: fields });
  return fill(into, responding.then((response) => (onAccepted(), response)));
}

// Empty fields are left out. Of those with data-edit, only the changed ones are sent, under "edits".
export function fieldsOf(form, submitter) {
  const fields = {};
  for (const field of form.querySelectorAll("[name]:not(:disabled)")) {
    const { name, value } = field;
    if ("edit" in field.dataset) {
      if (value !== field.defaultValue) (fields.edits ??= {})[name] = value;
    } else if (field.type === "checkbox") {
      if (field.checked) fields[name] = field.hasAttribute("value") ? [...(fields[name] ?? []), value] : true;
    } else if (field.type === "radio") {
      if (field.checked) fields[name] = value;
    } else if (value && (!field.matches("button") || field === submitter)) fields[name] = value;
  }
  return fields;
}
