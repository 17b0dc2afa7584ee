// Users by problems, best first.

import { get } from "./api.js";
import { html, update } from "./dom.js";
import * as parts from "./parts.js";

/**
 * @typedef {{tries: number, solved: boolean, score?: number}} Cell
 * @typedef {{rank: number, user: string, solved: number, score: number,
 *   problems: Record<string, Cell>}} Row
 * @typedef {{problems: {id: string, scored: boolean}[], users: Row[], total: number}} Standings
 */

const PAGE_SIZE = 100;

/** @type {(row: Row, problem: string) => HTMLElement} */
function cell({ user, problems }, problem) {
  if (!Object.hasOwn(problems, problem)) return html("td", { class: "cell" });
  const { tries, solved, score } = problems[problem];
  const outcome = solved ? "AC" : score ? "TLE" : "WA";
  const mark = score === undefined ? (solved ? "✓" : "✗") : parts.number(score);
  const effort = tries === 1 ? "1 try" : `${parts.number(tries)} tries`;
  const label = `${solved ? "Solved" : "Not solved"}${score ? `, ${mark} points` : ""}, ${effort}`;
  const link = html(
    "a",
    { class: outcome, href: parts.address("#/", { user, problem }), "aria-label": label },
    html("strong", {}, mark),
    html("small", {}, effort),
  );
  return html("td", { class: "cell" }, link);
}

/** @type {(standings: Standings) => HTMLElement} */
function board({ problems, users }) {
  const scored = problems.some((problem) => problem.scored);
  /** @type {[import("./dom.js").Child, string][]} */
  const columns = [
    ["Rank", "rank"],
    ["User", "user"],
    ["Solved", "total"],
  ];
  if (scored) columns.push(["Score", "total"]);
  for (const { id } of problems) columns.push([parts.problemLink(id), "cell"]);

  const rows = users.map((row) =>
    html(
      "tr",
      { "data-key": row.user },
      html("td", { class: "rank" }, row.rank),
      html("th", { class: "user", scope: "row" }, parts.userLink(row.user)),
      html("td", { class: "total" }, row.solved),
      scored && html("td", { class: "total" }, parts.number(row.score)),
      problems.map(({ id }) => cell(row, id)),
    ),
  );
  return parts.table("Standings", columns, rows, "standings");
}

/** @type {(query: URLSearchParams) => parts.View} */
export function standingsView(query) {
  const page = Math.max(1, parseInt(query.get("page") ?? "", 10) || 1);
  const element = html("div");
  /** @type {Standings | undefined} */
  let shown;

  async function refresh() {
    /** @type {Standings} */
    const standings = (await get(`standings?offset=${(page - 1) * PAGE_SIZE}&limit=${PAGE_SIZE}`))
      .data;
    if (standings === shown) return;
    shown = standings;
    const content = [
      html("h1", {}, "Standings", html("small", {}, parts.counted(standings.total, "user"))),
      standings.users.length
        ? board(standings)
        : parts.empty("Nobody here yet", "Users appear with their first verdict."),
      parts.pager([
        ["← Higher", page > 1 ? `#/standings?page=${page - 1}` : null],
        ["Lower →", page * PAGE_SIZE < standings.total ? `#/standings?page=${page + 1}` : null],
      ]),
    ];
    update(element, html("div", {}, content));
  }

  return { title: "Standings", element, refresh };
}
