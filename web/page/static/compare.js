import { attempt, element } from "./fragments.js";
import { LiveRun, stoppable } from "./live.js";
import { byId, chosen, eventsOf, request } from "./server.js";

const form = byId("comparison");

async function compare(signal) {
  const agents = [...form.querySelectorAll("[name=agents]:checked")].map((box) => box.value);
  const fields = { prompt: form.prompt.value, tools: form.tools.value, expected: form.expected.value };
  const response = await request("POST", "/page/compare", { body: { ...fields, agents, kb: chosen("kb") }, signal });
  const runs = new Map();
  byId("verdict").replaceChildren();
  byId("columns").replaceChildren();
  try {
    for await (const event of eventsOf(response)) {
      if (event.type === "agents") {
        for (const name of event.names) {
          const column = byId("columns").appendChild(element("div", { id: `run${runs.size + 1}` }));
          runs.set(name, new LiveRun(column, name));
        }
      } else if (event.type === "table") byId("verdict").innerHTML = event.html;
      else runs.get(event.agent).show(event);
    }
  } catch (error) {
    if (!runs.size) throw error;
    for (const run of runs.values()) run.fail(error);
  }
}

stoppable(form, (signal) => attempt(() => compare(signal)));
