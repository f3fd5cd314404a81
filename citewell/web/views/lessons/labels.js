// What a lesson's kind and state are called.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Badge } from "../../components/states.js";

export const KINDS = { definition: t("Definition"), note: t("Note"), query: t("A query that worked") };
export const STATUSES = {
  proposed: ["warn", t("Awaits review")],
  replaying: ["info", t("Being replayed")],
  live: ["good", t("Approved")],
  quarantined: ["bad", t("Quarantined")],
  rejected: ["", t("Rejected")],
};

export function Status({ lesson: { status, in_use } }) {
  const [tone, name] = status === "live" && !in_use ? ["warn", t("Faded, not in use")] : STATUSES[status];
  return html`<${Badge} tone=${tone}>${name}<//>`;
}

export const weightOf = ({ weight }) => t("Weight {percent}%", { percent: Math.round(weight * 100) });
