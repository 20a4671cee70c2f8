// A textarea as a code editor. Input methods, undo and screen readers work in it as they do anywhere.

import { element } from "./fragments.js";

const INDENT = "    ";
const colours = new WeakMap(); // for each textarea, the server's HTML for each line that it has coloured

// A line that is being typed stays plain until the server has answered.
export function draw(field) {
  const known = colours.get(field) ?? new Map();
  const lines = field.value.split("\n").map((line) => element("div", known.has(line) ? { innerHTML: known.get(line) } : { textContent: line }));
  field.previousElementSibling.replaceChildren(...lines);
}

export function colour(field, code, html) {
  const lines = code.split("\n");
  if (lines.length === html.length) colours.set(field, new Map(lines.map((line, index) => [line, html[index]])));
  draw(field);
}

// Unlike setting the value, this can be undone.
export function replace(field, start, end, text) {
  field.focus({ preventScroll: true });
  field.setSelectionRange(start, end);
  if (text || start < end) document.execCommand(text ? "insertText" : "delete", false, text);
}

function shift(field, lineStart, outwards) {
  const { value, selectionStart: start, selectionEnd: end } = field;
  const linesEnd = `${value}\n`.indexOf("\n", Math.max(start, end - 1));
  const old = value.slice(lineStart, linesEnd);
  const moved = outwards ? old.replace(/^( {1,4}|\t)/gm, "") : old.replace(/^(?=.)/gm, INDENT);
  replace(field, lineStart, linesEnd, moved);
  if (start < end) field.setSelectionRange(lineStart, lineStart + moved.length);
}

let mayLeave = false; // after Escape, Tab moves the focus as usual

document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (!field.matches(".editor textarea") || event.isComposing || event.keyCode === 229 || event.key === "Shift") return;
  const { value, selectionStart: start, selectionEnd: end } = field;
  const before = value.slice(0, start).split("\n").pop();
  const wasLeaving = mayLeave;
  mayLeave = event.key === "Escape";
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.querySelector("[data-send]")?.click();
  else if (event.key === "Enter") replace(field, start, end, `\n${before.match(/^\s*/)[0]}${/:\s*$/.test(before) ? INDENT : ""}`);
  else if (event.key === "Tab" && wasLeaving) return;
  else if (event.key === "Tab" && (event.shiftKey || start < end)) shift(field, start - before.length, event.shiftKey);
  else if (event.key === "Tab") replace(field, start, end, INDENT.slice(before.length % 4));
  else if (event.key === "Backspace" && start === end && /^( {4})+$/.test(before)) replace(field, start - 4, end, "");
  else return;
  event.preventDefault();
});
