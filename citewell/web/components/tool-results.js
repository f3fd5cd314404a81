// What tools make: a query's rows, and charts.
import { endpoint } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { ScrollArea } from "./page.js";

/**
 * A name that already has the unit does not get it twice.
 * @param {string} name
 * @param {string | null} [unit]
 */
const headingOf = (name, unit) =>
  !unit || (/^[a-z]+$/i.test(unit) ? new RegExp(`(?<![a-z])${unit}(?![a-z])`, "i").test(name) : name.includes(unit))
    ? name
    : `${name} (${unit})`;

/** @param {{result: Api.Response<"post", "sql">}} props */
export function Rows({ result }) {
  const kinds = result.columns.map(({ type }) => (["integer", "decimal"].includes(type) ? "number" : undefined));
  /** @type {(value: unknown, at: number) => Children} */
  const cell = (value, at) =>
    html`<td class=${kinds[at]}>${value === null ? html`<i class="quiet">${t("missing")}</i>` : String(value)}</td>`;
  return html`
    <${ScrollArea} label=${t("Rows")}>
      <table>
        <thead>
          <tr>
            ${result.columns.map(({ name, unit }, at) => html`<th scope="col" class=${kinds[at]}>${headingOf(name, unit)}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${result.rows.map(
            (row) =>
              html`<tr>
                ${row.map(cell)}
              </tr>`,
          )}
        </tbody>
      </table>
    <//>
    ${!result.rows.length && html`<small>${t("The query gave no rows.")}</small>`}
    ${result.notes.map((note) => html`<small>${note}</small>`)}
  `;
}

/** @param {{chart: Api.Answer["charts"][number], path: string}} props */
export function Chart({ chart, path }) {
  const values = chart.labels
    .slice(0, 12)
    .map((label, at) => `${label}: ${chart.series.map((each) => each.values[at] ?? t("missing")).join(", ")}`);
  return html`<img class="chart" src=${endpoint(path)} alt="${chart.title}. ${values.join("; ")}" />`;
}
