import { get, session } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { useStore } from "../../lib/store.js";
import { Icon } from "../../components/icon.js";
import { Loaded, Notice } from "../../components/states.js";

export function Welcome({ options: { collection, as_of, documents }, ask }) {
  const filters = { as_of, ...(documents.length ? { documents } : { collection }) };
  // A document that is still being read has nothing to suggest yet.
  const load = useLoad(() => get("suggestions", filters), [filters], {
    keep: true,
    poll: ({ questions }) => !questions.length && 3000,
  });
  const suggestions = ({ questions }) =>
    questions.length
      ? html`<ul class="suggestions" aria-label=${t("Questions from your documents")}>
          ${questions.map((question) => html`<li key=${question}><button type="button" onClick=${() => ask(question)}>${question}</button></li>`)}
        </ul>`
      : !documents.length &&
        html`<p class="quiet">${t("There are no documents here to answer from yet.")}</p>
          <a class="button" href="/library"><${Icon} name="upload" />${t("Add documents")}</a>`;
  return html`<div class="welcome">
    <h1>${t("What would you like to know?")}</h1>
    <p class="quiet">${t("Every answer shows where it comes from.")}</p>
    <${Loaded} load=${load}>${suggestions}<//>
    <${ConnectModel} />
  </div>`;
}

/** Tells an admin that answers are only quoted, and where to connect a chat model. */
function ConnectModel() {
  const { role, operator, has_chat_model } = useStore(session) ?? {};
  if (has_chat_model || role !== "admin") return null;
  return html`<${Notice}>
    ${t("Answers are quoted from the documents. With a chat model, Citewell also explains, compares and drafts.")}${" "}
    ${operator ? html`<a href="/admin/model">${t("Connect a model")}</a>` : t("The holder of the admin key can connect one.")}
  <//>`;
}
