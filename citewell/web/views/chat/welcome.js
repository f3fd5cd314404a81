import { currentUser, get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Icon } from "../../components/icon.js";
import { Loaded } from "../../components/states.js";
import { Checklist } from "../admin/checklist.js";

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
    ${currentUser().role === "admin" && html`<${Checklist} />`}
  </div>`;
}
