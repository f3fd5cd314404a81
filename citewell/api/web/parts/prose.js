// An answer's or a report's text. The server has reduced a model's Markdown to paragraphs, lists and `[id]` markers,
// so those are all that is drawn. A link, a picture or a tag stays the text that it is.
import { html } from "../lib/html.js";
import { Marker } from "./citations.js";

const ITEM = /^(?:- |(\d{1,3})\. )(.*)/s;

export function Prose({ text, citations, keyOf }) {
  const inline = (line) =>
    line.split(/ ?(\[\d+\])/).map((piece, at) => {
      const citation = at % 2 && citations.find((each) => `[${each.id}]` === piece);
      if (citation) return html`<${Marker} citation=${citation} cite=${keyOf(citation)} />`;
      return at % 2 ? ` ${piece}` : piece;
    });
  return html`<div class="prose">
    ${blocksOf(text).map(({ tag, lines }) =>
      tag === "p"
        ? html`<p>${inline(lines[0].text)}</p>`
        : html`<${tag}>${lines.map((line) => html`<li value=${line.number}>${inline(line.text)}</li>`)}<//>`,
    )}
  </div>`;
}

function blocksOf(text) {
  const blocks = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, number, item] = ITEM.exec(line) ?? [];
    const tag = item === undefined ? "p" : number ? "ol" : "ul";
    if (tag === "p" || blocks.at(-1)?.tag !== tag) blocks.push({ tag, lines: [] });
    blocks.at(-1).lines.push({ number, text: item ?? line });
  }
  return blocks;
}
