// Deleting a source, with a word first on what was made from it.
import { get } from "../lib/api.js";
import { number } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { DialogButton, FormDialog } from "./dialog.js";
import { Facts } from "./page.js";
import { Loaded, Notice } from "./states.js";

/**
 * As `ConfirmButton`, for the document, playbook or database at `path`, or one `version` of a document.
 * @param {import("./dialog.js").ConfirmProps & {path: string, version?: number}} props
 */
export const DeleteSourceButton = ({ label, verb = label, ...rest }) =>
  html`<${DialogButton} label=${label} dialog=${DeleteSourceDialog} title=${label} verb=${verb} ...${rest} />`;

/** @param {import("./dialog.js").FormDialogProps & {path: string, version?: number}} props */
function DeleteSourceDialog({ path, version, children, ...rest }) {
  const load = useLoad(() => get(`${path}/dependents`, { version }), [path, version]);
  return html`<${FormDialog} danger ...${rest}>
    <p>${children}</p>
    <${Loaded} load=${load}>${(found) => html`<${Dependents} ...${found} />`}<//>
  <//>`;
}

/** @param {Api.Get<"documents/ID/dependents">} props */
export function Dependents({ reports, others_reports, own_titles, answers, lessons, handoffs }) {
  if (!(reports || answers || lessons || handoffs))
    return html`<p class="quiet">${t("Nothing else depends on this.")}</p>`;
  const unnamed = reports - others_reports - own_titles.length;
  const own = [...own_titles, ...(unnamed ? [`+${number(unnamed)}`] : [])];
  const facts = [
    [t("Your own reports"), own.map((title) => html`<div>${title}</div>`)],
    [t("Other people's reports"), others_reports && number(others_reports)],
    [t("Answers in chats"), answers && number(answers)],
    [t("Lessons that rest on it"), lessons && number(lessons)],
    [t("Handoffs that hold it"), handoffs && number(handoffs)],
  ];
  return html`<${Notice} tone="warn" role="status">
    <strong>${t("These were made from it, whether or not they cite it, and are erased too.")}</strong>
    <${Facts} facts=${facts} />
    ${reports > 0 && html`<p>${t("A report's owner keeps a record of it, and can make it again.")}</p>`}
  <//>`;
}
