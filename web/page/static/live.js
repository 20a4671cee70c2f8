// Work that goes on at the server. An element with data-job shows it from its start, so a reload loses nothing.

import { go } from "./address.js";
import { element, focusOn, setHtml } from "./fragments.js";
import { byId, eventsOf, explain, request } from "./server.js";

const NEAR_THE_END = 80; // pixels

export function foldTraces(root) {
  if (matchMedia("(min-width: 60rem)").matches && !root.closest(".columns")) return;
  for (const trace of root.querySelectorAll(".trace")) trace.open = false;
}

class LiveRun {
  constructor(parent, name) {
    this.root = byId("live-run").content.firstElementChild.cloneNode(true);
    this.part(".agent").textContent = name;
    parent.appendChild(element("div")).append(this.root);
    foldTraces(this.root); // where there is no room beside it, the trace would push the picture out of view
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
      case "pictures":
        this.part(".pictures").innerHTML = event.html;
        break;
      case "finished": {
        const finished = element("div", { innerHTML: event.html }).firstElementChild;
        this.root.replaceWith(finished);
        this.root = finished;
        foldTraces(finished);
        byId("announcement").textContent = [...finished.querySelectorAll(".agent, .markdown, .reply > .bad")].map((part) => part.textContent).join(" ");
      }
    }
  }
}

const watched = new Map(); // each element, with what ends its stream

async function watch(panel, signal) {
  const runs = new Map();
  const scroller = panel.closest("#turns");
  for await (const event of eventsOf(await request("GET", `/page/jobs/${panel.dataset.job}`, { signal }))) {
    const following = scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
    if (event.type === "run") runs.set(event.name, new LiveRun(panel.querySelector(".live-runs"), event.name));
    else if (event.type === "status") showStatus(panel.querySelector(".status"), event.html);
    else if (event.type === "go") go(event.address, { replace: true });
    else runs.get(event.name).show(event);
    if (following) scroller.scrollTop = scroller.scrollHeight;
  }
}

function showStatus(status, html) {
  setHtml(status, html);
  status.querySelector(".pause .main")?.focus();
}

async function watchToItsEnd(panel) {
  const { signal } = watched.set(panel, new AbortController()).get(panel);
  panel.classList.add("live");
  try {
    await watch(panel, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!panel.querySelector(".reply > .bad")) panel.querySelector(".ending").textContent = explain(error);
    for (const run of panel.querySelectorAll(".working")) run.classList.remove("working");
  }
  if (panel.contains(document.activeElement)) focusOn(panel); // its Stop button is about to go
  panel.classList.replace("live", "ended");
  panel.dispatchEvent(new Event("ended", { bubbles: true }));
}

// A browser allows only a few connections, so the stream of a panel that has left the page is closed.
export function watchJobs() {
  for (const [panel, stream] of watched) {
    if (panel.isConnected) continue;
    stream.abort();
    watched.delete(panel);
  }
  for (const panel of document.querySelectorAll("[data-job]")) if (!watched.has(panel)) watchToItsEnd(panel);
}

export const stopJob = (id) => request("POST", `/page/jobs/${id}/stop`);

document.addEventListener("filled", watchJobs);
byId("compared").addEventListener("filled", () => byId("columns") && foldTraces(byId("columns")));
