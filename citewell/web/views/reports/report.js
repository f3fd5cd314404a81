// A report by its own id, or by its run's while it is being written.
import { useEffect } from "preact/hooks";
import { endpoint, get, remove } from "../../lib/api.js";
import { day, moment } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { detailOf } from "../../lib/messages.js";
import { go, useLocation } from "../../lib/router.js";
import { cancel, hasEnded, progressText, useRun } from "../../lib/runs.js";
import { Marker, Sources } from "../../components/citations.js";
import { ConfirmButton, DialogButton } from "../../components/dialog.js";
import { Fallbacks, WrongLessons } from "../../components/fallbacks.js";
import { Icon } from "../../components/icon.js";
import { Page, Section } from "../../components/page.js";
import { Prose } from "../../components/prose.js";
import { Badge, ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";
import { Chart, Rows } from "../../components/tool-results.js";
import { WithEvidence } from "../viewer/evidence.js";
import { SendDialog } from "./send-dialog.js";
import { Unavailable } from "./unavailable.js";

export const FORMATS = Object.entries({ pdf: "PDF", docx: "Word", xlsx: "Excel", html: "HTML", md: "Markdown" });
const BACK = ["/reports", t("Reports")];
const SEND_STATES = {
  done: ["good", t("Was sent")],
  failed: ["bad", t("Was not sent")],
  unknown: ["warn", t("May have arrived")],
};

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
    actions=${!ended && html`<button type="button" onClick=${stop.run}>${t("Stop")}</button>`}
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
  const load = useLoad(() => loadReport(id), [id]);
  const report = load.data;
  const cite = useLocation().query.get("cite");
  if (report && "reason" in report)
    return html`<${Page} title=${report.request} back=${BACK} narrow><${Unavailable} ...${report} /><//>`;
  const erase = async () => (await remove(`reports/${id}`), go("/reports", { replace: true }));
  const actions = html`<${DialogButton} label=${t("Send")} dialog=${SendDialog} id=${id} reload=${load.reload} />
    <${ConfirmButton} icon="trash" label=${t("Delete the report")} verb=${t("Delete")} act=${erase}
      >${t("The report is deleted for good.")}<//
    >`;
  const lead = report && [
    report.content.as_of && html`<strong>${t("As of {day}", { day: day(report.content.as_of) })}</strong>${" · "}`,
    t("Made {made}. Kept until {until}.", { made: moment(report.created_at), until: moment(report.expires_at) }),
  ];
  const download = ([format, name]) =>
    html`<a class="button" href=${endpoint(`reports/${id}/file`, { format })} download
      ><${Icon} name="download" />${name}</a
    >`;
  return html`<${WithEvidence} citation=${report?.content.citations.find((each) => each.id === cite)}>
    <${Page} title=${report?.title ?? t("Report")} lead=${lead} back=${BACK} actions=${report && actions} narrow>
      <${Loaded} load=${load}>
        ${() =>
          report &&
          html`<div class="row" role="group" aria-label=${t("Download")}>${FORMATS.map(download)}</div>
            ${report.sends.length > 0 && html`<${Sends} sends=${report.sends} />`}
            <${Preview} id=${id} ...${report.content} />`}
      <//>
    <//>
  <//>`;
}

const Sends = ({ sends }) =>
  html`<${Section} title=${t("Where it was sent")}>
    <ul class="list sends">
      ${sends.map(({ id, arguments: { destination, format }, state, detail, created_at }) => {
        const [tone, said] = SEND_STATES[state] ?? ["info", t("Sending")];
        return html`<li key=${id}>
          <div class="grow">
            <strong>${destination}</strong>
            <small>${[moment(created_at), format, detailOf(state, detail)].filter(Boolean).join(" · ")}</small>
          </div>
          <${Badge} tone=${tone}>${said}<//>
        </li>`;
      })}
    </ul>
  <//>`;

function Preview({ id, as_of, summary, sections: others, citations, notes }) {
  const sections = summary ? [summary, ...others] : others;
  const hasUnverified = sections.some(({ markdown, text }) => markdown && text.includes("[?]"));
  const keyOf = (citation) => citation.id;
  const degraded = notes.map((message) => ({ code: "", message }));
  const charts = sections.flatMap((section) => section.charts);
  const table = ({ result, citation_id }) =>
    html`<${Rows} result=${result} /><small
        >${t("SQL query")} <${Marker} citation=${citations.find((each) => each.id === citation_id)} cite=${citation_id}
      /></small>`;
  return html`
    <${WrongLessons} degraded=${degraded} />
    <${Fallbacks} degraded=${degraded} />
    <article class="card report">
      ${sections.map(
        (section) =>
          html`<section class="stack">
            ${section.heading && html`<h2>${section.heading}</h2>`}
            ${section.as_of && section.as_of !== as_of && html`<small>${t("As of {day}", { day: day(section.as_of) })}</small>`}
            <${Prose} text=${section.text} quoted=${!section.markdown} citations=${citations} keyOf=${keyOf} />
            ${section.tables.map(table)}
            ${section.charts.map((chart) => html`<${Chart} chart=${chart} path="reports/${id}/charts/${charts.indexOf(chart) + 1}.png" />`)}
          </section>`,
      )}
      ${hasUnverified && html`<small>${t("A sentence marked ? could not be verified: the sources neither confirm nor contradict it.")}</small>`}
      ${
        citations.length > 0 &&
        html`<section class="stack">
          <h2>${t("Sources")}</h2>
          <${Sources} citations=${citations} keyOf=${keyOf} />
        </section>`
      }
    </article>
  `;
}
