// A report by its own id, or by its run's while it is being written.
import { useEffect } from "preact/hooks";
import { get, remove } from "../../lib/api.js";
import { day, moment } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { detailOf } from "../../lib/messages.js";
import { go, useLocation } from "../../lib/router.js";
import { cancel, hasEnded, progressText, useRun } from "../../lib/runs.js";
import { ConfirmButton, DialogButton } from "../../components/dialog.js";
import { Icon } from "../../components/icon.js";
import { Page, Section } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";
import { WithEvidence } from "../viewer/evidence.js";
import { Downloads, FORMATS, ReportBody } from "./report-body.js";
import { SendDialog } from "./send-dialog.js";
import { Remake, Unavailable } from "./unavailable.js";

const BACK = ["/reports", t("Reports")];
const SEND_STATES = {
  done: ["good", t("Was sent")],
  failed: ["bad", t("Was not sent")],
  unknown: ["warn", t("May have arrived")],
  waiting: ["warn", t("Waiting for approval")],
  denied: ["bad", t("Denied")],
  cancelled: ["", t("Cancelled")],
};
const POLL_MS = { started: 1000, accepted: 3000, waiting: 5000 };

export const Report = ({ id }) => html`<${id.startsWith("run_") ? RunningReport : FinishedReport} id=${id} />`;

function RunningReport({ id }) {
  const run = useRun(id);
  const stop = useAction(() => cancel(id));
  useEffect(
    () => void (run.result?.report_id && go(`/reports/${run.result.report_id}`, { replace: true })),
    [run.result],
  );
  const done = run.progress?.done ?? 0;
  const ended = hasEnded(run.status);
  const mark = (at) =>
    at < done
      ? html`<${Icon} name="check" />`
      : at === done && !ended
        ? html`<span class="spinner" />`
        : html`<${Icon} name="nothing" />`;
  return html`<${Page}
    title=${run.outline?.title ?? t("New report")}
    back=${BACK}
    actions=${ended ? ["failed", "cancelled"].includes(run.status) && run.error?.status !== 404 && html`<${DeleteButton} id=${id} />` : html`<button type="button" onClick=${stop.run}>${t("Stop")}</button>`}
    narrow
  >
    ${!ended && html`<${Spinner}>${progressText(run, t("Planning"))}<//>`}
    <${ErrorNotice} error=${run.error ?? stop.error} />
    ${ended && !run.error && !run.result && html`<${Notice} tone="plain" icon="stop">${run.status === "cancelled" ? t("Stopped.") : t("This report has expired, or was deleted.")}<//>`}
    ${
      run.outline &&
      html`<ol class="list outline">
        ${run.outline.headings.map((heading, at) => html`<li>${mark(at)}<span class="grow">${heading}</span></li>`)}
      </ol>`
    }
    ${!ended && html`<small>${t("You can leave this page. The report will be under Reports.")}</small>`}
  <//>`;
}

/** The report, or the record that its owner is left of it. */
const loadReport = (id) =>
  get(`reports/${id}`).catch(async (error) => {
    const record = error.status === 404 && (await get("reports")).unavailable.find((each) => each.id === id);
    if (!record) throw error;
    return record;
  });

function FinishedReport({ id }) {
  const load = useLoad(() => loadReport(id), [id], {
    poll: (found) => "sends" in found && found.sends.map(({ state }) => POLL_MS[state]).findLast(Boolean),
  });
  const report = load.data;
  const cite = useLocation().query.get("cite");
  if (report && "reason" in report)
    return html`<${Page} title=${report.request} back=${BACK} narrow><${Unavailable} ...${report} /><//>`;
  const actions = html`<${DialogButton}
      label=${t("Send")}
      dialog=${SendDialog}
      id=${id}
      incomplete=${Boolean(report?.failed_sections)}
      reload=${load.reload}
    />
    <${DeleteButton} id=${id} />`;
  const lead = report && [
    report.content.as_of && html`<strong>${t("As of {day}", { day: day(report.content.as_of) })}</strong>${" · "}`,
    t("Made {made}. Kept until {until}.", { made: moment(report.created_at), until: moment(report.expires_at) }),
  ];
  return html`<${WithEvidence} citation=${report?.content.citations.find((each) => each.id === cite)}>
    <${Page} title=${report?.title ?? t("Report")} lead=${lead} back=${BACK} actions=${report && actions} narrow>
      <${Loaded} load=${load}>
        ${() =>
          report &&
          html`${report.failed_sections > 0 && html`<${Incomplete} id=${id} count=${report.failed_sections} />`}
            <${Downloads} id=${id} />
            ${report.sends.length > 0 && html`<${Sends} sends=${report.sends} />`}
            <${ReportBody} id=${id} ...${report.content} />`}
      <//>
    <//>
  <//>`;
}

function DeleteButton({ id }) {
  const erase = async () => (await remove(`reports/${id}`), go("/reports", { replace: true }));
  return html`<${ConfirmButton} icon="trash" label=${t("Delete the report")} verb=${t("Delete")} act=${erase}
    >${t("The report is deleted for good.")}<//
  >`;
}

const Incomplete = ({ id, count }) =>
  html`<${Notice} tone="warn" role="status"
      >${t("This report is incomplete. Sections that failed: {count}.", { count })}<//
    >
    <div class="row"><${Remake} id=${id} /></div>`;

const Sends = ({ sends }) =>
  html`<${Section} title=${t("Where it was sent")}>
    <ul class="list sends">
      ${sends.map(({ id, arguments: { destination, format }, state, detail, created_at, approval_id }) => {
        const [tone, said] = SEND_STATES[state] ?? ["info", t("Sending")];
        return html`<li key=${id}>
          <div class="grow">
            ${approval_id ? html`<a href="/approvals/${approval_id}">${destination}</a>` : html`<strong>${destination}</strong>`}
            <small
              >${[moment(created_at), Object.fromEntries(FORMATS)[format], detailOf(state, detail)].filter(Boolean).join(" · ")}</small
            >
          </div>
          <${Badge} tone=${tone}>${said}<//>
        </li>`;
      })}
    </ul>
  <//>`;
