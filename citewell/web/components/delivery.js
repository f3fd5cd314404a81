// What sending a report sends, and to whom.
import { readerName } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { Icon } from "./icon.js";
import { Facts } from "./page.js";
import { Notice } from "./states.js";

/** @param {{href: string, name: string}} props */
export const FileLink = ({ href, name }) =>
  html`<a class="button" href=${href} download><${Icon} name="download" />${name}</a>`;

/**
 * `file` is the address of the very file.
 * @param {{delivery: Api.Get<"reports/ID/delivery">, file: string}} props
 */
export function Delivery({ delivery: { recipient, audience, subject, text, filename, contents, sent_before }, file }) {
  const facts = [
    [t("Recipient"), recipient],
    [t("Read by"), readerName(audience)],
    [t("Subject line"), subject],
    [t("Attachment"), html`<${FileLink} href=${file} name=${filename} />`],
  ];
  /** @type {(label: string, words: string) => Children} */
  const block = (label, words) =>
    words.trim() &&
    html`<div class="field">
      <strong>${label}</strong>
      <pre class="preview" tabindex="0" role="group" aria-label=${label}>${words}</pre>
    </div>`;
  return html`<div class="stack delivery">
    ${sent_before && html`<${Notice} tone="warn">${t("It has been sent there before.")}<//>`}
    <${Facts} facts=${facts} />
    ${block(t("The message"), text)} ${block(t("What the file holds"), contents)}
  </div>`;
}
