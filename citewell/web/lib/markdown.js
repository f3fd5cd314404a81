// Reads an answer's Markdown into a tree of markdown-it's tokens. No markup is ever made from it.
import MarkdownIt from "markdown-it";

/** @import { StateInline, Token } from "markdown-it" */
/** @typedef {Token & {nodes: TreeNode[]}} TreeNode */

const MARK = /\[(?:(\d+)|\?(\d+))\]/y;
const KEY = /(?<![\w*])\*\*(?! )([^*\n]+)\*\*(?![\w*])/y;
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
 * The sentence or cell that answers. Any other stars are the document's own, as in "2**3".
 * @param {StateInline} state
 * @param {boolean} silent
 */
function key(state, silent) {
  KEY.lastIndex = state.pos;
  const [whole, words] = KEY.exec(state.src) ?? [];
  if (!whole) return false;
  if (!silent) {
    state.push("strong_open", "strong", 1);
    state.push("text", "", 0).content = words;
    state.push("strong_close", "strong", -1);
  }
  state.pos += whole.length;
  return true;
}

// With definitions, "[1]: see" would turn every [1] into a link. A model's indent or dashes are seldom meant as more.
const written = new MarkdownIt({ linkify: true }).disable(["reference", "code", "lheading"]);
const quoted = new MarkdownIt("zero").enable(["list", "table", "newline"]);
for (const parser of [written, quoted]) parser.inline.ruler.before("link", "mark", mark);
quoted.inline.ruler.before("link", "key", key);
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
 * Each node is a token with its `nodes`. A document's own text has only lists, tables and its key, and a paragraph a line.
 * @param {string} text
 * @param {boolean} isQuoted
 */
export function parse(text, isQuoted) {
  let place = 0;
  const numbered = text.replaceAll("[?]", () => `[?${place++}]`);
  return treeOf(isQuoted ? quoted.parse(apart(numbered), {}) : written.parse(numbered, {}));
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
