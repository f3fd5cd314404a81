// What is counted, in total and by day.
import { useState } from "preact/hooks";
import { day, dollars, number } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ScrollArea } from "../../components/page.js";

const COUNTS = [
  { field: "questions", label: t("Questions"), shown: number },
  { field: "abstained", label: t("Unanswered"), shown: number },
  { field: "searches", label: t("Searches"), shown: number },
  { field: "uploads", label: t("Uploads"), shown: number },
  { field: "tokens", label: t("Tokens"), shown: number },
  { field: "dollars", label: t("Cost"), shown: dollars },
];

export const countHeads = () => COUNTS.map(({ label }) => html`<th scope="col" class="number">${label}</th>`);
export const countCells = (counts) =>
  COUNTS.map(({ field, shown }) => html`<td class="number">${shown(counts[field])}</td>`);

export const Totals = ({ total }) =>
  html`<ul class="tiles">
    ${COUNTS.map(({ field, label, shown }) => html`<li class="card"><small>${label}</small><strong>${shown(total[field])}</strong></li>`)}
  </ul>`;

export function ByDay({ days }) {
  const [{ field, label, shown }, choose] = useState(COUNTS[0]);
  const peak = days.reduce((most, each) => (each[field] >= most[field] ? each : most));
  const summary = peak[field]
    ? t("{label} by day. The most was {most}, on {day}.", { label, most: shown(peak[field]), day: day(peak.day) })
    : t("{label} by day. None in this period.", { label });
  const bar = (each, at) => {
    const height = each[field] / peak[field];
    return (
      height > 0 &&
      html`<rect x=${at + 0.1} y=${1 - height} width="0.8" height=${height}
        ><title>${day(each.day)}: ${shown(each[field])}</title></rect
      >`
    );
  };
  return html`<div class="card stack">
    <div class="row">
      ${COUNTS.map((each) => html`<button type="button" class="pill" aria-pressed=${each.field === field} onClick=${() => choose(each)}>${each.label}</button>`)}
    </div>
    <small role="status">${summary}</small>
    <div>
      <svg class="bars" viewBox="0 0 ${days.length} 1" preserveAspectRatio="none" aria-hidden="true">
        ${days.map(bar)}
      </svg>
      <div class="heading"><small>${day(days[0].day)}</small><small>${day(days.at(-1).day)}</small></div>
    </div>
    <details>
      <summary>${t("Show as a table")}</summary>
      <${ScrollArea} label=${t("By day")}>
        <table class="usage">
          <thead>
            <tr>
              <th scope="col">${t("Day")}</th>
              ${countHeads()}
            </tr>
          </thead>
          <tbody>
            ${days.toReversed().map(
              (each) =>
                html`<tr key=${each.day}>
                  <td>${day(each.day)}</td>
                  ${countCells(each)}
                </tr>`,
            )}
          </tbody>
        </table>
      <//>
    </details>
  </div>`;
}
