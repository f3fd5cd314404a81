// What a report says, and its files.
import { endpoint } from "../../lib/api.js";
import { day } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Marker, Sources } from "../../components/citations.js";
import { FileLink } from "../../components/delivery.js";
import { Fallbacks, WrongLessons } from "../../components/fallbacks.js";
import { Prose } from "../../components/prose.js";
import { Chart, Rows } from "../../components/tool-results.js";

export const FORMATS = Object.entries({ pdf: "PDF", docx: "Word", xlsx: "Excel", html: "HTML", md: "Markdown" });

export const Downloads = ({ id }) =>
  html`<div class="row" role="group" aria-label=${t("Download")}>
    ${FORMATS.map(([format, name]) => html`<${FileLink} href=${endpoint(`reports/${id}/file`, { format })} name=${name} />`)}
  </div>`;

export function ReportBody({ id, heading = "", as_of, summary, sections: others, citations, notes }) {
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
      ${heading && html`<h2 class="title">${heading}</h2>`}
      ${sections.map(
        (section) =>
          html`<section class="stack">
            ${section.heading && html`<h2>${section.heading}</h2>`}
            ${section.as_of && section.as_of !== as_of && html`<small>${t("As of {day}", { day: day(section.as_of) })}</small>`}
            <${Prose} text=${section.text} quoted=${!section.markdown} citations=${citations} keyOf=${keyOf} />
            ${section.charts.map((chart) => html`<${Chart} chart=${chart} path="reports/${id}/charts/${charts.indexOf(chart) + 1}.png" />`)}
            ${section.tables.map(table)}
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
