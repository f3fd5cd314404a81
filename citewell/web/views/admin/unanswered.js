import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Section } from "../../components/page.js";
import { Badge, LoadedList } from "../../components/states.js";
import { MakeCase } from "./cases.js";

export function Unanswered() {
  const load = useLoad(() => get("unanswered"), []);
  const row = ({ question, count, last_asked, run_id, trace_id }) =>
    html`<li key=${run_id}>
      <div class="grow">
        <strong>${question}</strong>
        <small>${moment(last_asked)} · <a href="/traces/${trace_id}?run=${run_id}">${t("Why this answer")}</a></small>
      </div>
      ${count > 1 && html`<${Badge} tone="warn">${t("{count} times", { count })}<//>`}
      <${MakeCase} runId=${run_id} />
    </li>`;
  return html`<${Section}
    title=${t("Unanswered questions")}
    lead=${t("A document may be missing, or not shared with those who ask.")}
  >
    <${LoadedList}
      load=${load}
      field="questions"
      row=${row}
      icon="check"
      title=${t("No question has gone unanswered")}
    />
  <//>`;
}
