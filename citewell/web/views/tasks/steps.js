// A plan's steps. A title is the model's. What a step does is told from its tool and inputs, which are what is run.
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { detailOf } from "../../lib/messages.js";
import { Icon, IconButton } from "../../components/icon.js";
import { Badge, ErrorNotice } from "../../components/states.js";

const TOOL_DESCRIPTIONS = new Map(
  Object.entries({
    search: t("Searches the documents"),
    read: t("Reads a document"),
    versions: t("Looks at a document's versions"),
    sql: t("Runs a query"),
    find_tables: t("Looks for tables"),
    calculate: t("Calculates"),
    chart: t("Draws a chart"),
    preview_report: t("Makes a report"),
    send_report: t("Sends a report"),
  }),
);
const IF_IT_FAILS = {
  stop: t("If it fails, the task stops."),
  skip: t("If it fails, the task goes on without it."),
  retry: t("If it fails, it is tried once more."),
  ask: t("If it fails, you are asked."),
  replan: t("If it fails, a new plan is made."),
};
const STATES = {
  pending: ["pending", "", t("To do")],
  paused: ["pause", "warn", t("Paused")],
  done: ["check", "good", t("Done")],
  failed: ["alert", "bad", t("Failed")],
  skipped: ["nothing", "", t("Skipped")],
};

/** `order` is false once the task takes no more. */
export function Steps({ plan: { steps }, order, isActive }) {
  const direct = useAction((action, step) => order({ action, step }));
  const isDue = (step) => step.after.every((id) => steps.find((each) => each.id === id)?.status === "done");
  const row = (step) => {
    const state = step.paused && step.status === "pending" ? "paused" : step.status;
    const [icon, tone, name] = STATES[state];
    const button = ([action, picture, label]) =>
      html`<${IconButton}
        key=${action === "resume" ? "pause" : action}
        icon=${picture}
        label=${label}
        onClick=${() => direct.run(action, step.id)}
      />`;
    return html`<li key=${step.id} class=${state}>
      <span class="state ${tone}">
        ${isActive && state === "pending" && isDue(step) ? html`<span class="spinner" />` : html`<${Icon} name=${icon} />`}
      </span>
      <div>
        <div class="row">
          <strong>${step.title}</strong>
          <${Badge} tone=${tone}>${name}<//>
          ${step.effect === "write" && html`<${Badge} tone="warn">${step.undoes ? t("Takes back {name}", { name: step.undoes }) : t("Changes or sends")}<//>`}
        </div>
        <${StepDetails} step=${step} steps=${steps} />
        ${step.detail && html`<p class=${step.status === "failed" ? "error" : "quiet"}>${detailOf(step.status, step.detail)}</p>`}
      </div>
      ${order && html`<div class="orders">${ordersFor(step, state, steps).map(button)}</div>`}
    </li>`;
  };
  return html`${
      steps.length > 0 &&
      html`<ol class="steps" aria-label=${t("Steps")}>
        ${steps.map(row)}
      </ol>`
    } <${ErrorNotice} error=${direct.error} />`;
}

function ordersFor({ title: name, effect, undoes }, state, steps) {
  // A task that is taking its effects back does none of its own steps again.
  if (!undoes && steps.some((each) => each.undoes)) return [];
  const retry = ["retry", "retry", t("Do again: {name}", { name })];
  const skip = ["skip", "skip", t("Skip: {name}", { name })];
  return {
    pending: [["pause", "pause", t("Pause before: {name}", { name })], skip],
    paused: [["resume", "play", t("Resume: {name}", { name })], skip],
    done: effect === "read" ? [retry] : [],
    failed: [retry, skip],
    skipped: [retry],
  }[state];
}

function StepDetails({ step: { id, tool, inputs, output, granularity, effect, after, on_failure, attempts }, steps }) {
  const said = (value) => {
    if (value === "?") return html`<i>${t("what the model writes then")}</i>`;
    const earlier = steps.find((each) => value === `{${each.id}}`);
    if (earlier) return html`<i>${t("the output of {name}", { name: earlier.id })}</i>`;
    return html`<code>${typeof value === "string" ? value : JSON.stringify(value)}</code>`;
  };
  const brief = [
    TOOL_DESCRIPTIONS.get(tool) ?? t("Uses {name}", { name: tool }),
    effect === "read" && t("only reads"),
    after.length > 0 && t("after {names}", { names: after.join(", ") }),
    attempts > 1 && t("{count} times", { count: attempts }),
  ];
  return html`<details open=${effect === "write"}>
    <summary><code>${id}</code> · ${brief.filter(Boolean).join(" · ")}</summary>
    <ul class="inputs">
      ${Object.entries(inputs).map(([name, value]) => html`<li>${name}: ${said(value)}</li>`)}
      ${output && html`<li>${t("Gives: {output}", { output })}</li>`}
      ${granularity && html`<li>${t("One row for each: {granularity}", { granularity })}</li>`}
      <li>${IF_IT_FAILS[on_failure]}</li>
    </ul>
  </details>`;
}
