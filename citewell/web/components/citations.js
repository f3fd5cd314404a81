// Links that open the evidence viewer. The address's `cite` says which citation it shows.
import { placeOf } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { preloadPage } from "../lib/page-images.js";
import { changed, useLocation } from "../lib/router.js";
import { isDocument, versionUrl } from "./source-link.js";
import { Badge } from "./states.js";

/** @type {Dict<string>} */
const KINDS = { query: t("SQL query"), calculation: t("Calculation"), tool: t("Tool result"), lesson: t("Lesson") };
const UNTITLED = ["calculation", "lesson"];

/** @param {string | null} cite */
export const citeUrl = (cite) => changed({ cite, page: null, view: null });

/** @param {Api.Citation} citation */
export const titleOf = ({ kind, source }) => (UNTITLED.includes(kind) ? KINDS[kind] : source.title);
/** @param {Api.Citation} citation */
export const whereOf = ({ kind, source }) => (UNTITLED.includes(kind) ? "" : (KINDS[kind] ?? placeOf(source)));
/** @param {Api.Citation} citation */
export const nameOf = (citation) => [titleOf(citation), whereOf(citation)].filter(Boolean).join(", ");

/**
 * Without `cite`, it opens the viewer by itself.
 * @param {Attributes & {citation?: {source: Api.Source}, cite?: string, children: Children}} props
 */
export function CiteLink({ citation, cite, children, ...rest }) {
  const current = useLocation().query.get("cite") === cite;
  const href = cite ? citeUrl(cite) : citation && isDocument(citation.source) ? versionUrl(citation.source) : undefined;
  const preload = () => citation && preloadPage(citation.source);
  return html`<a
    href=${href}
    aria-current=${current ? "true" : undefined}
    onPointerEnter=${preload}
    onFocus=${preload}
    ...${rest}
    >${children}</a
  >`;
}

/** @param {{citation: Api.Citation, cite: string}} props */
export function Marker({ citation, cite }) {
  const label = t("Source {id}: {name}", { id: citation.id, name: nameOf(citation) });
  return html`<${CiteLink} class="marker" citation=${citation} cite=${cite} aria-label=${label} title=${label}
    >${citation.id}<//
  >`;
}

/** @param {{citations: Api.Citation[], keyOf: (citation: Api.Citation) => string}} props */
export const Sources = ({ citations, keyOf }) =>
  citations.length > 0 &&
  html`<ul class="sources" aria-label=${t("Sources")}>
    ${citations.map(
      (citation) =>
        html`<li key=${citation.id}>
          <${CiteLink} citation=${citation} cite=${keyOf(citation)}>
            <span class="marker">${citation.id}</span>
            <span class="name">${titleOf(citation)}</span>
            <span class="quiet">${whereOf(citation)}</span>
          <//>
        </li>`,
    )}
  </ul>`;

/**
 * The sides of a conflict, next to each other.
 * @param {{citations: Api.Citation[], winner: string | null, keyOf?: (citation: Api.Citation) => string}} props
 */
export const ConflictSides = ({ citations, winner, keyOf }) =>
  html`<div class="sides">
    ${citations.map(
      (citation) =>
        html`<${CiteLink}
          key=${citation.id}
          class="side ${winner && citation.id !== winner ? "lost" : ""}"
          citation=${citation}
          cite=${keyOf?.(citation)}
        >
          <span class="row">
            <strong>${titleOf(citation)}</strong>
            ${winner && (citation.id === winner ? html`<${Badge} tone="good">${t("Applies")}<//>` : html`<${Badge}>${t("Overruled")}<//>`)}
          </span>
          <q>${citation.quote}</q>
          <small>${[citation.source.key, whereOf(citation)].filter(Boolean).join(" · ")}</small>
        <//>`,
    )}
  </div>`;
