// What the review lists share: choosing which items to see, and working one off.
import { useState } from "preact/hooks";
import { post, put } from "../../lib/api.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { hasEnded, useRun } from "../../lib/runs.js";
import { Sources } from "../../components/citations.js";
import { Icon } from "../../components/icon.js";
import { Prose } from "../../components/prose.js";
import { Badge, ErrorNotice, Spinner } from "../../components/states.js";

const STATES = Object.entries({ open: t("Unresolved"), resolved: t("Resolved"), dismissed: t("Dismissed") });

/** Which items the address asks for. */
export function useReviewState() {
  const wanted = useLocation().query.get("state");
  return STATES.find(([state]) => state === wanted)?.[0] ?? "open";
}

export function StateFilter() {
  const shown = useReviewState();
  const choose = (state) => go(changed({ state }), { replace: true });
  return STATES.map(
    ([state, name]) =>
      html`<button type="button" class="pill" aria-pressed=${state === shown} onClick=${() => choose(state)}>
        ${name}
      </button>`,
  );
}

/**
 * An item's buttons, and the answer once it has been asked again. `children` are further buttons.
 * @param {{list: string, item: {id: string, state: string}, asker?: string, reload: () => void, children?: Children}} props
 */
export function ReviewActions({ list, item: { id, state }, asker, reload, children }) {
  const [runId, setRunId] = useState("");
  const mark = useAction((next) => put(`review/${list}/${id}`, { state: next }).then(reload));
  const ask = useAction(async () => setRunId((await post(`review/${list}/${id}/ask`)).id));
  const marking = (next, label, look = "") =>
    html`<button type="button" class=${look} aria-busy=${mark.busy} onClick=${() => mark.run(next)}>${label}</button>`;
  return html`
    <div aria-live="polite" class="asked-again">${runId && html`<${NewAnswer} key=${runId} id=${runId} />`}</div>
    <${ErrorNotice} error=${ask.error ?? mark.error} />
    <div class="row">
      ${state === "open" ? [marking("resolved", t("Resolve"), "primary"), marking("dismissed", t("Dismiss"))] : marking("open", t("Reopen"))}
      <button type="button" aria-busy=${ask.busy} onClick=${ask.run}>
        <${Icon} name="retry" />${asker ? t("Ask again as {name}", { name: asker }) : t("Ask again as the last asker")}
      </button>
      ${children}
    </div>
  `;
}

const OUTCOMES = {
  answered: ["good", t("Answered now")],
  abstained: ["warn", t("Still no answer")],
  conflict: ["warn", t("Conflicting sources")],
};
/** With no key, a citation opens its document on a page of its own. */
const keyOf = () => "";

function NewAnswer({ id }) {
  const { status, result, error } = useRun(id);
  if (!hasEnded(status)) return html`<${Spinner} />`;
  if (!result) return html`<${ErrorNotice} error=${error ?? { detail: t("Something went wrong.") }} />`;
  const answer = /** @type {Api.Answer} */ (result);
  const [tone, outcome] = OUTCOMES[answer.status] ?? [];
  return html`<div class="stack">
    ${outcome && html`<div class="row"><${Badge} tone=${tone}>${outcome}<//></div>`}
    <${Prose} ...${answer} keyOf=${keyOf} quoted=${!answer.model} />
    <${Sources} citations=${answer.citations} keyOf=${keyOf} />
    <small
      >${t("It was asked with their permissions, without their private files, and is in the audit log.")}${" "}
      <a href="/traces/${answer.trace_id}?run=${id}">${t("Why this answer")}</a></small
    >
  </div>`;
}
