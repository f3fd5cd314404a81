import { post } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConfirmButton } from "../../components/dialog.js";
import { Section } from "../../components/page.js";
import { Badge, LoadedList, ShowMore, problemText } from "../../components/states.js";
import { MakeCase } from "./cases.js";

const KINDS = {
  answer: t("Question"),
  agent: t("Agent"),
  task: t("Task"),
  handoff: t("Handoff"),
  replay: t("Replay"),
  report: t("Report"),
  preview: t("Preview"),
  ingest: t("Upload"),
  sync: t("Connectors"),
  send: t("Sending"),
};

export function Failures() {
  const operations = usePages("operations", "operations", { state: "unknown" });
  const failed = usePages("operations", "operations", { state: "failed" });
  const runs = usePages("runs", "runs", { status: "failed", everyone: true });
  const operation = ({ id, tool, detail, created_at, arguments: given }) => {
    const settle = (outcome) => () => post(`operations/${id}`, { outcome }).then(operations.reload);
    return html`<li key=${id}>
      <div class="grow">
        <strong>${tool}</strong> <code>${JSON.stringify(given)}</code>
        <small>${[moment(created_at), id, detail].filter(Boolean).join(" · ")}</small>
      </div>
      <${ConfirmButton} label=${t("It happened")} act=${settle("done")}>${t("It is recorded as done.")}<//>
      <${ConfirmButton} label=${t("It did not happen")} act=${settle("failed")}
        >${t("It is recorded as failed, and can then be asked for again.")}<//
      >
    </li>`;
  };
  const failure = ({ id, tool, detail, created_at, arguments: given }) =>
    html`<li key=${id}>
      <div class="grow">
        <strong>${tool}</strong> <code>${JSON.stringify(given)}</code>
        <p>${detail}</p>
        <small>${[moment(created_at), id].join(" · ")}</small>
      </div>
    </li>`;
  const run = ({ id, kind, title, owner, created_at, error, document_id }) =>
    html`<li key=${id}>
      <div class="grow">
        ${document_id && title ? html`<a href="/documents/${document_id}">${title}</a>` : html`<strong>${title || id}</strong>`}
        ${error && html`<p>${problemText(error)}</p>`}
        <small>${[owner, moment(created_at), id].join(" · ")}</small>
      </div>
      ${["agent", "task"].includes(kind) && html`<${MakeCase} runId=${id} />`}
      <${Badge}>${KINDS[kind] ?? kind}<//>
    </li>`;
  const listOf = (list, row, none) => html`
    <${LoadedList} load=${list} field="items" row=${row} icon="check" title=${none} />
    <${ShowMore} list=${list} />
  `;
  return html`
    <${Section}
      title=${t("Unknown outcomes")}
      lead=${t("Citewell could not tell whether these happened, and never repeats one. Find out, and record it here.")}
    >
      ${listOf(operations, operation, t("Every outcome is known"))}
    <//>
    <${Section} title=${t("Failed sends and other actions")}>${listOf(failed, failure, t("No action has failed"))}<//>
    <${Section} title=${t("Failed runs")}>${listOf(runs, run, t("No run has failed"))}<//>
  `;
}
