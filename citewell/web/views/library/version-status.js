// How far a version has been read, and what went wrong.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { forReader } from "../../lib/messages.js";
import { progressText } from "../../lib/runs.js";
import { Field } from "../../components/fields.js";
import { Badge } from "../../components/states.js";

const STATUSES = {
  processing: ["info", t("Reading")],
  searchable: ["info", t("Searchable")],
  ready: ["good", t("Ready")],
  failed: ["bad", t("Failed")],
  cancelled: ["", t("Cancelled")],
  withdrawn: ["", t("Withdrawn")],
};

export const isBuilding = (version) => ["processing", "searchable"].includes(version.status);

export function Status({ version }) {
  const [tone, name] = STATUSES[version.status] ?? ["", version.status];
  const count = version.warnings.length;
  return html`<${Badge} tone=${tone}>${name}<//>
    ${count > 0 && html`<${Badge} tone="warn">${count === 1 ? t("1 warning") : t("{count} warnings", { count })}<//>`}`;
}

export const Meter = ({ value, label }) =>
  html`<div class="meter"><progress value=${value ?? 0} aria-label=${label} /><small>${label}</small></div>`;

export function IngestProgress({ version }) {
  const { progress } = version;
  const label = progressText({ status: "running", progress }, t("Waiting its turn"));
  return (
    isBuilding(version) &&
    html`<${Meter} value=${progress?.total ? progress.done / progress.total : 0} label=${label} />`
  );
}

export const Warnings = ({ version }) =>
  version.warnings.length > 0 &&
  html`<details class="warnings">
    <summary>${t("Show the warnings")}</summary>
    <ul>
      ${version.warnings.map(({ page, message }) => html`<li>${page && `${t("page {page}", { page })}: `}${forReader(message)}</li>`)}
    </ul>
  </details>`;

/** Whether a PDF needs a password. That is never stored, so it comes with the file again. */
export const isLocked = (error, filename) => error?.code === "locked_file" && /\.pdf$/i.test(filename);

/** Whether trying again can help. It cannot where the file itself, or what was asked for, was refused. */
export const mayPassNextTime = (error) =>
  !error ||
  ["offline", "parse_timeout", "parse_memory"].includes(error.code) ||
  error.status === 429 ||
  error.status >= 500;

export const PasswordField = (props) =>
  html`<${Field} type="password" label=${t("The file's password")} autocomplete="off" ...${props} />`;
