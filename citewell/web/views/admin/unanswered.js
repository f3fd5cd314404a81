import { useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Section } from "../../components/page.js";
import { Badge, Empty, Loaded, ShowMore } from "../../components/states.js";
import { MakeCase } from "./cases.js";
import { ReviewActions, StateFilter, useReviewState } from "./review.js";

const AT_FIRST = 50;

export function Unanswered() {
  const state = useReviewState();
  const load = useLoad(async () => (await get("unanswered", { state })).questions, [state]);
  const [most, setMost] = useState(AT_FIRST);
  const card = (item) => {
    const { id, question, similar, count, people, user, last_asked, run_id, trace_id } = item;
    return html`<div class="card stack" key=${id}>
      <div class="row">
        <h3>${question}</h3>
        ${count > 1 && html`<${Badge} tone="warn">${t("{count} times", { count })}<//>`}
        ${people > 1 && html`<${Badge}>${t("{count} people", { count: people })}<//>`}
      </div>
      ${
        similar.length > 0 &&
        html`<details open=${similar.length <= 3}>
          <summary>${t("Also asked as")}</summary>
          <ul class="wordings">
            ${similar.map((each) => html`<li>${each}</li>`)}
          </ul>
        </details>`
      }
      <small
        >${user} · ${moment(last_asked)} ·${" "}
        <a href="/traces/${trace_id}?run=${run_id}">${t("Why this answer")}</a></small
      >
      <${ReviewActions} list="unanswered" item=${item} asker=${user} reload=${load.reload}
        ><${MakeCase} runId=${run_id}
      /><//>
    </div>`;
  };
  const none = state === "open" ? t("No unanswered question is waiting") : t("There are none");
  const body = (all) =>
    all.length
      ? html`${all.slice(0, most).map(card)}
          <${ShowMore} list=${{ data: { hasMore: all.length > most }, more: () => setMost(most + AT_FIRST) }} />`
      : html`<${Empty} icon="check" title=${none} />`;
  return html`<${Section}
    title=${t("Unanswered questions")}
    lead=${t("A document may be missing, or not shared with those who ask.")}
    actions=${html`<${StateFilter} />`}
  >
    <${Loaded} load=${load}>${body}<//>
  <//>`;
}
