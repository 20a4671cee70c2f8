// What is typed into a form with data-draft is kept until the tab is closed, apart for each session.

import { choices } from "./address.js";

const keyOf = (form) => `draft ${choices.session} ${form.dataset.draft}`;
const nameOf = (field) => (field.type === "checkbox" ? `${field.name} ${field.value}` : field.name);
const propertyOf = (field) => (field.type === "checkbox" ? "checked" : "value");
const draftOf = (form) => JSON.parse(sessionStorage[keyOf(form)] ?? "{}");

export function keepDraft(field) {
  if (!field.form?.dataset.draft || !field.name) return;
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

export function restoreDrafts(root) {
  for (const field of root.querySelectorAll("[data-draft] [name]:not(button)")) {
    const typed = draftOf(field.form)[nameOf(field)];
    if ("chosen" in field.dataset) keepDraft(field); // the server has just set it
    else if (typed !== undefined && (!field.options || [...field.options].some(({ value }) => value === typed))) {
      field[propertyOf(field)] = typed;
      if (typed && field.matches("textarea")) field.closest("details")?.setAttribute("open", "");
    }
  }
}

document.addEventListener("input", ({ target }) => keepDraft(target));
