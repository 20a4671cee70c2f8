// A run while it streams, and the form that starts and stops it.

import { element } from "./fragments.js";
import { byId, explain } from "./server.js";

export function foldTraces(root) {
  if (matchMedia("(min-width: 60rem)").matches) return;
  for (const trace of root.querySelectorAll(".trace")) trace.open = false;
}

export class LiveRun {
  constructor(parent, agent) {
    this.root = byId("live-run").content.firstElementChild.cloneNode(true);
    this.part(".agent").textContent = agent;
    parent.append(this.root);
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  show(event) {
    switch (event.type) {
      case "text":
        this.part(".growing").append(event.text);
        break;
      case "draft":
        this.part(".markdown").innerHTML = event.html;
        this.part(".growing").textContent = event.text;
        break;
      case "thinking":
        this.part(".reasoning").textContent = (this.part(".reasoning").textContent + event.text).slice(-600);
        break;
      case "trace":
        this.part(".reasoning").textContent = "";
        this.part(".so-far").insertAdjacentHTML("beforeend", event.html);
        break;
      case "finished": {
        const finished = element("div", { innerHTML: event.html }).firstElementChild;
        this.root.replaceWith(finished);
        this.root = finished;
        foldTraces(finished);
      }
    }
  }

  fail(error) {
    if (!this.root.classList.contains("working")) return;
    this.root.classList.remove("working");
    this.part(".waiting").replaceWith(element("p", { className: "text bad", textContent: explain(error) }));
  }
}

// `run(signal)` is called on submit. Returns a function that stops it; the server then cancels the run.
export function stoppable(form, run) {
  const [start, stop] = [form.querySelector(".main"), form.querySelector(".stop")];
  let running = null;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (running || !form.prompt.value.trim()) return;
    running = new AbortController();
    [start.hidden, stop.hidden] = [true, false];
    try {
      await run(running.signal);
    } finally {
      running = null;
      [start.hidden, stop.hidden] = [false, true];
    }
  });
  form.prompt.addEventListener("keydown", (event) => {
    // While an input method is composing, Enter chooses characters. Safari tells that only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  });
  stop.onclick = () => running?.abort();
  return stop.onclick;
}
