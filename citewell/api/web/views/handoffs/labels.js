// What a handoff's state and its parties are called.
import { readerName } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Badge } from "../../parts/states.js";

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

export const partiesOf = ({ sender, to }) =>
  t("From {sender} to {receiver}", { sender, receiver: to.includes(":") ? readerName(to) : to });
