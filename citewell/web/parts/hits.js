// Passages that a search found, each of which opens its place in the document.
import { placeOf } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { CiteLink } from "./citations.js";
import { Snippet } from "./snippet.js";

/** Those that are `numbered` open beside the page, by their place in the list. */
export const Hits = ({ hits, numbered }) =>
  html`<ol class="hits">
    ${hits.map((hit, at) => html`<${Hit} hit=${hit} cite=${numbered ? String(at + 1) : undefined} />`)}
  </ol>`;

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
