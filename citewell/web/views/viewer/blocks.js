// What the parser read, with the cited blocks, sentences or rows marked. It is how a format without pages is shown.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { placeOf } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { reveal } from "../../lib/scroll.js";
import { ScrollArea } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";

const KINDS = { figure: t("Figure"), footnote: t("Footnote") };

export function Blocks({ source, quote = "", page }) {
  const [cursor, setCursor] = useState(null);
  const query = page ? { page } : { locator: source.locator, cursor };
  const load = useLoad(() => get(`documents/${source.document_id}/versions/${source.version}/view`, query), [query]);
  /** @type {Ref<HTMLElement>} */
  const pane = useRef(null);
  useLayoutEffect(() => {
    if (!pane.current) return;
    const marks = [...pane.current.querySelectorAll("mark, tr.cited, .block.cited")];
    if (marks.length)
      reveal(
        pane.current,
        marks.map((mark) => mark.getBoundingClientRect()),
      );
    else pane.current.scrollTo(0, 0);
  }, [load.data]);

  const turn = (to, label) =>
    !page &&
    to &&
    html`<button type="button" class="more" onClick=${() => (setCursor(to), pane.current?.focus())}>${label}</button>`;
  const stretch = ({ blocks, previous_cursor, next_cursor }) => {
    if (!blocks.length) return html`<${Empty} icon="nothing" title=${t("No text was read here")} />`;
    const candidates = blocks.filter((each) => each.cited || page);
    const found = new Map(candidates.map((each) => [each, quoted(each, quote)]));
    // A slide, or a page, is one place for many blocks. The quote says which of them is meant.
    const byQuote = [...found.values()].some((spans) => spans.length);
    const marked = (each) => ({
      spans: found.get(each) ?? [],
      whole: each.cited && !byQuote,
      rows: byQuote && !found.get(each)?.length ? [] : each.cited_lines,
    });
    return html`<div class="paper">
      ${turn(previous_cursor, t("Show the part before"))}
      ${blocks.map((each) => html`<${Block} key=${each.position} block=${each.block} ...${marked(each)} />`)}
      ${turn(next_cursor, t("Show the next part"))}
    </div>`;
  };
  return html`<div class="desk" ref=${pane} tabindex="0" role="group" aria-label=${t("What the parser read")}>
    <${Loaded} load=${load}>${stretch}<//>
  </div>`;
}

/** Where the quote's lines stand in a block, as `[start, end]`. A quote may run over several blocks. */
function quoted({ block: { text } }, quote) {
  if (!quote || !text) return [];
  if (quote.includes(text) && text.length > 20) return [[0, text.length]];
  const spans = [];
  for (const piece of text.includes(quote) ? [quote] : quote.split(/\n+|(?<=[.!?])\s+/).filter(Boolean)) {
    const start = text.indexOf(piece, spans.at(-1)?.[1] ?? 0);
    if (start >= 0) spans.push([start, start + piece.length]);
  }
  return spans;
}

function Block({ block, spans, whole, rows }) {
  const { kind, text, cells, caption, locator } = block;
  const pieces = spans.flatMap(([start, end], at) => [
    text.slice(spans[at - 1]?.[1] ?? 0, start),
    html`<mark>${text.slice(start, end)}</mark>`,
  ]);
  const words = [...pieces, text.slice(spans.at(-1)?.[1] ?? 0)];
  const markedRows = rows.length ? rows : rowsUnder(text, spans);
  return html`<div
    data-kind=${kind}
    class="block ${whole && !(cells.length && rows.length) ? "cited" : ""}"
    title=${locator && placeOf({ locator })}
  >
    ${KINDS[kind] && html`<small>${KINDS[kind]}${block.model_written && ` · ${t("described by a model")}`}</small>`}
    ${
      cells.length
        ? html`${caption && html`<small>${caption}</small>`}<${Table} block=${block} marked=${markedRows} />`
        : html`<${{ heading: "h3", code: "pre" }[kind] ?? "p"}>${words}<//>`
    }
  </div>`;
}

/** A table's text has a line for each row. */
function rowsUnder(text, spans) {
  const rowAt = (offset) => text.slice(0, offset).split("\n").length - 1;
  return spans.flatMap(([start, end]) =>
    Array.from({ length: rowAt(end) - rowAt(start) + 1 }, (_, at) => rowAt(start) + at),
  );
}

function Table({ block: { cells, lines, header_rows, locator }, marked }) {
  const rows = [];
  for (const cell of cells) (rows[cell.row] ??= []).push(cell);
  const numbered = /!|^rows? /.test(locator ?? "");
  const row = (inRow = [], at) =>
    html`<tr class=${marked.includes(at) ? "cited" : undefined}>
      ${numbered && html`<td class="gutter">${lines[at]?.locator?.match(/\d+$/)?.[0]}</td>`}
      ${inRow.sort((a, b) => a.col - b.col).map((cell) => html`<${at < header_rows && cell.text ? "th" : "td"} rowspan=${cell.row_span} colspan=${cell.col_span}>${cell.text}<//>`)}
    </tr>`;
  return html`
    ${locator?.includes("!") && html`<small>${locator}</small>`}
    <${ScrollArea} label=${t("table")}
      ><table class="grid">
        <tbody>
          ${Array.from(rows, row)}
        </tbody>
      </table><//
    >
  `;
}
