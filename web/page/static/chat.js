import { attempt, eachFile, element, fill, showProblem } from "./fragments.js";
import { foldTraces, LiveRun, stoppable } from "./live.js";
import { byId, chosen, eventsOf, request, sessionPath, upload } from "./server.js";

const form = byId("composer");
const turns = byId("turns");
const NEAR_THE_END = 80; // pixels

const stop = stoppable(form, async (signal) => {
  const conversation = turns.firstElementChild;
  if (!conversation) return;
  const [prompt, agent] = [form.prompt.value, form.agent.value];
  form.prompt.value = byId("attached").textContent = "";
  showProblem("");
  conversation.append(element("p", { className: "question text", textContent: prompt }));
  const run = new LiveRun(conversation, agent);
  turns.scrollTop = turns.scrollHeight;
  try {
    const body = { prompt, agent, kb: chosen("kb"), conversation: Number(conversation.dataset.conversation) };
    for await (const event of eventsOf(await request("POST", "/page/chat", { body, signal }))) {
      const following = turns.scrollHeight - turns.scrollTop - turns.clientHeight < NEAR_THE_END;
      if (event.type === "conversation") conversation.dataset.conversation = event.id;
      else run.show(event);
      if (following) turns.scrollTop = turns.scrollHeight;
    }
    attempt(refreshSidebar);
  } catch (error) {
    run.fail(error);
  }
  if (run.part(".reply > .bad")) form.prompt.value ||= prompt; // so that it need not be typed again
});

export async function refreshSidebar() {
  await fill("sidebar", request("GET", "/page/sidebar"));
  const open = turns.firstElementChild?.dataset.conversation;
  byId("sidebar").querySelector(`li [data-open="${open}"]`)?.setAttribute("aria-current", "true");
}

export const mayLeave = () => !turns.querySelector(".working") || confirm(turns.dataset.leave);

// With no id, the latest. 0 is a new one.
export async function openConversation(id) {
  stop();
  turns.replaceChildren();
  await fill("turns", request("GET", "/page/conversation", { query: id === undefined ? {} : { id } }));
  foldTraces(turns);
  byId("drawer").open = matchMedia("(min-width: 60rem)").matches;
  turns.scrollTop = turns.scrollHeight;
  await refreshSidebar();
}

function attach(files) {
  const send = async (file) => {
    const { path } = await (await upload(`${sessionPath()}/files`, file)).json();
    byId("attached").append(` ${path}`);
    form.agent.value = "workspace"; // the only agent that reads uploads
  };
  attempt(() => eachFile(files, send).finally(refreshSidebar), byId("attach").parentElement);
}

if ([...form.agent].some((option) => option.value === localStorage.agent)) form.agent.value = localStorage.agent;
form.agent.onchange = () => (localStorage.agent = form.agent.value);
byId("attach").onchange = ({ target }) => {
  attach([...target.files]);
  target.value = "";
};
byId("talk").ondragover = (event) => event.preventDefault();
byId("talk").ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  attach([...event.dataTransfer.files]);
};
matchMedia("(min-width: 60rem)").onchange = ({ matches }) => (byId("drawer").open = matches);
