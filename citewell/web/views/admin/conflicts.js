import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConflictSides } from "../../components/citations.js";
import { Section } from "../../components/page.js";
import { SourceLink } from "../../components/source-link.js";
import { Badge, Empty, Loaded, LoadedList } from "../../components/states.js";
import { ReviewActions, StateFilter, useReviewState } from "./review.js";

export function Conflicts() {
  const state = useReviewState();
  const conflicts = useLoad(async () => (await get("conflicts", { state })).conflicts, [state]);
  const none = state === "open" ? t("No conflict is waiting") : t("There are none");
  const flags = useLoad(async () => (await get("flags")).flags, []);
  const conflict = ({ id, state, summary, citations, winner, reason, settled, count, last_seen }) =>
    html`<div class="card stack" key=${id}>
      <div class="row">
        <h3>${summary}</h3>
        ${!winner && html`<${Badge} tone="warn">${t("Undecided")}<//>`}
        ${settled && html`<${Badge} tone="good">${t("Now settled")}<//>`}
        ${count > 1 && html`<${Badge}>${t("{count} times", { count })}<//>`}
      </div>
      <${ConflictSides} citations=${citations} winner=${winner} />
      <small>${reason} · ${moment(last_seen)}</small>
      <${ReviewActions} list="conflicts" item=${{ id, state }} reload=${conflicts.reload} />
    </div>`;
  const flag = (each) =>
    html`<li>
      <div class="grow">
        <p><${SourceLink} source=${each} /></p>
        <small>${each.message}</small>
      </div>
    </li>`;
  return html`
    <${Section}
      title=${t("Recurring conflicts")}
      lead=${t("Correct one of the documents, or give the right one a higher authority.")}
      actions=${html`<${StateFilter} />`}
    >
      <${Loaded} load=${conflicts}
        >${(all) => (all.length ? all.map(conflict) : html`<${Empty} icon="check" title=${none} />`)}<//
      >
    <//>
    <${Section}
      title=${t("Instructions in documents")}
      lead=${t("Sentences that speak to a model. They are kept out of answers.")}
    >
      <${LoadedList} load=${flags} row=${flag} icon="check" title=${t("None was found")} />
    <//>
  `;
}
