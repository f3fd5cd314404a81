import { placeOf } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { url } from "../lib/router.js";

/** A database's table and a tool are sources too, and have no page to open. */
export const isDocument = (source) => source.document_id.startsWith("doc_");

export const versionUrl = ({ document_id, version, page, locator }, more) =>
  url(`/documents/${document_id}/versions/${version}`, { page, at: page ? null : locator, ...more });

export function SourceLink({ source }) {
  if (!isDocument(source)) return source.key;
  const where = [t("version {number}", { number: source.version }), placeOf(source)].filter(Boolean).join(", ");
  return html`<a href=${versionUrl(source)}>${source.key}</a> <span class="quiet">${where}</span>`;
}
