// How the assistant has been used, day by day.
import { get } from "../../lib/api.js";
import { day, number } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ScrollArea, Section } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { PeriodField, usePeriod } from "../usage/period.js";
import { Checklist } from "./checklist.js";

const COLUMNS = Object.entries({
  questions: t("Questions"),
  answered: t("Answered"),
  unanswered: t("Unanswered"),
  helpful: t("Helpful"),
  unhelpful: t("Not helpful"),
});

const percent = (share) => (Number.isNaN(share) ? "–" : `${Math.round(share * 100)}%`);
const shareAnswered = ({ answered, unanswered }) => answered / (answered + unanswered);

export function Overview() {
  const days = usePeriod();
  const load = useLoad(() => get("overview", { days }), [days], { keep: true });
  return html`<${Checklist} restorable />
    <${Section}
      title=${t("Overview")}
      lead=${t("From the conversations that are still kept, by day in UTC.")}
      actions=${html`<${PeriodField} />`}
    >
      <${Loaded} load=${load}>${(found) => html`<${Activity} ...${found} />`}<//>
    <//>`;
}

/** @param {Api.Get<"overview">} props */
function Activity({ days, most_cited }) {
  const total = Object.fromEntries(COLUMNS.map(([name]) => [name, days.reduce((sum, each) => sum + each[name], 0)]));
  if (!total.questions) return html`<${Empty} icon="chat" title=${t("Nobody has asked anything in this period")} />`;
  const dates = days.map((each) => each.day);
  const series = (name, tone = "") => ({ tone, values: days.map((each) => each[name]) });
  const shares = days.map(shareAnswered);
  const mostCited = Math.max(...most_cited.flatMap((each) => each.by_day));
  const cited = ({ document_id, key, answers, by_day }) =>
    html`<li key=${document_id}>
      <a class="grow" href="/documents/${document_id}">${key}</a>
      <${Bars} dates=${dates} series=${[{ values: by_day }]} top=${mostCited} />
      <strong>${number(answers)}</strong>
    </li>`;
  return html`
    <div class="plots">
      <${Plot} title=${t("Questions")} dates=${dates} series=${[series("questions")]}
        ><strong>${number(total.questions)}</strong><//
      >
      <${Plot} title=${t("Share answered")} dates=${dates} series=${[{ values: shares }]} top=${1} shown=${percent}>
        <strong>${percent(total.answered / (total.answered + total.unanswered))}</strong>
        <a href="/admin/unanswered">${t("{count} unanswered", { count: total.unanswered })}</a>
      <//>
      <${Plot} title=${t("Feedback")} dates=${dates} series=${[series("helpful"), series("unhelpful", "bad")]}>
        <span class="legend">${t("{count} helpful", { count: total.helpful })}</span>
        <a class="legend bad" href="/admin/feedback">${t("{count} not helpful", { count: total.unhelpful })}</a>
      <//>
    </div>
    <details>
      <summary>${t("Show as a table")}</summary>
      <${ScrollArea} label=${t("By day")}>
        <table class="usage">
          <thead>
            <tr>
              <th scope="col">${t("Day")}</th>
              ${COLUMNS.map(([, label]) => html`<th scope="col" class="number">${label}</th>`)}
            </tr>
          </thead>
          <tbody>
            ${days.toReversed().map(
              (each) =>
                html`<tr key=${each.day}>
                  <td>${day(each.day)}</td>
                  ${COLUMNS.map(([name]) => html`<td class="number">${number(each[name])}</td>`)}
                </tr>`,
            )}
          </tbody>
        </table>
      <//>
    </details>
    ${
      most_cited.length > 0 &&
      html`<h3>${t("Most cited documents")} <small>${t("The answers that cited each, by day and in all.")}</small></h3>
        <ol class="list cited">
          ${most_cited.map(cited)}
        </ol>`
    }
  `;
}

/** @typedef {{dates: string[], series: {tone?: string, values: number[]}[], top?: number, shown?: (value: number) => string}} Plotted */

/** @param {Plotted & {title: string, children: Children}} props */
function Plot({ title, children, dates, series, shown = number, top }) {
  top ??= Math.max(1, ...dates.map((_, at) => series.reduce((sum, { values }) => sum + values[at], 0)));
  return html`<div class="card plot">
    <h3>${title}</h3>
    <div class="row figures">${children}</div>
    <small>${shown(top)}</small>
    <${Bars} dates=${dates} series=${series} top=${top} shown=${shown} />
    <div class="heading"><small>${day(dates[0])}</small><small>${day(dates[dates.length - 1])}</small></div>
  </div>`;
}

/**
 * A bar for each day, with the series one on another. The table says the same to those who cannot see it.
 * @param {Plotted} props
 */
function Bars({ dates, series, top = 1, shown = number }) {
  const bar = (date, at) => {
    let y = 1;
    return series.map(({ tone, values }) => {
      const height = values[at] / top;
      return (
        height > 0 &&
        html`<rect class=${tone} x=${at + 0.1} y=${(y -= height)} width="0.8" height=${height}
          ><title>${day(date)}: ${shown(values[at])}</title></rect
        >`
      );
    });
  };
  return html`<svg class="bars" viewBox="0 0 ${dates.length} 1" preserveAspectRatio="none" aria-hidden="true">
    ${dates.map(bar)}
  </svg>`;
}
