import { moment } from "../../lib/format.js";
import { usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Section } from "../../components/page.js";
import { Badge, Empty, Loaded, ShowMore } from "../../components/states.js";
import { REASONS } from "../chat/feedback.js";
import { MakeCase } from "./cases.js";
import { ReviewActions, StateFilter, useReviewState } from "./review.js";

export function Feedback() {
  const state = useReviewState();
  const list = usePages("feedback", "feedback", { helpful: false, state });
  const card = (item) => {
    const { run_id, case_id, question, answer, reason, comment, user, created_at, trace_id } = item;
    return html`<div class="card stack" key=${run_id}>
      <div class="row">
        <h3>${question}</h3>
        ${reason && html`<${Badge} tone="bad">${REASONS[reason] ?? reason}<//>`}
      </div>
      <blockquote>${answer ?? t("The answer was erased with one of its sources.")}</blockquote>
      ${comment && html`<p>${comment}</p>`}
      <small
        >${user} · ${moment(created_at)}
        ${trace_id && html` · <a href="/traces/${trace_id}?run=${run_id}">${t("Why this answer")}</a>`}</small
      >
      <${ReviewActions} list="feedback" item=${item} asker=${user} reload=${list.reload}
        ><${MakeCase} runId=${run_id} made=${case_id}
      /><//>
    </div>`;
  };
  const none = state === "open" ? t("No complaint is waiting") : t("There are none");
  return html`<${Section} title=${t("Answers that did not help")} actions=${html`<${StateFilter} />`}>
    <${Loaded} load=${list}
      >${({ items }) => (items.length ? items.map(card) : html`<${Empty} icon="good" title=${none} />`)}<//
    >
    <${ShowMore} list=${list} />
  <//>`;
}
