// Chooses the page for the address, and keeps it up to date while the tab is visible.

import { ApiError, forgetAnswers, get, isStaff, signIn, signOut } from "./api.js";
import { html } from "./dom.js";
import { listView } from "./list.js";
import { empty, sentence } from "./parts.js";
import { problemsView, problemView } from "./problems.js";
import { standingsView } from "./standings.js";
import { submissionView } from "./submission.js";

/** @typedef {import("./parts.js").View} View */

const REFRESH_MS = 2000;

/** @type {[RegExp, string, (name: string, query: URLSearchParams) => View][]} */
const ROUTES = [
  [/^\/?$/, "submissions", (_, query) => listView(query)],
  [/^\/submissions\/(\d+)$/, "submissions", submissionView],
  [/^\/standings$/, "standings", (_, query) => standingsView(query)],
  [/^\/problems$/, "problems", problemsView],
  [/^\/problems\/([^/]+)$/, "problems", problemView],
];

/** @type {Record<string, string>} */
const STATES = { running: "Live", paused: "Paused", stopped: "Judge stopped", offline: "Offline" };

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const main = byId("main");
const dialog = /** @type {HTMLDialogElement} */ (byId("sign-in"));
const tokenField = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {View} */
let view;
let timer = 0;
/** Counts refreshes, so that one which was overtaken can tell. */
let round = 0;

/** @type {(title: string, hint: string) => HTMLElement} */
const notice = (title, hint) =>
  html("div", {}, html("h1", { class: "unseen" }, title), empty(title, hint));

/** @type {(state: string) => void} */
function showState(state) {
  const element = byId("state");
  element.className = `state ${state}`;
  if (element.textContent !== STATES[state]) element.textContent = STATES[state];
}

/**
 * Puts an element on the page. A control that the old one also had keeps the focus.
 * @param {HTMLElement} element
 */
function present(element) {
  if (main.firstChild === element) return;
  const focused = main.contains(document.activeElement) && document.activeElement?.id;
  main.replaceChildren(element);
  if (focused) document.getElementById(focused)?.focus();
}

/** @type {(error: unknown) => void} */
function showFailure(error) {
  if (!(error instanceof ApiError) || error.status > 500) {
    // What is on the page stays: it was true a moment ago.
    if (!(error instanceof ApiError)) console.warn(error);
    showState("offline");
    if (main.firstChild !== view.element) present(notice("No connection", "Trying again."));
  } else if (error.status === 401 && isStaff()) {
    leaveStaffView();
  } else {
    present(
      notice(error.status === 404 ? "Not found" : "Cannot show this", sentence(error.message)),
    );
  }
}

async function refresh() {
  clearTimeout(timer);
  const [mine, current] = [++round, view];
  try {
    const status = (await get("status")).data;
    showState(status.state);
    await current.refresh(status);
    if (mine === round) present(current.element);
  } catch (error) {
    if (mine === round) showFailure(error);
  }
  if (mine === round && !document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

/** @returns {[string, View]} The section and the view that the address names. */
function route() {
  const [path, search = ""] = location.hash.slice(1).split(/\?(.*)/);
  for (const [pattern, name, make] of ROUTES) {
    const match = path.match(pattern);
    if (match) return [name, make(match[1], new URLSearchParams(search))];
  }
  const element = notice("Not found", "There is no such page.");
  return ["", { title: "Not found", element, refresh: async () => {} }];
}

async function openPage() {
  forgetAnswers();
  const [name, chosen] = route();
  view = chosen;
  document.title = `${view.title} · judged`;
  for (const link of document.querySelectorAll("[data-section]")) {
    if (link.getAttribute("data-section") === name) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  byId("staff").textContent = isStaff() ? "Sign out" : "Staff sign-in";
  byId("staff-notice").hidden = !isStaff();
  await refresh();
}

function leaveStaffView() {
  signOut();
  // At once, and even with the server gone: the next thing on this screen may be an audience.
  main.replaceChildren();
  openPage();
}

addEventListener("hashchange", async () => {
  await openPage();
  scrollTo(0, 0);
  if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});

byId("skip").addEventListener("click", () => main.focus());
byId("staff").addEventListener("click", () => (isStaff() ? leaveStaffView() : dialog.showModal()));
byId("sign-in-cancel").addEventListener("click", () => dialog.close());

dialog.addEventListener("close", () => {
  tokenField.value = "";
  byId("sign-in-error").textContent = "";
});

dialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await signIn(tokenField.value.trim());
    dialog.close();
    openPage();
  } catch (error) {
    const cause = error instanceof ApiError ? error.message : "the server does not answer";
    byId("sign-in-error").textContent = sentence(cause);
    tokenField.select();
  }
});

openPage();
