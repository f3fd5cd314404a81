import { named } from "../lib/api.js";
import { placeOf } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { url } from "../lib/router.js";

/** @typedef {Pick<Api.Source, "document_id" | "version" | "key"> & Partial<Api.Source>} LinkedSource */

/**
 * A database's table, a tool, a playbook and a lesson are sources too, and have no pages to view.
 * @param {{document_id: string}} source
 */
export const isDocument = (source) => source.document_id.startsWith("doc_");

/**
 * @param {Pick<Api.Source, "document_id" | "version"> & Partial<Api.Source>} source
 * @param {Dict} [more]
 */
export const versionUrl = ({ document_id, version, page, locator }, more) =>
  url(`/documents/${document_id}/versions/${version}`, { page, at: page ? null : locator, ...more });

/**
 * @param {string} name
 * @param {number} [version]
 */
export const playbookUrl = (name, version) => url(`/library/playbooks/${named(name)}`, { version });
/** @param {string} id */
export const lessonUrl = (id) => `/library/lessons/${id}`;

/**
 * An item's address at its source, if a browser can follow it. The source chose it, so no other scheme becomes a link.
 * @param {Maybe<string>} address
 */
export const followable = (address) => (address && /^https?:\/\//i.test(address) ? address : null);

/** @param {{source: LinkedSource}} props */
export function SourceLink({ source }) {
  if (source.document_id.startsWith("les_")) return html`<a href=${lessonUrl(source.document_id)}>${t("Lesson")}</a>`;
  if (source.document_id.startsWith("pbk_")) {
    const name = source.key.replace(/^playbook:/, "");
    return html`<a href=${playbookUrl(name, source.version)}>${name}</a>${" "}
      <span class="quiet">${t("playbook, version {number}", { number: source.version })}</span>`;
  }
  if (!isDocument(source)) return source.key;
  const where = [t("version {number}", { number: source.version }), placeOf(source)].filter(Boolean).join(", ");
  return html`<a href=${versionUrl(source)}>${source.key}</a> <span class="quiet">${where}</span>`;
}

/** @param {LinkedSource[]} sources */
export const sourceLinks = (sources) => sources.map((source) => html`<div><${SourceLink} source=${source} /></div>`);
