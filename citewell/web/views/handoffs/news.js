// Tells a sender, on whatever page they are, that a handoff of theirs has been answered or has come back.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Notice } from "../../components/states.js";
import { usePendingItems } from "../navigation.js";

function inWords({ status, decided_by, to }, count) {
  if (count > 1) return t("There is news of {count} of your handoffs", { count });
  if (status === "answered") return t("{name} has replied to your handoff", { name: decided_by ?? to });
  return t("Your handoff came back without an answer");
}

export function HandoffNews() {
  const unread = usePendingItems("handoffs", { unread: true });
  const [first] = unread;
  if (!first) return null;
  const href = unread.length > 1 ? "/handoffs" : `/handoffs/${first.id}`;
  return html`<div class="news">
    <${Notice} icon="handoff"><a href=${href}>${inWords(first, unread.length)}</a><//>
  </div>`;
}
