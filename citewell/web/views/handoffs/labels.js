// A handoff's state and parties, and what its receiver said.
import { useEffect } from "preact/hooks";
import { post } from "../../lib/api.js";
import { readerName } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { recount } from "../../lib/store.js";
import { Badge, Notice } from "../../components/states.js";

export const isOpen = ({ status }) => ["waiting", "offered", "accepted"].includes(status);

/** A reply stops being news once its sender has it on the screen. If that fails, it is only announced again. */
export function useMarkRead(handoff) {
  useEffect(() => {
    if (!handoff?.unread) return;
    const mark = () => document.hidden || post(`handoffs/${handoff.id}/read`).then(recount, () => {});
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [handoff?.unread]);
}

const STATUSES = {
  waiting: ["warn", t("Not sent yet")],
  offered: ["warn", t("Offered")],
  accepted: ["info", t("Accepted")],
  answered: ["good", t("Answered")],
  declined: ["bad", t("Declined")],
  failed: ["bad", t("Failed")],
  unknown: ["warn", t("May have arrived")],
  expired: ["", t("Expired")],
  withdrawn: ["", t("Withdrawn")],
};

export const Status = ({ status }) => html`<${Badge} tone=${STATUSES[status][0]}>${STATUSES[status][1]}<//>`;

export const receiverOf = ({ to }) => (to.includes(":") ? readerName(to) : to);

export const partiesOf = (handoff) => t("From {sender} to {receiver}", { ...handoff, receiver: receiverOf(handoff) });

export const ReceiverReply = ({ reason, reply }) => html`
  ${
    reason &&
    html`<${Notice} tone="warn"
      ><strong>${t("Reason")}</strong>
      <p class="lines">${reason}</p><//
    >`
  }
  ${
    reply &&
    html`<${Notice} tone="plain" icon="chat"
      ><strong>${t("The receiver's reply, unchecked")}</strong>
      <p class="lines">${reply}</p><//
    >`
  }
`;
