// A task's plan as it stands, and the means to steer it.
import { useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { cancel, hasEnded, steer } from "../../lib/runs.js";
import { Icon } from "../../components/icon.js";
import { Facts } from "../../components/page.js";
import { playbookUrl } from "../../components/source-link.js";
import { Badge, ErrorNotice, Notice } from "../../components/states.js";
import { Controls } from "./controls.js";
import { Steps } from "./steps.js";

// No events are read during a wait, in which it may be steered from elsewhere.
const WAITING_POLL_MS = 5000;

export function Plan({ turn, run }) {
  const { id, status } = turn;
  const load = useLoad(() => get(`runs/${id}/plan`), [id, status, run.plans, run.approvalId], {
    keep: true,
    poll: () => status === "waiting" && WAITING_POLL_MS,
  });
  const [wasOver] = useState(hasEnded(status));
  const stop = useAction(() => cancel(id));
  const plan = load.data;

  if (load.error) {
    if (hasEnded(status) && load.error.status === 404) return null;
    return html`<div class="plan">
      <${ErrorNotice} error=${stop.error ?? load.error} retry=${load.reload} />
      ${status === "waiting" && html`<button type="button" class="link" onClick=${stop.run}>${t("Stop this task")}</button>`}
    </div>`;
  }
  if (!plan || !(plan.steps.length || plan.changes.length || status === "waiting")) return null;

  const order = !plan.closed && !hasEnded(status) && ((given) => steer(id, given));
  const done = plan.steps.filter((step) => step.status === "done").length;
  const isWhole = done > 0 && done === plan.steps.length && !plan.steps.some((step) => step.undoes);
  const [tone, state] = stateOf(plan, status, run, isWhole);
  const parameters = Object.entries(plan.parameters).map(
    ([name, value]) => html`<span class="chip">${name}: ${value}</span>`,
  );
  const facts = [
    [t("Goal"), plan.goal],
    [t("Parameters"), parameters.length > 0 && html`<div class="row">${parameters}</div>`],
    [t("Playbook"), (plan.playbook || plan.candidates.length > 0) && html`<${PlaybookChoice} ...${plan} />`],
  ];
  return html`<details class="card plan" open=${!(wasOver && isWhole)}>
    <summary>
      <${Icon} name="right" />
      <strong>${t("Plan")}</strong>
      <${Badge} tone=${tone}>${state}<//>
      ${plan.steps.length > 0 && html`<small>${t("{done} of {total} steps done", { done, total: plan.steps.length })}</small>`}
    </summary>
    <div class="stack">
      <${Facts} facts=${facts} />
      <${Steps} plan=${plan} order=${order} isActive=${status === "running"} />
      <${Changes} changes=${plan.changes} />
      ${
        plan.question &&
        html`<${Notice} icon="question" role="status"
          ><strong>${t("A question for you")}</strong>
          <p>${plan.question}</p><//
        >`
      }
      ${order && html`<${Controls} plan=${plan} order=${order} />`}
    </div>
  </details>`;
}

/** @returns {[Tone, string]} */
function stateOf(plan, status, run, isWhole) {
  if (hasEnded(status)) return isWhole ? ["good", t("Done")] : ["warn", t("Not all done")];
  if (status !== "waiting") return ["info", t("Under way")];
  if (plan.question) return ["warn", t("Needs your answer")];
  if (run.approvalId) return ["warn", t("Needs approval")];
  return plan.paused || plan.steps.some((step) => step.paused) ? ["warn", t("Paused")] : ["", t("Waiting")];
}

const PlaybookChoice = ({ playbook, candidates }) =>
  html`${playbook ? html`<a href=${playbookUrl(playbook)}>${playbook}</a>` : t("None fitted")}
  ${candidates.length > 0 && html`<small>${t("Candidates: {names}", { names: candidates.join(", ") })}</small>`}`;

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

/** How a plan came to be as it is. The latest change stays in view. */
function Changes({ changes }) {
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
