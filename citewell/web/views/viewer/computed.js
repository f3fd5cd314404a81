// Evidence that is on no page: a query with its rows, a calculation with its inputs, a lesson, or a tool's result.
import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Copy } from "../../components/copy.js";
import { Facts } from "../../components/page.js";
import { RunLink } from "../../components/run-link.js";
import { SourceLink, lessonUrl, sourceLinks } from "../../components/source-link.js";
import { Rows } from "../../components/tool-results.js";
import { Status } from "../lessons/labels.js";

export const Computed = ({ citation: { query, calculation, lesson, quote } }) =>
  html`<div class="computed stack" tabindex="0">
    ${query ? html`<${Query} query=${query} />` : calculation ? html`<${Calculation} ...${calculation} quote=${quote} />` : lesson ? html`<${CitedLesson} lesson=${lesson} quote=${quote} />` : html`<pre>${quote}</pre>`}
  </div>`;

const Query = ({ query }) => html`
  <h3>${t("SQL query")}</h3>
  <div class="secret">
    <pre>${query.sql}</pre>
    <${Copy} text=${query.sql} />
  </div>
  <h3>${t("Rows")}</h3>
  <${Rows} result=${query} />
  <h3>${t("Tables that it read")}</h3>
  <ul class="list">
    ${query.sources.map(
      (source) =>
        html`<li>
          <div><${SourceLink} source=${source} /></div>
        </li>`,
    )}
  </ul>
`;

const Calculation = ({ expression, quote, inputs }) => html`
  <pre>${expression} = <strong>${quote.split(" = ").at(-1)}</strong></pre>
  <h3>${t("Inputs")}</h3>
  <ul class="list">
    ${inputs.map(
      (input) =>
        html`<li>
          <div>
            <strong>${input.value} ${input.unit}</strong>
            <p>${input.label}</p>
            <p>${input.source ? html`<${SourceLink} source=${input.source} />` : t("From your question")}</p>
          </div>
        </li>`,
    )}
  </ul>
`;

/** What a lesson said, where it is from, and whether it still stands. */
function CitedLesson({ lesson: { id, run_id, sources }, quote }) {
  const now = useLoad(() => get(`lessons/${id}`), [id]).data;
  const facts = [
    [t("Status"), now && html`<${Status} lesson=${now} /> ${now.reason}`],
    [t("Source run"), html`<${RunLink} id=${run_id} />`],
    [t("Sources"), sourceLinks(sources)],
  ];
  return html`<blockquote class="taught">${now?.text ?? quote}</blockquote>
    <small
      >${t("These are not a document's words. They were learnt from an earlier run, and approved by an admin.")}</small
    >
    <${Facts} facts=${facts} />
    <a href=${lessonUrl(id)}>${t("See the lesson")}</a>`;
}
