// The course: playing a lesson, and keeping, running and checking the learner's code.

import { colour, draw, replace } from "./editor.js";
import { attempt, fill } from "./fragments.js";
import { byId, request } from "./server.js";

const SAVE_AFTER = 400; // milliseconds without typing
const course = byId("course");

const showProgress = () => byId("course-bar") && fill("course-bar", request("GET", "/page/learn/bar"));
const markAsSeen = (name) => attempt(() => request("POST", "/page/learn/seen", { query: { name } }).then(showProgress));

// Returns whether the lesson is at its end.
function play(lesson) {
  const [steps, frames] = [".step", ".frame"].map((kind) => [...lesson.querySelectorAll(kind)]);
  const shown = Number(lesson.step.value);
  for (const [index, step] of steps.entries()) {
    step.hidden = index >= shown;
    step.classList.toggle("is-latest", index === shown - 1);
    frames[index].hidden = index !== Math.min(shown, steps.length) - 1;
  }
  lesson.querySelector("[data-move='-1']").ariaDisabled = shown === 1;
  lesson.querySelector("[data-move='1']").ariaDisabled = shown > steps.length;
  lesson.querySelector(".ending").hidden = shown <= steps.length;
  return shown > steps.length;
}

const unsaved = new Map(); // each editor, with its timer
let saving = Promise.resolve(); // one at a time, so that an older text cannot overtake a newer one

async function send(field, name, keepalive) {
  const code = field.value;
  const response = await request("POST", "/page/learn/typed", { query: { name }, body: { code }, keepalive });
  colour(field, code, await response.json());
  if (name && code === field.value) field.form.querySelector(".saved").textContent = field.form.dataset.saved;
}

function save(field, keepalive = false) {
  clearTimeout(unsaved.get(field));
  unsaved.delete(field);
  const work = () => attempt(() => send(field, field.form.dataset.exercise ?? "", keepalive));
  return (saving = keepalive ? work() : saving.then(work));
}

export const saveAll = () => Promise.all([saving, ...[...unsaved.keys()].map((field) => save(field))]);

course.addEventListener("filled", ({ target }) => {
  for (const lesson of target.querySelectorAll("[data-lesson]")) play(lesson);
  for (const field of target.querySelectorAll(".editor textarea")) {
    draw(field);
    send(field, "").catch(() => {}); // it can be typed in without colours
  }
});

course.addEventListener("input", ({ target }) => {
  if (target.name === "step" && play(target.form)) markAsSeen(target.form.dataset.lesson);
  if (target.dataset.read) markAsSeen(target.dataset.read);
  if (target.name !== "code") return;
  draw(target);
  target.form.querySelector(".saved")?.replaceChildren();
  clearTimeout(unsaved.get(target));
  unsaved.set(target, setTimeout(() => save(target), SAVE_AFTER));
});

course.addEventListener("click", (event) => {
  const { target } = event;
  const { form } = target;
  if (target.matches("a[data-read]")) markAsSeen(target.dataset.read);
  if (target.dataset.move) {
    form.step.value = Number(form.step.value) + Number(target.dataset.move);
    form.step.dispatchEvent(new Event("input", { bubbles: true }));
  } else if (target.matches(".start-over") && (!target.dataset.confirm || confirm(target.dataset.confirm))) {
    replace(form.code, 0, form.code.value.length, form.code.parentElement.dataset.original);
  } else if (target.dataset.send) {
    event.preventDefault();
    const output = form.querySelector(".output");
    const asking = () => request("POST", target.dataset.send, { body: { code: form.code.value } });
    attempt(async () => {
      await fill(output.id, saveAll().then(asking));
      output.scrollIntoView({ block: "nearest" });
      await showProgress();
    }, target);
  }
});

addEventListener("pagehide", () => [...unsaved.keys()].forEach((field) => save(field, true)));
