// All that the chat model was sent and said in a run. Each reading is audited, so it is fetched only when asked for.
import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Section } from "../../components/page.js";
import { Badge, ErrorNotice, Notice } from "../../components/states.js";

export function ModelTraces({ runId }) {
  const open = useAction(() => get(`runs/${runId}/model-traces`));
  const calls = open.result?.calls;
  return html`<${Section}
    title=${t("Model traces")}
    lead=${t("All that the model was sent and said, masked. Opening them is recorded in the audit log under your name.")}
    actions=${!calls && html`<button type="button" aria-busy=${open.busy} onClick=${open.run}>${t("Open the model traces")}</button>`}
  >
    <${ErrorNotice} error=${open.error} />
    ${calls?.length === 0 && html`<${Notice} tone="plain" icon="nothing" role="status">${t("There are none: no model was called, or they are no longer kept.")}<//>`}
    ${calls?.map((call) => html`<${Call} ...${call} />`)}
  <//>`;
}

const Call = ({ created_at, versions, input, output, failure }) =>
  html`<div class="card stack">
    <div class="row">
      <h3>${moment(created_at)}</h3>
      ${failure && html`<${Badge} tone="bad">${failure}<//>`}
    </div>
    <details>
      <summary>${t("Versions")}</summary>
      <pre>
${Object.entries(versions)
          .map((pair) => pair.join(": "))
          .join("\n")}</pre>
    </details>
    ${input.map(
      ({ role, text }) =>
        html`<details>
          <summary>${t("Sent as {role}", { role })}</summary>
          <pre>${text}</pre>
        </details>`,
    )}
    ${
      output &&
      html`<details open>
        <summary>${t("Its reply, unchecked")}</summary>
        <pre>${output}</pre>
      </details>`
    }
  </div>`;
