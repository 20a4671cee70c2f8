// The little that the views other than Chat need beyond what their HTML describes.

import { choices, here } from "./address.js";
import { attempt, element, fill } from "./fragments.js";
import { byId, explain, request, upload } from "./server.js";

const LOOK_EVERY = 2000; // milliseconds

function onFiles(id, use) {
  byId(id).onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    use(files, target.parentElement);
  };
}

// Each file has a line that says what became of it. They all go to the knowledge base that was chosen with them.
onFiles("add-documents", async (files) => {
  const [kb, log] = [choices.kb, byId("upload-log")];
  const lines = files.map((file) => log.appendChild(element("li", { className: "waiting", textContent: `[${kb}] ${file.name}: ${log.dataset.waiting}` })));
  for (const [index, file] of files.entries()) {
    const say = (className, text) => Object.assign(lines[index], { className, textContent: `[${kb}] ${text}` });
    try {
      say("", (await (await upload("/page/knowledge/upload", file, { kb })).json()).said);
    } catch (error) {
      say("bad", explain(error).includes(file.name) ? explain(error) : `${file.name}: ${explain(error)}`);
    }
    await fill("documents", request("GET", "/page/knowledge")).catch(() => {}); // the line above has the news
  }
});

onFiles("add-tasks", ([file], button) => file && attempt(() => fill("task-files", upload("/page/evaluate/upload", file)), button));

byId("own-work").onchange = ({ target }) => {
  if (target.id !== "hand-in" || !target.files.length) return;
  const [file, what] = [target.files[0], byId("work-name").value.trim()];
  target.value = "";
  attempt(async () => {
    if (!what) throw new Error(target.dataset.needsAName);
    await upload(`/class/hand-ins/${encodeURIComponent(what)}`, file);
    await fill("own-work", request("GET", "/page/hand-ins"));
  }, target.parentElement);
};

export function showPrompts() {
  const agents = new FormData(byId("design")).getAll("agents").join();
  return fill("prompts", request("GET", "/page/evaluate/prompts", { query: { agents } }));
}

byId("design").querySelector(".picker").oninput = () => attempt(showPrompts);

// Chat, the terminal or another tab may change the memories. An edit that is being typed is not disturbed.
async function followMemories() {
  const shown = () => byId("memories").firstElementChild?.dataset.revision;
  if (document.hidden || here().view !== "memory" || document.activeElement.matches("#memories textarea")) return;
  if ((await (await request("GET", "/page/memories/revision")).json()) === shown()) return;
  await fill("memories", request("GET", "/page/memories", { query: here().query }));
}

async function followEmbedding() {
  if (here().view === "knowledge" && byId("embedding")?.textContent.trim()) await fill("embedding", request("GET", "/page/knowledge/embedding"));
}

(async () => {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY));
    await Promise.all([followMemories(), followEmbedding()]).catch(() => {}); // the next look may work
  }
})();
