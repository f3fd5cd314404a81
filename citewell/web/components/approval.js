// A call that waits for a person, with all that they would agree to.
import { currentUser, endpoint, get, post } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { useAction, useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { detailOf } from "../lib/messages.js";
import { language } from "../lib/preferences.js";
import { wake } from "../lib/runs.js";
import { recount } from "../lib/store.js";
import { Delivery, FileLink } from "./delivery.js";
import { Icon } from "./icon.js";
import { Facts } from "./page.js";
import { sourceLinks } from "./source-link.js";
import { Badge, ErrorNotice, Loaded, Notice } from "./states.js";

/** @type {Dict<string>} */
const OUTCOMES = { approved: t("Approved"), denied: t("Denied"), expired: t("Expired"), void: t("No longer needed") };
/**
 * An approved call can still fail.
 * @type {Dict<[Tone, string] | undefined>}
 */
const RESULTS = {
  pending: ["info", t("Approved, and under way")],
  done: ["good", t("Approved and done")],
  failed: ["bad", t("Approved, but it failed")],
  unknown: ["warn", t("Approved, with an unknown outcome")],
};
/** @type {Dict<Tone>} */
const TONES = { pending: "warn", approved: "good" };
const RESULT_POLL_MS = 1000;

const PLAN_WARNING = t("A step whose inputs are all shown here is not asked about again, unless it needs an admin.");

/** @param {string} tool */
function titleOf(tool) {
  if (tool === "send_report") return t("Send a report");
  if (tool === "plan") return t("Approve the plan");
  return tool.endsWith("__hand_over") ? t("Hand over") : t("Run the tool {name}", { name: tool });
}

/**
 * `underPlan` says that its task's plan is shown above it.
 * @param {{approval: Api.Approval, underPlan?: boolean}} props
 */
export function ApprovalCard({ approval: given, underPlan }) {
  const decide = useAction((approve) =>
    post(`approvals/${given.id}`, { approve }).finally(() => (recount(), wake(given.run_id))),
  );
  const decided = decide.result ?? given;
  /** @param {Api.Approval | null} each */
  const isUnderWay = (each) => each?.outcome?.status === "pending";
  const followed = useLoad(
    () => (isUnderWay(decided) || decide.error ? get(`approvals/${given.id}`) : null),
    [decided.status, !decide.error],
    {
      poll: (now) => isUnderWay(now) && RESULT_POLL_MS,
    },
  );
  const approval = followed.data ?? decided;
  const { delivery, outcome } = approval;
  const file = endpoint(`approvals/${given.id}/file`);
  const [tone, state] = RESULTS[outcome?.status ?? ""] ?? [
    TONES[approval.status],
    OUTCOMES[approval.status] ?? (approval.level === "admin" ? t("Needs an admin") : t("Needs approval")),
  ];
  const me = currentUser();
  const mayApprove = approval.level === "admin" ? me.role === "admin" : approval.requested_by === me.name;
  const detail = detailOf(outcome?.status, outcome?.detail);
  const isPlan = approval.tool === "plan";
  const title = titleOf(approval.tool);
  const preview = delivery
    ? html`<${Delivery} delivery=${delivery} file=${file} />`
    : approval.preview &&
      html`<pre class="preview" tabindex="0" role="group" aria-label=${t("What will happen")}>
${approval.preview}</pre>`;
  /** @param {unknown} value */
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const warning = isPlan && language !== "en" ? PLAN_WARNING : approval.cannot_be_undone;
  const facts = [
    [
      t("Attachment"),
      !delivery &&
        approval.tool === "send_report" &&
        html`<${FileLink} href=${file} name=${approval.arguments.format} />`,
    ],
    [t("Asked by"), approval.requested_by],
    [t("Why it asks"), approval.why],
    [t("Goal"), isPlan && !underPlan && approval.arguments.goal],
    [
      t("Arguments"),
      !isPlan &&
        Object.entries(approval.arguments).map(
          ([name, value]) => html`<div><code>${name}: ${shown(value)}</code></div>`,
        ),
    ],
    [t("Sources"), sourceLinks(approval.sources)],
    approval.decided_by ? [t("Decided by"), approval.decided_by] : [t("Expires"), moment(approval.expires_at)],
  ];
  return html`<section class="card approval" aria-label=${title}>
    <header class="row">
      <${Icon} name="approvals" />
      <h2>${title}</h2>
      <${Badge} tone=${tone}>${state}<//>
    </header>
    ${detail && html`<${Notice} tone=${tone} role="status">${detail}<//>`}
    ${approval.reason && html`<${Notice} tone="plain" role="status">${t("It was withdrawn: {reason}.", { reason: approval.reason })}<//>`}
    ${
      isPlan && underPlan
        ? html`<details>
            <summary>${t("The plan as text")}</summary>
            ${preview}
          </details>`
        : preview
    }
    <${Facts} facts=${facts} />
    ${warning && outcome?.status !== "failed" && html`<${Notice} tone="warn">${!isPlan && html`<strong>${t("This cannot be undone.")}</strong> `}${warning}<//>`}
    <${ErrorNotice} error=${decide.error} />
    ${
      approval.status === "pending" &&
      html`<footer class="row">
        ${mayApprove && html`<button class="primary" aria-busy=${decide.busy} onClick=${() => decide.run(true)}>${isPlan ? title : t("Approve")}</button>`}
        <button onClick=${() => decide.run(false)}>${mayApprove ? t("Deny") : t("Withdraw the request")}</button>
      </footer>`
    }
  </section>`;
}

/** @param {{id: string, underPlan?: boolean}} props */
export function Approval({ id, underPlan }) {
  const load = useLoad(() => get(`approvals/${id}`).finally(recount), [id]);
  return html`<${Loaded} load=${load}
    >${(approval) => html`<${ApprovalCard} key=${id} approval=${approval} underPlan=${underPlan} />`}<//
  >`;
}
