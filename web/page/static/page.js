// The views, the choices in the header, and the controls that the server's fragments describe.

import { mayLeave, openConversation } from "./chat.js";
import "./compare.js";
import { attempt, download, eachFile, element, fill, follow, showFile, showProblem } from "./fragments.js";
import { byId, request, sessionPath, upload } from "./server.js";

const VIEWS = ["chat", "compare", "runs", "knowledge", "memory"];
let view = "chat";

async function showView() {
  view = VIEWS.find((name) => location.hash === `#${name}`) ?? view;
  for (const name of VIEWS) {
    byId(`${name}-view`).hidden = name !== view;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
  const list = byId(`${view}-view`).querySelector("[data-from]");
  list?.replaceChildren();
  if (list) await fill(list.id, request("GET", list.dataset.from));
}

async function suggestNames() {
  for (const [id, names] of Object.entries(await (await request("GET", "/page/names")).json())) {
    byId(id).replaceChildren(...[...new Set(["default", ...names])].map((value) => element("option", { value })));
  }
}

function openSession() {
  byId("sidebar").replaceChildren(); // its controls belong to the session before
  return Promise.all([showView(), openConversation()]);
}

function openPassage(citation) {
  const passage = citation.closest(".reply").querySelector(`.passage[data-number="${citation.dataset.cites}"]`);
  passage.open = true;
  passage.scrollIntoView({ block: "nearest" });
}

function actionOf(button) {
  const { get, post, file, open, cites, session, download: path } = button.dataset;
  if (get || post) return () => follow(button);
  if (path) return () => download(path);
  if (file) return () => showFile(file);
  if (open) return () => mayLeave() && openConversation(open);
  if (cites) return () => openPassage(button);
  if (session) return () => request("DELETE", sessionPath(session)).then(openSession);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const action = button && actionOf(button);
  if (action && (!button.dataset.confirm || confirm(button.dataset.confirm))) attempt(action, button);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.into) return;
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  if ((await attempt(() => follow(form, fields), form.querySelector("button"))) && form.dataset.post) form.reset();
});

byId("add-documents").onchange = ({ target }) => {
  const files = [...target.files];
  target.value = "";
  attempt(() => eachFile(files, (file) => fill("documents", upload("/page/knowledge/upload", file))), target.parentElement);
};

for (const [id, reload] of [["session", openSession], ["kb", showView]]) {
  const field = byId(id);
  field.value = localStorage[id] ?? "";
  field.placeholder = "default";
  field.onfocus = () => suggestNames().catch(() => {}); // typing a name still works
  field.onchange = async () => {
    if (await attempt(reload)) localStorage[id] = field.value;
  };
}

byId("language").onchange = ({ target }) => {
  document.cookie = `playground-language=${target.value}; max-age=31536000; samesite=strict`;
  location.reload();
};
byId("problem").onclick = () => showProblem("");
byId("sheet").onclick = ({ target }) => {
  if (target === byId("sheet")) target.close(); // a click on the backdrop
};
onhashchange = () => attempt(showView);
attempt(openSession);
