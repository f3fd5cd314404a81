// A lesson as evidence: what it said, where it is from, and whether it still stands.
import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Facts } from "../../parts/page.js";
import { RunLink } from "../../parts/run-link.js";
import { lessonUrl, sourceLinks } from "../../parts/source-link.js";
import { Status } from "./labels.js";

export function CitedLesson({ lesson: { id, run_id, sources }, quote }) {
  const now = useLoad(() => get(`lessons/${id}`), [id]).data;
  const facts = [
    [t("Status"), now && html`<${Status} lesson=${now} /> ${now.reason}`],
    [t("Source run"), html`<${RunLink} id=${run_id} />`],
    [t("Sources"), sourceLinks(sources)],
  ];
  return html`<blockquote class="taught">${now?.text ?? quote}</blockquote>
    <small
      >${t("These are not a document's words. They were learnt from an earlier run, and approved by an admin.")}</small
    >
    <${Facts} facts=${facts} />
    <a href=${lessonUrl(id)}>${t("See the lesson")}</a>`;
}
