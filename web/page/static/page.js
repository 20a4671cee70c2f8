// Showing what the address says, the choices in the header, and the controls that the server's HTML describes.

import { addressOf, amend, choices, go, here, parse, takeToken, VIEWS } from "./address.js";
import { forgetChat, showChat } from "./chat.js";
import { dropDraft, keepDraft, restoreDrafts, unfold } from "./drafts.js";
import { attempt, copy, download, element, fieldsOf, fill, focusOn, follow, setHtml, showFile, showProblem } from "./fragments.js";
import { saveAll } from "./learn.js";
import { stopJob } from "./live.js";
import { showChoices } from "./picker.js";
import { byId, request, sessionPath } from "./server.js";
import { showPrompts } from "./views.js";

const currentView = () => byId(`${here().view}-view`);
let draftsOf = null;

async function show() {
  const { view, query } = here();
  for (const id of Object.keys(choices)) {
    choices[id] = query[id] || choices[id];
    byId(id).value = choices[id] === "default" ? "" : choices[id];
  }
  amend(choices);
  if (draftsOf !== choices.session) {
    draftsOf = choices.session;
    for (const form of document.querySelectorAll("[data-draft]")) form.reset();
    restoreDrafts(document);
    showChoices();
  }
  const hadFocus = document.activeElement.closest("main, dialog");
  byId("sheet").close();
  for (const name of VIEWS) byId(`${name}-view`).hidden = name !== view;
  for (const link of document.querySelectorAll("#top nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  for (const part of document.querySelectorAll("[data-from]")) setHtml(part, "");
  if (hadFocus && !currentView().contains(document.activeElement)) focusOn(currentView());

  showQuery(currentView(), query);

  const ready = Promise.all([showAccount(), saveAll()]).then(() => (view === "evaluate" ? showPrompts() : view === "chat" && showChat(query)));
  // Each part is claimed now, so that what the user does while the view loads is not drawn over.
  const load = (part) => fill(part.id, ready.then(() => request("GET", part.dataset.from, { query }))).then(() => showQuery(part, query));
  await Promise.all([ready, ...[...currentView().querySelectorAll("[data-from]")].map(load)]);
  if (query.job || query.id || query.ids) currentView().lastElementChild.scrollIntoView();
  Object.assign(localStorage, choices);
}

function showQuery(root, query) {
  for (const field of root.querySelectorAll("[data-go] [name]")) field.value = query[field.name] ?? "";
}

const showAccount = () => fill("account", request("GET", "/page/account"));

async function suggestNames() {
  for (const [id, names] of Object.entries(await (await request("GET", "/page/names")).json())) {
    const values = id === "models" ? names : new Set(["default", ...names]);
    byId(id).replaceChildren(...[...values].map((value) => element("option", { value })));
  }
}

function openPassage(citation) {
  const passage = citation.closest(".reply").querySelector(`.passage[data-number="${citation.dataset.cites}"]`);
  passage.open = true;
  passage.scrollIntoView({ block: "nearest" });
}

// What data-start names begins work at the server, and may say at which address that is shown.
async function start(control, body) {
  const { address } = await (await request("POST", control.dataset.start, { body })).json();
  if ("once" in control.dataset) dropDraft(control);
  for (const box of control.querySelectorAll("[data-once]")) box.checked = false;
  if (address) go(address);
}

async function deleteSession(name) {
  await request("DELETE", sessionPath(name));
  forgetChat();
  go("#chat");
}

function undo(field) {
  field.value = field.defaultValue;
  keepDraft(field);
  field.focus();
}

function actionOf(button) {
  const { get, post, file, cites, session, stop, start: starts, download: path } = button.dataset;
  if (get || post) return () => follow(button);
  if (path) return () => saveAll().then(() => download(path));
  if (button.matches(".copy, [data-copy]")) return () => copy(button.dataset.copy ?? button.nextElementSibling.textContent, button);
  if (button.matches(".undo")) return () => undo(button.closest(".editable").querySelector("textarea"));
  if (file) return () => showFile(file);
  if (cites) return () => openPassage(button);
  if (session) return () => deleteSession(session);
  if (stop) return () => stopJob(stop);
  if (starts) return () => start(button);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && !VIEWS.includes(parse(link.hash).view)) {
    event.preventDefault(); // it points into its own fragment, and must not replace the address
    const part = link.closest("main, dialog").querySelector(link.hash);
    if (part) unfold(part), part.scrollIntoView();
  }
  const button = event.target.closest("button");
  const action = event.detail < 2 && button && actionOf(button);
  if (action && (!button.dataset.confirm || confirm(button.dataset.confirm))) attempt(action, button);
});

// The second click of a double click would land on whatever has taken the button's place.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { start: starts, go: view, into, post } = form.dataset;
  if (form.method !== "dialog") event.preventDefault();
  if (!(starts || view || into)) return;
  const [fields, button] = [fieldsOf(form, event.submitter), form.querySelector("button:not([type=button])")];
  if (view) go(addressOf(view, fields));
  else if (starts) attempt(() => start(form, fields), button);
  else attempt(() => follow(form, fields, () => post && (dropDraft(form), form.reset())), button);
});

document.addEventListener("keydown", (event) => {
  // While an input method is composing, Enter chooses characters. Safari tells that only by the key code.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  if (!event.target.matches("textarea[name=prompt]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

document.addEventListener("focusin", ({ target }) => target.list && suggestNames().catch(() => {})); // typing a name still works

for (const id of Object.keys(choices)) {
  byId(id).placeholder = "default";
  byId(id).onchange = () => {
    const { view, query } = here();
    const kept = id === "session" && view === "chat" ? choices : query; // a conversation belongs to its session
    go(addressOf(view, { ...kept, [id]: byId(id).value.trim() || "default" }));
  };
}

byId("skip").onclick = () => focusOn(currentView().querySelector("textarea[name=prompt]:not(details:not([open]) *)") ?? currentView());
byId("language").onchange = ({ target }) => {
  document.cookie = `playground-language=${target.value}; max-age=31536000; samesite=strict`;
  location.reload();
};
byId("problem").onclick = () => showProblem("");
byId("sheet").onclick = ({ target }) => {
  if (target === byId("sheet")) target.close(); // a click on the backdrop
};
byId("account").onclick = ({ target }) => {
  if (target.id !== "sign-out") return;
  sessionStorage.clear();
  localStorage.removeItem("session");
  history.replaceState(null, "", "/");
  location.reload();
};
document.addEventListener("ended", () => showAccount().catch(() => {})); // what is left of the budget
onhashchange = () => (takeToken() ? location.reload() : attempt(show));
takeToken();
attempt(show);
if (here().view === "chat" && matchMedia("(pointer: fine)").matches) byId("composer").prompt.focus();
