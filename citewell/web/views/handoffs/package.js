// What was handed over, with what is confirmed kept apart from what is not.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Marker, Sources } from "../../parts/citations.js";
import { Facts } from "../../parts/page.js";
import { Badge, Notice } from "../../parts/states.js";
import { ANSWERERS } from "./handing.js";

const OUTCOMES = { done: ["good", t("Done")], unknown: ["warn", t("Outcome unknown")] };
const keyOf = (citation) => citation.id;

/** `runId` is given to those who may open the run's trace. */
export function Package({
  facts,
  guesses,
  evidence,
  actions,
  failures,
  risks,
  next_steps,
  answered_by,
  trace_id,
  filtered,
  runId,
}) {
  const fact = ({ text, evidence_ids }) =>
    html`${text}${evidence.filter(({ id }) => evidence_ids.includes(id)).map((each) => html`<${Marker} citation=${each} cite=${each.id} />`)}`;
  const action = ({ tool, arguments: given, status, detail }) => {
    const [tone, name] = OUTCOMES[status] ?? ["", status];
    return html`<div class="row"><strong>${tool}</strong><${Badge} tone=${tone}>${name}<//></div>
      ${Object.keys(given).length > 0 && html`<code>${JSON.stringify(given)}</code>`}${detail && html`<small>${detail}</small>`}`;
  };
  const parts = [
    [t("Next steps"), next_steps],
    [t("Confirmed facts"), facts.map(fact)],
    [t("Guesses, which nothing has checked"), guesses],
    [t("What was done"), actions.map(action)],
    [t("Failures"), failures],
    [t("Risks"), risks],
  ];
  const trace =
    trace_id &&
    (runId
      ? html`<a href="/traces/${trace_id}?run=${runId}"><code>${trace_id}</code></a>`
      : html`<code>${trace_id}</code>`);
  return html`
    ${filtered && html`<${Notice}>${t("Parts are left out, because the receiver, or you, may not read all that the run read.")}<//>`}
    ${parts.map(
      ([title, items]) =>
        items.length > 0 &&
        html`<section class="prose">
          <h2>${title}</h2>
          <ul>
            ${items.map((item) => html`<li class="lines">${item}</li>`)}
          </ul>
        </section>`,
    )}
    ${
      evidence.length > 0 &&
      html`<section class="stack">
        <h2>${t("Evidence")}</h2>
        <${Sources} citations=${evidence} keyOf=${keyOf} />
      </section>`
    }
    <${Facts}
      facts=${[
        [t("Who answers the user"), ANSWERERS[answered_by]],
        [t("Trace"), trace],
      ]}
    />
  `;
}
