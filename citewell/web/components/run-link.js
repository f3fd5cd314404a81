// A run's id, which opens what the run answered. Its conversation is for its owner alone.
import { get } from "../lib/api.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { Dialog, DialogButton } from "./dialog.js";
import { WrongLessons } from "./fallbacks.js";
import { Loaded, Notice } from "./states.js";

/** @param {{id: string}} props */
export const RunLink = ({ id }) =>
  html`<${DialogButton}
    look="link"
    label=${html`<code>${id}</code>`}
    dialog=${Dialog}
    title=${t("What the run answered")}
    ><${Result} id=${id}
  /><//>`;

/** @param {{id: string}} props */
function Result({ id }) {
  const load = useLoad(() => get(`runs/${id}`), [id]);
  if (load.error?.status === 404)
    return html`<${Notice} tone="plain">${t("This run is someone else's, or was deleted.")}<//>`;
  /** @param {Api.Run} run */
  const shown = ({ result }) => {
    if (result?.report_id) return html`<a href="/reports/${result.report_id}">${t("Open the report")}</a>`;
    if (!result?.trace_id) return html`<${Notice} tone="plain" icon="nothing">${t("No answer")}<//>`;
    return html`<div class="stack">
      <${WrongLessons} degraded=${result.degraded} />
      <blockquote>${result.text}</blockquote>
      <a href="/traces/${result.trace_id}?run=${id}">${t("Why this answer")}</a>
    </div>`;
  };
  return html`<${Loaded} load=${load}>${shown}<//>`;
}
