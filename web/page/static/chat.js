import { amend, choices, here } from "./address.js";
import { keepDraft } from "./drafts.js";
import { attempt, eachFile, fill, setHtml } from "./fragments.js";
import { foldTraces, stopJob, watchJobs } from "./live.js";
import { choose } from "./picker.js";
import { byId, request, sessionPath, upload } from "./server.js";

const form = byId("composer");
const turns = byId("turns");
const isWide = matchMedia("(min-width: 60rem)");
const liveTurns = () => [...turns.querySelectorAll("[data-job]:not(.ended)")];
const shownId = () => turns.firstElementChild?.dataset.conversation;
let shownSession = null;

export async function showChat({ conversation }) {
  if (shownSession !== choices.session) {
    shownSession = choices.session;
    for (const id of ["turns", "sidebar", "persona", "attached"]) setHtml(byId(id), "");
  }
  const wanted = conversation ?? shownId();
  if (!shownId() || wanted !== shownId()) {
    setHtml(turns, "");
    if (!(await fill("turns", request("GET", "/page/conversation", { query: wanted ? { id: wanted } : {} })))) return;
    byId("drawer").open = isWide.matches;
    turns.scrollTop = turns.scrollHeight;
  }
  if (here().view === "chat") amend({ conversation: shownId() });
  await Promise.all([refreshSidebar(), byId("persona").firstChild ?? fill("persona", request("GET", "/page/persona"))]);
}

export const forgetChat = () => (shownSession = null);

async function refreshSidebar() {
  await fill("sidebar", request("GET", "/page/sidebar"));
  byId("sidebar").querySelector(`li [href="#chat?conversation=${shownId()}"]`)?.setAttribute("aria-current", "true");
}

async function send(prompt = form.prompt.value) {
  if (!shownId()) await showChat(here().query); // it failed to load earlier
  const conversation = turns.firstElementChild;
  const body = { prompt, agent: form.agent.value, conversation: Number(shownId()) };
  const started = await (await request("POST", "/page/chat", { body })).json();
  if (form.prompt.value === prompt) setPrompt("");
  byId("attached").textContent = "";
  if (!conversation.isConnected) return;
  conversation.dataset.conversation = started.conversation;
  if (here().view === "chat") amend({ conversation: started.conversation });
  conversation.insertAdjacentHTML("beforeend", started.html);
  turns.scrollTop = turns.scrollHeight;
  watchJobs();
  showButtons();
}

function setPrompt(text) {
  form.prompt.value = text;
  keepDraft(form.prompt);
}

// Both buttons stay where they are, so the second click of a double click does nothing.
function showButtons() {
  form.querySelector(".main").ariaDisabled = liveTurns().length > 0;
  form.querySelector(".stop").ariaDisabled = liveTurns().length === 0;
}

let nextLook;

// Memories are read from a turn after its answer, so this asks until that is over.
async function showRemembered() {
  clearTimeout(nextLook);
  const open = [...turns.querySelectorAll(".remembered:empty")].slice(-200);
  if (!open.length) return;
  const query = { ids: open.map((place) => place.dataset.run).join() };
  const found = await (await request("GET", "/page/remembered", { query })).json();
  for (const place of open) place.innerHTML = found.turns[place.dataset.run] ?? "";
  if (found.is_reading) nextLook = setTimeout(() => showRemembered().catch(() => {}), 1000);
}

function attach(files) {
  const path = `${sessionPath()}/files`; // the session may be changed while they are on their way
  const send = async (file) => {
    byId("attached").append(` ${(await (await upload(path, file)).json()).path}`);
    choose(form, "workspace"); // the only agent that reads uploads
  };
  attempt(() => eachFile(files, send).finally(refreshSidebar), byId("attach").parentElement);
}

form.onsubmit = (event) => {
  event.preventDefault();
  form.prompt.focus();
  if (form.prompt.value.trim() && !liveTurns().length) attempt(send, form.querySelector(".main"));
};
byId("talk").onclick = ({ target, detail }) => {
  const { ask, agent } = target.closest("[data-ask]")?.dataset ?? {};
  if (!ask || detail > 1 || liveTurns().length) return;
  choose(form, agent);
  attempt(() => send(ask), form.querySelector(".main"));
};
form.querySelector(".stop").onclick = () => attempt(() => Promise.all(liveTurns().map((turn) => stopJob(turn.dataset.job))));
turns.addEventListener("filled", () => {
  foldTraces(turns);
  showButtons();
  showRemembered().catch(() => {}); // the turns are worth showing without it
});
turns.addEventListener("ended", ({ target }) => {
  showButtons();
  const hasFailed = target.querySelector(".reply > .bad, .ending:not(:empty)");
  if (hasFailed && !form.prompt.value) setPrompt(target.querySelector(".question").textContent);
  Promise.all([refreshSidebar(), showRemembered()]).catch(() => {}); // the turn itself says if the server is gone
});

const lastChosen = [...form.agent].find((card) => card.value === localStorage.agent);
if (lastChosen) for (const card of form.agent) card.defaultChecked = card === lastChosen;
form.querySelector(".picker").oninput = () => (localStorage.agent = form.agent.value);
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
isWide.onchange = ({ matches }) => (byId("drawer").open = matches);
