import { get, remove } from "../../lib/api.js";
import { day, moment } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { hasEnded, progressText } from "../../lib/runs.js";
import { IconButton } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { Badge, ErrorNotice, LoadedList } from "../../components/states.js";
import { NewReport } from "./new-report.js";
import { ReportsPage } from "./tabs.js";

const ENDINGS = { failed: ["bad", t("Failed")], cancelled: ["", t("Cancelled")] };

async function loadReports() {
  const { reports, unavailable, unfinished } = await get("reports");
  return [...unfinished, ...reports, ...unavailable].sort((a, b) => b.created_at.localeCompare(a.created_at));
}

function stateOf(item) {
  if (item.status) return ENDINGS[item.status] ?? ["info", progressText(item, t("Planning"))];
  if (item.reason) return ["warn", item.lost_at ? t("A source was deleted") : t("A source is closed to you")];
  if (item.lesson_quarantined) return ["bad", t("Used a quarantined lesson")];
  if (item.failed_sections) return ["warn", t("Incomplete")];
  return item.send_failed ? ["bad", t("A send failed")] : ["good", t("Ready")];
}

export function Reports() {
  const load = useLoad(loadReports, [], {
    poll: (items) => items.some((item) => "status" in item && !hasEnded(item.status)) && 1500,
  });
  const erase = useAction((id) => remove(`reports/${id}`).then(load.reload));
  const row = (item) => {
    const [tone, state] = stateOf(item);
    const facts = [moment(item.created_at), item.as_of && t("As of {day}", { day: day(item.as_of) })];
    return html`<li key=${item.id}>
      <div class="grow">
        <a href="/reports/${item.id}">${item.title ?? item.request}</a
        ><small>${facts.filter(Boolean).join(" · ")}</small>
      </div>
      <div class="row">
        <${Badge} tone=${tone}>${state}<//>
        ${ENDINGS[item.status] && html`<${IconButton} icon="trash" label=${t("Remove {name}", { name: item.title })} onClick=${() => erase.run(item.id)} />`}
      </div>
    </li>`;
  };
  return html`<${ReportsPage} current="/reports">
    <${NewReport} />
    <${Section} title=${t("Your reports")}>
      <${ErrorNotice} error=${erase.error} />
      <${LoadedList} load=${load} row=${row} icon="reports" title=${t("No reports yet")} />
    <//>
  <//>`;
}
