// A problem's statement. The server renders Markdown; only the elements named here reach the page.

import { html } from "./dom.js";
import * as parts from "./parts.js";

/**
 * @typedef {object} Statement It has one of html, text and file.
 * @property {string} [html]
 * @property {string} [text]
 * @property {string} [file]
 * @typedef {import("./dom.js").Child} Child
 * @typedef {keyof HTMLElementTagNameMap} Tag
 */

const PLAIN = new Set(
  "p em strong del code ul li blockquote hr br table thead tbody tr h2 h3 h4 h5 h6".split(" "),
);

/** @type {Record<string, string>} */
const SYMBOLS = {
  le: "≤", leq: "≤", ge: "≥", geq: "≥", ne: "≠", neq: "≠", lt: "<", gt: ">", in: "∈", to: "→",
  times: "×", cdot: "·", pm: "±", dots: "…", ldots: "…", cdots: "⋯", infty: "∞", sum: "∑", pi: "π",
  ",": "\u202f", " ": " ", "{": "{", "}": "}", "%": "%",
}; // prettier-ignore

/** The one place where text is parsed as HTML, into a document that runs and loads nothing. */
const policy = /** @type {any} */ (window).trustedTypes?.createPolicy("statement", {
  createHTML: (/** @type {string} */ text) => text,
});

/**
 * Sets the TeX of everyday constraints, such as 1 \le n \le 10^5. The rest stays as it is written.
 * @type {(tex: string) => Child[]}
 */
function formula(tex) {
  const text = tex.replace(/\\([a-zA-Z]+|.)/g, (command, name) =>
    Object.hasOwn(SYMBOLS, name) ? SYMBOLS[name] : command,
  );
  return text.split(/([_^](?:\{[^{}]*\}|\w))/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return html(piece[0] === "^" ? "sup" : "sub", {}, piece.slice(1).replace(/[{}]/g, ""));
  });
}

/** @type {(node: Node, files: string) => Child} */
function copy(node, files) {
  if (!(node instanceof Element)) return node.textContent;
  const tag = node.localName;
  /** @type {(name: string) => string} */
  const attribute = (name) => node.getAttribute(name) ?? "";
  const children = [...node.childNodes].map((child) => copy(child, files));

  if (PLAIN.has(tag)) return html(/** @type {Tag} */ (tag), {}, children);
  if (tag === "h1") return html("h2", {}, children);
  if (tag === "pre") return html("pre", { tabindex: 0 }, children);
  if (tag === "ol") return html("ol", { start: attribute("start") || undefined }, children);
  if (tag === "th" || tag === "td") return html(tag, { class: attribute("align") }, children);
  if (tag === "x-equation") return html("var", {}, formula(node.textContent ?? ""));
  if (tag === "a" && /^(https?|mailto):/i.test(attribute("href")))
    return html("a", { href: attribute("href"), rel: "noreferrer" }, children);
  if (tag === "img" && /^[a-z]*:|^\//i.test(attribute("src"))) return attribute("alt");
  if (tag === "img") return html("img", { src: files + attribute("src"), alt: attribute("alt") });
  return html("span", {}, children);
}

/**
 * @param {Statement} content
 * @param {string} files The address of the statement's own files, with a final slash.
 * @returns {HTMLElement}
 */
export function statement(content, files) {
  if (content.file !== undefined) {
    const href = files + encodeURIComponent(content.file);
    const link = html("a", { class: "button primary", href }, "Download the statement");
    return parts.empty("The statement is a PDF", link);
  }
  if (content.html === undefined)
    return html("article", { class: "card statement verbatim" }, content.text);

  const source = policy?.createHTML(content.html) ?? content.html;
  const { body } = new DOMParser().parseFromString(source, "text/html");
  // The page already has the title.
  if (body.firstElementChild?.localName === "h1") body.firstElementChild.remove();
  const children = [...body.childNodes].map((node) => copy(node, files));
  return html("article", { class: "card statement" }, children);
}
