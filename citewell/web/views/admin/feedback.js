import { moment } from "../../lib/format.js";
import { usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Section } from "../../components/page.js";
import { Badge, Empty, Loaded, ShowMore } from "../../components/states.js";
import { REASONS } from "../chat/feedback.js";
import { MakeCase } from "./cases.js";

export function Feedback() {
  const list = usePages("feedback", "feedback", { helpful: false });
  const card = ({ run_id, case_id, question, answer, reason, comment, user, created_at, trace_id }) =>
    html`<div class="card stack" key=${run_id}>
      <div class="row">
        <h3>${question}</h3>
        ${reason && html`<${Badge} tone="bad">${REASONS[reason] ?? reason}<//>`}
      </div>
      <blockquote>${answer ?? t("The answer was erased with one of its sources.")}</blockquote>
      ${comment && html`<p>${comment}</p>`}
      <div class="heading">
        <small
          >${user} · ${moment(created_at)}
          ${trace_id && html` · <a href="/traces/${trace_id}?run=${run_id}">${t("Why this answer")}</a>`}</small
        >
        <${MakeCase} runId=${run_id} made=${case_id} />
      </div>
    </div>`;
  return html`<${Section} title=${t("Answers that did not help")}>
    <${Loaded} load=${list}
      >${({ items }) => (items.length ? items.map(card) : html`<${Empty} icon="good" title=${t("Nobody has complained")} />`)}<//
    >
    <${ShowMore} list=${list} />
  <//>`;
}
