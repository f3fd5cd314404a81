import { useEffect, useState } from "preact/hooks";
import { currentUser, get, post } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useAction, useDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { useLocation } from "../../lib/router.js";
import { hasEnded, useRun } from "../../lib/runs.js";
import { recount } from "../../lib/store.js";
import { Approval } from "../../components/approval.js";
import { Marker, Sources } from "../../components/citations.js";
import { ConfirmButton, FormDialog } from "../../components/dialog.js";
import { Field, UnknownReaders } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { Facts, Page } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";
import { WithEvidence } from "../viewer/evidence.js";
import { ANSWERERS } from "./handoff-dialog.js";
import { ReceiverReply, Status, isOpen, partiesOf, useMarkRead } from "./labels.js";

export function Handoff({ id }) {
  const load = useLoad(() => get(`handoffs/${id}`), [id], { poll: (now) => isOpen(now) && 5000 });
  const cite = useLocation().query.get("cite");
  const me = currentUser();
  const ownRun = load.data?.sender === me.name && load.data.run_id;
  const chat = useLoad(() => (ownRun ? get(`runs/${ownRun}`) : null), [ownRun]).data?.conversation_id;
  useMarkRead(load.data);
  const withdraw = () => post(`handoffs/${id}/withdraw`).finally(() => (load.reload(), recount()));
  const body = (handoff) => {
    const { status, decided_by, delivery_id } = handoff;
    const isOwn = handoff.sender === me.name || me.role === "admin";
    return html`
      <div class="card stack">
        <div class="row">
          <${Status} status=${status} />${decided_by && html`<small>${t("Decided by")}: ${decided_by}</small>`}
        </div>
        ${handoff.package && html`<blockquote class="taught">${handoff.package.goal}</blockquote>`}
        <${ReceiverReply} ...${handoff} />
        ${status === "offered" && isOwn && html`<${UnknownReaders} readers=${[handoff.audience]} />`}
        ${handoff.may_decide && html`<${DecisionButtons} handoff=${handoff} reload=${load.reload} />`}
        ${handoff.may_withdraw && html`<div class="row"><${ConfirmButton} label=${t("Withdraw the handoff")} act=${withdraw}>${t("Whoever has it is told, and can no longer read or answer it.")}<//></div>`}
      </div>
      ${status === "waiting" && isOwn && html`<${Delivery} id=${delivery_id} onEnd=${load.reload} />`}
      ${handoff.package ? html`<${Package} ...${handoff.package} runId=${isOwn && handoff.run_id} />` : html`<${Notice} tone="plain" icon="nothing">${status === "withdrawn" ? t("Its sender has withdrawn it.") : t("What was handed over was erased with one of its sources.")}<//>`}
    `;
  };
  return html`<${WithEvidence} citation=${load.data?.package?.evidence.find((each) => each.id === cite)}>
    <${Page}
      title=${t("Handoff")}
      lead=${load.data && `${partiesOf(load.data)} · ${moment(load.data.created_at)}`}
      back=${["/handoffs", t("Handoffs")]}
      actions=${chat && html`<a class="button" href="/chat/${chat}"><${Icon} name="chat" />${t("Open the conversation")}</a>`}
      narrow
    >
      <${Loaded} load=${load}>${body}<//>
    <//>
  <//>`;
}

/** The run that sends it to an agent. */
function Delivery({ id, onEnd }) {
  const run = useRun(id);
  useEffect(() => void (hasEnded(run.status) && onEnd()), [run.status]);
  if (run.approvalId) return html`<${Approval} id=${run.approvalId} />`;
  return !hasEnded(run.status) && html`<${Spinner}>${t("Sending")}<//>`;
}

function DecisionButtons({ handoff: { id, status }, reload }) {
  const [writing, setWriting] = useState(/** @type {"reply" | "reason" | null} */ (null));
  const decide = (decision) => post(`handoffs/${id}`, decision).finally(() => (reload(), recount()));
  const accept = useAction(() => decide({ accept: true }));
  const isOffered = status === "offered";
  return html`<${ErrorNotice} error=${accept.error} />
    <div class="row">
      ${isOffered && html`<button type="button" class="primary" aria-busy=${accept.busy} onClick=${accept.run}>${t("Accept")}</button>`}
      <button type="button" class=${isOffered ? undefined : "primary"} onClick=${() => setWriting("reply")}>
        ${t("Reply")}
      </button>
      <button type="button" onClick=${() => setWriting("reason")}>${t("Decline")}</button>
    </div>
    ${writing && html`<${ReplyDialog} id=${id} field=${writing} decide=${decide} onClose=${() => setWriting(null)} />`}`;
}

function ReplyDialog({ id, field, decide, onClose }) {
  const [text, setText] = useDraft(`handoff/${id}/${field}`, "");
  const accept = field === "reply";
  const verb = accept ? t("Reply") : t("Decline");
  const act = async () => (await decide({ accept, [field]: text }), setText(undefined));
  return html`<${FormDialog} title=${verb} verb=${verb} act=${act} onClose=${onClose}>
    <${Field}
      label=${accept ? t("Your answer") : t("Reason")}
      hint=${t("The sender is shown this.")}
      rows="4"
      required
      value=${text}
      set=${setText}
    />
  <//>`;
}

const OUTCOMES = { done: ["good", t("Done")], unknown: ["warn", t("Outcome unknown")] };
const keyOf = (citation) => citation.id;

/** What was handed over, with the confirmed kept apart. `runId` is given to those who may open the run's trace. */
function Package({
  facts,
  guesses,
  evidence,
  actions,
  failures,
  risks,
  next_steps,
  answered_by,
  trace_id,
  filtered,
  runId,
}) {
  const fact = ({ text, evidence_ids }) =>
    html`${text}${evidence.filter(({ id }) => evidence_ids.includes(id)).map((each) => html`<${Marker} citation=${each} cite=${each.id} />`)}`;
  const action = ({ tool, arguments: given, status, detail }) => {
    const [tone, name] = OUTCOMES[status] ?? ["", status];
    return html`<div class="row"><strong>${tool}</strong><${Badge} tone=${tone}>${name}<//></div>
      ${Object.keys(given).length > 0 && html`<code>${JSON.stringify(given)}</code>`}${detail && html`<small>${detail}</small>`}`;
  };
  const parts = [
    [t("Next steps"), next_steps],
    [t("Confirmed facts"), facts.map(fact)],
    [t("Guesses, which nothing has checked"), guesses],
    [t("What was done"), actions.map(action)],
    [t("Failures"), failures],
    [t("Risks"), risks],
  ];
  const trace =
    trace_id &&
    (runId
      ? html`<a href="/traces/${trace_id}?run=${runId}"><code>${trace_id}</code></a>`
      : html`<code>${trace_id}</code>`);
  return html`
    ${filtered && html`<${Notice}>${t("Parts are left out, because the receiver, or you, may not read all that the run read.")}<//>`}
    ${parts.map(
      ([title, items]) =>
        items.length > 0 &&
        html`<section class="prose">
          <h2>${title}</h2>
          <ul>
            ${items.map((item) => html`<li class="lines">${item}</li>`)}
          </ul>
        </section>`,
    )}
    ${
      evidence.length > 0 &&
      html`<section class="stack">
        <h2>${t("Evidence")}</h2>
        <${Sources} citations=${evidence} keyOf=${keyOf} />
      </section>`
    }
    <${Facts}
      facts=${[
        [t("Who answers the user"), ANSWERERS[answered_by]],
        [t("Trace"), trace],
      ]}
    />
  `;
}
