// The address holds the page's state, as in #chat?conversation=3&session=work&kb=default.

export const VIEWS = ["chat", "compare", "evaluate", "runs", "fork", "learn", "knowledge", "memory", "hand-ins", "class"];

// A sign-in link has its token after the #, which no server or log sees. It does not stay in the address bar.
export function takeToken() {
  const token = location.hash.match(/^#token=([!-~]+)$/)?.[1];
  if (!token) return false;
  sessionStorage.clear(); // another person's drafts
  sessionStorage.token = token;
  history.replaceState(null, "", "#chat");
  return true;
}

// A link may leave these two out. It then keeps them as they are.
export const choices = { session: localStorage.session || "default", kb: localStorage.kb || "default" };

export function parse(hash = location.hash) {
  const [, view, query] = hash.match(/^#?([^?]*)\??(.*)$/);
  return { view, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function here() {
  const { view, query } = parse();
  return VIEWS.includes(view) ? { view, query } : { view: "chat", query: {} };
}

export const addressOf = (view, query) => `#${view}?${new URLSearchParams(query)}`.replaceAll("%2C", ",");

// Writes down what is on the screen already.
export function amend(changes) {
  history.replaceState(null, "", addressOf(here().view, { ...here().query, ...changes }));
}

export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
