import { get } from "../../lib/api.js";
import { day, moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { hasEnded, progressText } from "../../lib/runs.js";
import { Page, Section } from "../../components/page.js";
import { Badge, LoadedList } from "../../components/states.js";
import { NewReport } from "./new-report.js";

const UNFINISHED = ["queued", "running", "waiting", "failed", "cancelled"];
const ENDINGS = { failed: ["bad", t("Failed")], cancelled: ["", t("Cancelled")] };

async function loadReports() {
  // In this order, a report that is finished between the two requests is in both lists, and never in neither.
  const { runs } = await get("runs", { kind: "report", status: UNFINISHED, limit: 20 });
  const { reports, unavailable } = await get("reports");
  const unfinished = runs.filter((run) => !reports.some((report) => report.run_id === run.id));
  return [...unfinished, ...reports, ...unavailable].sort((a, b) => b.created_at.localeCompare(a.created_at));
}

function stateOf(item) {
  if (item.status) return ENDINGS[item.status] ?? ["info", progressText(item, t("Planning"))];
  if (item.reason) return ["warn", item.lost_at ? t("A source was deleted") : t("A source is closed to you")];
  if (item.lesson_quarantined) return ["bad", t("Used a quarantined lesson")];
  return item.send_failed ? ["bad", t("A send failed")] : ["good", t("Ready")];
}

export function Reports() {
  const load = useLoad(loadReports, [], {
    poll: (items) => items.some((item) => "status" in item && !hasEnded(item.status)) && 1500,
  });
  const row = (item) => {
    const [tone, state] = stateOf(item);
    const facts = [moment(item.created_at), item.as_of && t("As of {day}", { day: day(item.as_of) })];
    return html`<li key=${item.id}>
      <div class="grow">
        <a href="/reports/${item.id}">${item.title ?? item.request}</a
        ><small>${facts.filter(Boolean).join(" · ")}</small>
      </div>
      <${Badge} tone=${tone}>${state}<//>
    </li>`;
  };
  return html`<${Page}
    title=${t("Reports")}
    lead=${t("A report goes on being written while you do something else.")}
    narrow
  >
    <${NewReport} />
    <${Section} title=${t("Your reports")}>
      <${LoadedList} load=${load} row=${row} icon="reports" title=${t("No reports yet")} />
    <//>
  <//>`;
}
