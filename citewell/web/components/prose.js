// An answer's or a report's Markdown, with its citations. A picture or a tag stays the text that it is, and so does a
// link whose address no cited document gives: opening it could carry the answer's words to a stranger.
import { useMemo, useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { addressesIn, codeOf, parse } from "../lib/markdown.js";
import { Marker } from "./citations.js";
import { ScrollArea } from "./page.js";

/** The quote of any other kind can hold words that the model chose, such as a query's constants. */
const WRITTEN_BY_PEOPLE = ["passage", "lesson"];

/**
 * `unverified` has a `reason` for each `[?]` in turn. A text that is `quoted` is a document's own.
 * @param {{text: string, citations: Api.Citation[], keyOf: (citation: Api.Citation) => string,
 *   unverified?: {reason: string}[], quoted?: boolean}} props
 */
export function Prose({ text, citations, keyOf, unverified = [], quoted = false }) {
  const tree = useMemo(() => parse(text, quoted), [text, quoted]);
  /** @param {string} address */
  const isGiven = (address) =>
    citations.some(({ kind, quote }) => WRITTEN_BY_PEOPLE.includes(kind) && addressesIn(quote).includes(address));

  /** @type {(node: import("../lib/markdown.js").TreeNode) => Children} */
  function draw(node) {
    const inner = node.nodes.map(draw);
    switch (node.type) {
      case "text":
        return node.content;
      case "inline":
        return inner;
      case "softbreak":
      case "hardbreak":
        return html`<br />`;
      case "citation": {
        const citation = citations.find((each) => each.id === node.content);
        return citation ? html`<${Marker} citation=${citation} cite=${keyOf(citation)} />` : ` [${node.content}]`;
      }
      case "doubt":
        return html`<${UnverifiedMark} reason=${unverified[Number(node.content)]?.reason} />`;
      case "code_inline":
        return html`<code>${codeOf(node)}</code>`;
      case "fence":
        return html`<pre><code>${codeOf(node)}</code></pre>`;
      case "image":
        return [inner, ` (${node.attrGet("src")})`];
      case "link_open": {
        const address = String(node.attrGet("href"));
        if (isGiven(address))
          return html`<a href=${address} title=${address} target="_blank" rel="noreferrer">${inner}</a>`;
        return node.info === "auto" ? inner : [inner, ` (${address})`];
      }
      case "heading_open":
        return html`<${node.tag <= "h2" ? "h3" : "h4"}>${inner}<//>`;
      case "ordered_list_open":
        return html`<ol start=${node.attrGet("start") ?? 1}>
          ${inner}
        </ol>`;
      case "list_item_open": {
        // A document's own numbers and signs are facts, as in "+ 5% at night".
        const sign = quoted && "+*".includes(node.markup) && { listStyleType: `"${node.markup} "` };
        return html`<li value=${(quoted && node.info) || undefined} style=${sign || undefined}>${inner}</li>`;
      }
      case "table_open":
        return html`<${ScrollArea} label=${t("Table")}
          ><table>
            ${inner}
          </table><//
        >`;
      case "th_open":
      case "td_open":
        return html`<${node.tag} class=${String(node.attrGet("style")).endsWith("right") ? "number" : undefined}
          >${inner}<//
        >`;
      default:
        return node.hidden ? inner : html`<${node.tag}>${inner}<//>`;
    }
  }
  return html`<div class="prose">${tree.map(draw)}</div>`;
}

/** @param {{reason?: string}} props */
function UnverifiedMark({ reason = t("The sources neither confirm nor contradict it.") }) {
  const [isOpen, setOpen] = useState(false);
  const said = t("Not verified: {reason}", { reason });
  return html`<button
      type="button"
      class="marker doubt"
      aria-label=${t("Not verified")}
      aria-expanded=${isOpen}
      title=${said}
      onClick=${() => setOpen(!isOpen)}
    >
      ?</button
    >${isOpen && html`<span class="reason" role="note">${said}</span>`}`;
}

/**
 * What `Prose` drew, to be pasted into a mail or a sheet, with the `lines` after it.
 * @param {Element} prose
 * @param {string[]} lines
 */
export function markupOf(prose, lines) {
  const copy = /** @type {Element} */ (prose.cloneNode(true));
  copy.querySelectorAll(".reason").forEach((each) => each.remove());
  copy.querySelectorAll(".marker").forEach((each) => each.replaceWith(` [${each.textContent}]`));
  copy.append(...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line })));
  return copy.outerHTML;
}
