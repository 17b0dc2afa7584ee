// The list of problems, and each one's statement and limits.

import { get } from "./api.js";
import { html, update } from "./dom.js";
import * as parts from "./parts.js";
import { statement } from "./statement.js";

/**
 * @typedef {object} Problem
 * @property {string} id
 * @property {string} title
 * @property {boolean} [broken] Then it has nothing more but, for staff, the error.
 * @property {string} [error]
 * @property {{time_ms?: number, memory_kib: number, output_kib: number}} [limits]
 * @property {number} [tests]
 * @property {number} [max_score]
 * @property {boolean} [interactive]
 * @property {string[]} [languages]
 * @property {import("./statement.js").Statement} [statement]
 */

/** @type {(problem: Problem) => string | undefined} */
function timeLimit({ limits }) {
  return limits && (limits.time_ms ? parts.duration(limits.time_ms) : "Set when graded");
}

/** @type {(problem: Problem) => HTMLElement} */
function row(problem) {
  const { id, title, limits, tests, broken } = problem;
  return html(
    "tr",
    { "data-key": id },
    html("td", { class: "muted" }, id),
    html(
      "th",
      { scope: "row", class: "title" },
      html("a", { href: `#/problems/${encodeURIComponent(id)}` }, title),
      broken && html("small", {}, "unavailable"),
    ),
    html("td", { class: "number" }, timeLimit(problem)),
    html("td", { class: "number" }, limits && parts.size(limits.memory_kib)),
    html("td", { class: "number wide-only" }, tests),
  );
}

/** @type {() => parts.View} */
export function problemsView() {
  const element = html("div");
  /** @type {[string, string?][]} */
  const columns = [
    ["ID"],
    ["Title"],
    ["Time", "number"],
    ["Memory", "number"],
    ["Tests", "number wide-only"],
  ];

  async function refresh() {
    /** @type {Problem[]} */
    const problems = (await get("problems")).data.problems;
    const content = problems.length
      ? parts.table("Problems", columns, problems.map(row))
      : parts.empty("No problems yet", "Make one with judgectl new.");
    update(element, html("div", {}, html("h1", {}, "Problems"), content));
  }

  return { title: "Problems", element, refresh };
}

/** @type {(problem: Problem) => import("./dom.js").Child[]} */
function description(problem) {
  const { id, limits, tests, max_score, interactive, languages } = problem;
  if (!limits) return [parts.empty("Unavailable", problem.error ?? "Its files need correcting.")];
  const facts = parts.facts([
    ["Time per test", timeLimit(problem)],
    ["Memory", parts.size(limits.memory_kib)],
    ["Output", parts.size(limits.output_kib)],
    ["Tests", tests],
    ["Points", max_score],
    ["Kind", interactive && "Interactive"],
    ["Languages", languages?.join(", ")],
  ]);
  return [
    html("div", { class: "card limits" }, facts),
    problem.statement
      ? statement(problem.statement, `api/problems/${encodeURIComponent(id)}/files/`)
      : parts.empty("No statement", "This problem comes without one."),
  ];
}

/** @type {(encodedId: string) => parts.View} */
export function problemView(encodedId) {
  const element = html("div", { class: "reading" });
  /** @type {Problem | undefined} */
  let shown;

  async function refresh() {
    /** @type {Problem} */
    const problem = (await get(`problems/${encodedId}`)).data;
    if (problem === shown) return;
    shown = problem;
    const { id, title } = problem;
    const toolbar = html(
      "div",
      { class: "toolbar" },
      html("h1", {}, title, title !== id && html("small", {}, id)),
      html("a", { class: "button", href: parts.address("#/", { problem: id }) }, "Submissions"),
    );
    update(element, html("div", {}, toolbar, description(problem)));
  }

  return { title: `Problem ${encodedId}`, element, refresh };
}
