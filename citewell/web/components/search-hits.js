// Passages that a search found, each of which opens its place in the document.
import { placeOf } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { CiteLink } from "./citations.js";

/**
 * Those that are `numbered` open beside the page, by their place in the list.
 * @param {{hits: Api.Hit[], numbered?: boolean}} props
 */
export const Hits = ({ hits, numbered }) =>
  html`<ol class="hits">
    ${hits.map((hit, at) => html`<${Hit} hit=${hit} cite=${numbered ? String(at + 1) : undefined} />`)}
  </ol>`;

/** @param {{hit: Api.Hit, cite?: string}} props */
function Hit({ hit, cite }) {
  const { title, key, version, section } = hit.source;
  return html`<li>
    <${CiteLink} class="card" citation=${hit} cite=${cite}>
      <strong>${[...new Set([title, ...section.slice(-1)])].join(" › ")}</strong>
      <small
        >${[key, t("version {number}", { number: version }), placeOf(hit.source)].filter(Boolean).join(" · ")}</small
      >
      <${Snippet} ...${hit} />
    <//>
  </li>`;
}

const LINES = 4;
const LINE_CHARS = 360;
const LEAD_CHARS = 60;

/**
 * The lines of a hit that best match the query, with the matching words marked.
 * @param {Api.Hit} props
 */
function Snippet({ text, matches, source }) {
  // The API counts characters, where a string counts UTF-16 units.
  const letters = [...text];
  /** @type {(start: number, end: number) => string} */
  const between = (start, end) => letters.slice(start, end).join("");
  let next = 0;
  const lines = text.split("\n").map((words, number) => {
    const [start, end] = [next, next + [...words].length];
    next = end + 1;
    const marks = matches.filter(([from, to]) => from >= start && to <= end);
    return { number, words, start, end, marks, fit: new Set(marks.map((mark) => between(...mark).toLowerCase())).size };
  });
  const body = lines.filter(({ words }) => words.trim() && (lines.length === 1 || !source.section.includes(words)));
  const best = body.toSorted((a, b) => b.fit - a.fit).slice(0, LINES);

  /** @param {(typeof lines)[number]} line */
  const line = ({ start, end, marks }) => {
    const lead = Math.min((marks[0]?.[0] ?? start) - LEAD_CHARS, end - LINE_CHARS);
    const first = lead > start ? Math.max(letters.lastIndexOf(" ", lead) + 1, lead - LEAD_CHARS, start) : start;
    const last = Math.min(first + LINE_CHARS + LEAD_CHARS, end);
    const inside = marks.filter(([, to]) => to <= last);
    const pieces = inside.map((mark, at) => [
      between(inside[at - 1]?.[1] ?? first, mark[0]),
      html`<mark>${between(...mark)}</mark>`,
    ]);
    return html`<p>
      ${first > start && "… "}${pieces}${between(inside.at(-1)?.[1] ?? first, last)}${last < end && "…"}
    </p>`;
  };
  return html`<div class="snippet">${body.filter((each) => best.includes(each)).map(line)}</div>`;
}
