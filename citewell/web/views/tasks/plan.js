// A task's plan as it stands, and the means to steer it.
import { useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { cancel, hasEnded, steer } from "../../lib/runs.js";
import { Icon } from "../../parts/icon.js";
import { Facts } from "../../parts/page.js";
import { playbookUrl } from "../../parts/source-link.js";
import { Badge, Failure, Notice } from "../../parts/states.js";
import { Changes } from "./changes.js";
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
      <${Failure} error=${stop.error ?? load.error} retry=${load.reload} />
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
    [t("Playbook"), (plan.playbook || plan.candidates.length > 0) && html`<${Routing} ...${plan} />`],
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

function stateOf(plan, status, run, isWhole) {
  if (hasEnded(status)) return isWhole ? ["good", t("Done")] : ["warn", t("Not all done")];
  if (status !== "waiting") return ["info", t("Under way")];
  if (plan.question) return ["warn", t("Needs your answer")];
  if (run.approvalId) return ["warn", t("Needs approval")];
  return plan.paused || plan.steps.some((step) => step.paused) ? ["warn", t("Paused")] : ["", t("Waiting")];
}

const Routing = ({ playbook, candidates }) =>
  html`${playbook ? html`<a href=${playbookUrl(playbook)}>${playbook}</a>` : t("None fitted")}
  ${candidates.length > 0 && html`<small>${t("Candidates: {names}", { names: candidates.join(", ") })}</small>`}`;
