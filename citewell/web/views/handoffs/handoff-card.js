// A conversation's handoffs, each under the turn that it came from.
import { all, get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Icon } from "../../components/icon.js";
import { ReceiverReply, Status, isOpen, receiverOf, useMarkRead } from "./labels.js";

const POLL_MS = 10_000;

const ofConversation = async (id) => (id ? (await all("handoffs", "handoffs", { conversation_id: id })).reverse() : []);

export function useHandoffs(id, turns) {
  // An agent or a task can hand over by itself.
  const paused = turns.filter(
    ({ options, status }) => options.kind !== "answer" && !["queued", "running"].includes(status),
  );
  return useLoad(() => ofConversation(id), [id, paused.map((turn) => turn.status)], { keep: true }).data ?? [];
}

export function HandoffCard({ handoff: listed }) {
  const load = useLoad(() => (isOpen(listed) ? get(`handoffs/${listed.id}`) : listed), [listed.status], {
    poll: (now) => isOpen(now) && POLL_MS,
  });
  const handoff = load.data ?? listed;
  useMarkRead(handoff);
  return html`<div class="card stack handed" aria-live="polite">
    <div class="row">
      <${Icon} name="handoff" />
      <a href="/handoffs/${handoff.id}">${t("Handed to {receiver}", { receiver: receiverOf(handoff) })}</a>
      <${Status} status=${handoff.status} />
      <small>${handoff.decided_by}</small>
    </div>
    <${ReceiverReply} ...${handoff} />
  </div>`;
}
