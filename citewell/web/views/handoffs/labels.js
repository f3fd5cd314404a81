// A handoff's state and parties, and what its receiver said.
import { readerName } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Badge, Notice } from "../../components/states.js";

export const isOpen = ({ status }) => ["waiting", "offered", "accepted"].includes(status);

const STATUSES = {
  waiting: ["warn", t("Not sent yet")],
  offered: ["warn", t("Offered")],
  accepted: ["info", t("Accepted")],
  answered: ["good", t("Answered")],
  declined: ["bad", t("Declined")],
  failed: ["bad", t("Failed")],
  unknown: ["warn", t("May have arrived")],
  expired: ["", t("Expired")],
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
