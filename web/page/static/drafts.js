// What is typed into a form with data-draft is kept until the tab is closed, apart for each session.

import { choices } from "./address.js";

const keyOf = (form) => `draft ${choices.session} ${form.dataset.draft}`;
const nameOf = (field) => (field.type === "checkbox" ? `${field.name} ${field.value}` : field.name);
const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");
const draftOf = (form) => JSON.parse(sessionStorage[keyOf(form)] ?? "{}");

// A draft must never pass for what was recorded.
const markChange = (field) => field.closest(".editable")?.classList.toggle("is-changed", field.value !== field.defaultValue);

export function keepDraft(field) {
  markChange(field);
  if (!field.form?.dataset.draft || !field.name || "once" in field.dataset) return;
  const draft = { ...draftOf(field.form), [nameOf(field)]: field[propertyOf(field)] };
  try {
    sessionStorage[keyOf(field.form)] = JSON.stringify(draft);
  } catch {
    // The browser's storage is full. The text is still in its field.
  }
}

export function dropDraft(form) {
  delete sessionStorage[keyOf(form)];
}

export function unfold(part) {
  for (let fold = part.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

export function restoreDrafts(root) {
  for (const field of root.querySelectorAll("[data-draft] [name]:not(button)")) {
    const typed = draftOf(field.form)[nameOf(field)];
    if ("chosen" in field.dataset) keepDraft(field); // the server has just set it
    else if (field.type === "radio") field.checked ||= field.value === typed;
    else if (typed !== undefined && (!field.options || [...field.options].some(({ value }) => value === typed))) {
      field[propertyOf(field)] = typed;
      markChange(field);
      if (field.matches("textarea") && typed !== field.defaultValue) unfold(field);
    }
  }
}

document.addEventListener("input", ({ target }) => keepDraft(target));
