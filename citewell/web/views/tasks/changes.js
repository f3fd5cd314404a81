// How a plan came to be as it is. The latest change stays in view.
import { moment } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Badge } from "../../parts/states.js";

const CAUSES = {
  planned: ["", t("Planned")],
  vetoed: ["bad", t("Vetoed")],
  goal: ["info", t("Change of goal")],
  stale: ["info", t("Read again")],
  failure: ["warn", t("After a failure")],
  person: ["", t("By you")],
  compensation: ["warn", t("Taking back")],
};
const VETOES = { infeasible: t("Not feasible"), not_permitted: t("Not permitted"), unsafe: t("Unsafe") };

export function Changes({ changes }) {
  const latest = changes.at(-1)?.cause === "planned" ? [] : changes.slice(-1);
  const earlier = changes.slice(0, changes.length - latest.length);
  const list = (some) =>
    html`<ol class="changes">
      ${some.map((change) => html`<${Change} ...${change} />`)}
    </ol>`;
  return html`
    ${
      changes.length > 1 &&
      html`<details>
        <summary>${t("How the plan came about ({count})", { count: earlier.length })}</summary>
        ${list(earlier)}
      </details>`
    }
    ${latest.length > 0 && list(latest)}
  `;
}

function Change({ created_at, cause, reason, steps, vetoes }) {
  const [tone, name] = CAUSES[cause] ?? ["", cause];
  return html`<li>
    <div class="row"><${Badge} tone=${tone}>${name}<//><small>${moment(created_at)}</small></div>
    <p>${reason}</p>
    ${steps.length > 0 && html`<small>${t("Steps to do: {names}", { names: steps.join(", ") })}</small>`}
    ${vetoes.map(
      (veto) =>
        html`<div class="veto">
          <p><strong>${VETOES[veto.kind]}${veto.step && html` (<code>${veto.step}</code>)`}:</strong> ${veto.reason}</p>
          <p class="quiet">${t("Instead: {alternative}", veto)}</p>
        </div>`,
    )}
  </li>`;
}
