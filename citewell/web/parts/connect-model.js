// Tells an admin that answers are only quoted, and where to connect a chat model.
import { session } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { useStore } from "../lib/store.js";
import { Notice } from "./states.js";

export function ConnectModel() {
  const { role, operator, has_chat_model } = useStore(session);
  if (has_chat_model || role !== "admin") return null;
  return html`<${Notice}>
    ${t("Answers are quoted from the documents. With a chat model, Citewell also explains, compares and drafts.")}${" "}
    ${operator ? html`<a href="/admin/model">${t("Connect a model")}</a>` : t("The holder of the admin key can connect one.")}
  <//>`;
}
