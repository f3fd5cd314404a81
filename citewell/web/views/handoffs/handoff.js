import { useEffect, useState } from "preact/hooks";
import { get, post, session } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useAction, useDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { usePlace } from "../../lib/router.js";
import { hasEnded, useRun } from "../../lib/runs.js";
import { recount } from "../../lib/store.js";
import { Approval } from "../../parts/approval.js";
import { FormDialog } from "../../parts/dialog.js";
import { Field, Unknown } from "../../parts/fields.js";
import { Icon } from "../../parts/icon.js";
import { Page } from "../../parts/page.js";
import { Failure, Loaded, Notice, Working } from "../../parts/states.js";
import { WithEvidence } from "../viewer/evidence.js";
import { Status, Words, isOpen, partiesOf } from "./labels.js";
import { Package } from "./package.js";

export function Handoff({ id }) {
  const load = useLoad(() => get(`handoffs/${id}`), [id], { poll: (now) => isOpen(now) && 5000 });
  const cite = usePlace().query.get("cite");
  const me = session.get();
  const ownRun = load.data?.sender === me.name && load.data.run_id;
  const chat = useLoad(() => ownRun && get(`runs/${ownRun}`), [ownRun]).data?.conversation_id;
  const body = (handoff) => {
    const { status, decided_by, delivery_id } = handoff;
    const isOwn = handoff.sender === me.name || me.role === "admin";
    return html`
      <div class="card stack">
        <div class="row">
          <${Status} status=${status} />${decided_by && html`<small>${t("Decided by")}: ${decided_by}</small>`}
        </div>
        ${handoff.package && html`<blockquote class="taught">${handoff.package.goal}</blockquote>`}
        <${Words} ...${handoff} />
        ${status === "offered" && isOwn && html`<${Unknown} readers=${[handoff.audience]} />`}
        ${handoff.may_decide && html`<${Deciding} handoff=${handoff} reload=${load.reload} />`}
      </div>
      ${status === "waiting" && isOwn && html`<${Delivery} id=${delivery_id} onEnd=${load.reload} />`}
      ${handoff.package ? html`<${Package} ...${handoff.package} runId=${isOwn && handoff.run_id} />` : html`<${Notice} tone="plain" icon="nothing">${t("What was handed over was erased with one of its sources.")}<//>`}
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
  return !hasEnded(run.status) && html`<${Working}>${t("Sending")}<//>`;
}

function Deciding({ handoff: { id, status }, reload }) {
  const [writing, setWriting] = useState(null);
  const decide = (decision) => post(`handoffs/${id}`, decision).finally(() => (reload(), recount()));
  const accept = useAction(() => decide({ accept: true }));
  const isOffered = status === "offered";
  return html`<${Failure} error=${accept.error} />
    <div class="row">
      ${isOffered && html`<button type="button" class="primary" aria-busy=${accept.busy} onClick=${accept.run}>${t("Accept")}</button>`}
      <button type="button" class=${isOffered ? undefined : "primary"} onClick=${() => setWriting("reply")}>
        ${t("Reply")}
      </button>
      <button type="button" onClick=${() => setWriting("reason")}>${t("Decline")}</button>
    </div>
    ${writing && html`<${Writing} id=${id} field=${writing} decide=${decide} onClose=${() => setWriting(null)} />`}`;
}

function Writing({ id, field, decide, onClose }) {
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
