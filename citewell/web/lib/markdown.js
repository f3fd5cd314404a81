// Reads an answer's Markdown into a tree of markdown-it's tokens. No markup is ever made from it.
import MarkdownIt from "markdown-it";

/** @import { StateInline, Token } from "markdown-it" */
/** @typedef {Token & {nodes: TreeNode[]}} TreeNode */

const MARK = /\[(?:(\d+)|\?(\d+))\]/y;
/** The sentence or cell that answers. Any other stars are the document's own, as in "2**3". */
const KEY = /(?<![\w*])\*\*(?! )([^*\n]+)\*\*(?![\w*])/y;
const STRUCK = /~~(?![~\s]).*?(?<![~\s])~~/sy;
/** A power or a footnote's mark, and not a command's `HEAD^2` or a version's `^1.2`. */
const RAISED = /(?<=[\p{L}\d.,;%)”’])(?<![A-Z]{2})\^(-?\d+(?:,\d+)*)(?!\.?\d)/gu;
/** @type {Dict<string>} */
const SUPERSCRIPTS = Object.fromEntries([..."0123456789-"].map((sign, at) => [sign, "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"[at]]));
const UNSPACED = /[\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;

/**
 * `[1]` cites. `[?]` follows an unverified sentence, and has been given its place among those marks.
 * @param {StateInline} state
 * @param {boolean} silent
 */
function mark(state, silent) {
  MARK.lastIndex = state.pos;
  const [whole, id, place] = MARK.exec(state.src) ?? [];
  if (!whole) return false;
  if (!silent) {
    state.pending = state.pending.trimEnd();
    state.push(id ? "citation" : "doubt", "", 0).content = id ?? place;
  }
  state.pos += whole.length;
  return true;
}

/**
 * The rule for words between marks of two characters each.
 * @param {RegExp} pattern
 * @param {string} tag
 * @returns {(state: StateInline, silent: boolean) => boolean}
 */
const enclosed = (pattern, tag) => (state, silent) => {
  pattern.lastIndex = state.pos;
  const limit = state.posMax;
  if (!pattern.test(state.src) || pattern.lastIndex > limit) return false;
  const end = pattern.lastIndex;
  if (!silent) {
    state.push(`${tag}_open`, tag, 1);
    [state.pos, state.posMax] = [state.pos + 2, end - 2];
    state.md.inline.tokenize(state);
    state.posMax = limit;
    state.push(`${tag}_close`, tag, -1);
  }
  state.pos = end;
  return true;
};

/**
 * A document's `10^5` as 10⁵.
 * @param {string} text
 */
const withSuperscripts = (text) =>
  text.replace(RAISED, (_, raised) => raised.replace(/[\d-]/g, (/** @type {string} */ sign) => SUPERSCRIPTS[sign]));

// With definitions, "[1]: see" would turn every [1] into a link. A model's indent or dashes are seldom meant as more.
const written = new MarkdownIt({ linkify: true }).disable(["reference", "code", "lheading"]);
const quoted = new MarkdownIt("zero").enable(["list", "table", "newline"]);
for (const parser of [written, quoted]) parser.inline.ruler.before("link", "mark", mark);
quoted.inline.ruler.before("link", "key", enclosed(KEY, "strong"));
quoted.inline.ruler.before("link", "struck", enclosed(STRUCK, "s"));
written.linkify.set({ fuzzyLink: false });

// CommonMark wants a space after the stars of "**50%**입니다", where Korean has none.
written.inline.State = class extends written.inline.State {
  /** @param {number} start @param {boolean} isStar */
  scanDelims(start, isStar) {
    const run = super.scanDelims(start, isStar);
    const [before, after] = [this.src[start - 1] ?? " ", this.src[start + run.length] ?? " "];
    run.can_open ||= isStar && UNSPACED.test(before) && after.trim() !== "";
    run.can_close ||= isStar && UNSPACED.test(after) && before.trim() !== "";
    return run;
  }
};

/**
 * Each node is a token with its `nodes`. A document's own text has only lists, tables, its key and struck-out words,
 * and a paragraph a line.
 * @param {string} text
 * @param {boolean} isQuoted
 */
export function parse(text, isQuoted) {
  let place = 0;
  const numbered = text.replaceAll("[?]", () => `[?${place++}]`);
  return treeOf(isQuoted ? quoted.parse(apart(withSuperscripts(numbered)), {}) : written.parse(numbered, {}));
}

/**
 * Puts an empty line after each line, except within a list or a table.
 * @param {string} text
 */
function apart(text) {
  const lines = text.split("\n");
  const kinds = lines.map((line) => (line.startsWith("|") ? "row" : /^(\s|- |\d+\. )/.test(line) && "item"));
  return lines.map((line, at) => (kinds[at] && kinds[at] === kinds[at + 1] ? line : `${line}\n`)).join("\n");
}

/**
 * @param {Token[]} tokens
 * @returns {TreeNode[]}
 */
function treeOf(tokens) {
  /** @type {{nodes: TreeNode[]}[]} */
  const open = [{ nodes: [] }];
  for (const token of tokens) {
    if (token.nesting < 0) open.pop();
    else {
      const node = Object.assign(token, { nodes: treeOf(token.children ?? []) });
      open.at(-1)?.nodes.push(node);
      if (token.nesting > 0) open.push(node);
    }
  }
  return open[0].nodes;
}

/**
 * Code as it was written.
 * @param {Token} token
 */
export const codeOf = ({ content }) => content.replace(/\[\?\d+\]/g, "[?]").replace(/\n$/, "");

/**
 * The whole web and mail addresses in a text, spelt as a link's are.
 * @param {string} text
 */
export const addressesIn = (text) =>
  (written.linkify.match(text) ?? [])
    .map(({ url }) => written.normalizeLink(url))
    .filter((url) => /^(https?|mailto):/i.test(url));
