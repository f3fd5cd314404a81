import { endpoint, get } from "../../lib/api.js";
import { readerName } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { detailOf } from "../../lib/messages.js";
import { hasEnded, start, useRun } from "../../lib/runs.js";
import { Approval } from "../../components/approval.js";
import { Delivery } from "../../components/delivery.js";
import { Dialog } from "../../components/dialog.js";
import { Field, useForm } from "../../components/fields.js";
import { ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";
import { FORMATS } from "./report-body.js";
import { Remake } from "./unavailable.js";

const OUTCOMES = {
  done: ["good", t("The report was sent.")],
  unknown: ["warn", t("It is not known whether it arrived. An admin has to find out.")],
  denied: ["plain", t("It was denied, and nothing was sent.")],
};

export function SendDialog({ id, incomplete, reload, onClose }) {
  const load = useLoad(() => get("destinations"), []);
  const [values, bind] = useForm({ destination: "", format: "pdf" });
  const destination = values.destination || load.data?.destinations[0]?.name;
  const { format } = values;
  const preview = useLoad(
    () => (destination ? get(`reports/${id}/delivery`, { destination, format }) : undefined),
    [id, destination, format],
  );
  const send = useAction(() => start(`reports/${id}/send`, { ...values, destination }));
  const form = ({ destinations }) => {
    if (!destinations.length) return html`<${Notice}>${t("An admin has to allow a destination first.")}<//>`;
    const options = destinations.map(({ name, audience }) => [name, `${name} · ${readerName(audience)}`]);
    return html`<form class="stack" onSubmit=${send.submit}>
      <${Field} label=${t("Destination")} options=${options} ...${bind("destination")} value=${destination} />
      <${Field} label=${t("Format")} options=${FORMATS} ...${bind("format")} />
      <${Loaded} load=${preview}>
        ${(delivery) =>
          html`${delivery.awaits_approval && html`<${Notice} tone="warn">${t("A copy for this destination is already waiting for approval.")}<//>`}
            <${Delivery} delivery=${delivery} file=${endpoint(`reports/${id}/file`, { format })} />
            ${incomplete && html`<${Notice} tone="warn">${t("Some of this report's sections failed.")}<//>`}
            <${Notice} tone="warn">${t("Once it is sent, the report cannot be recalled.")}<//>
            <${ErrorNotice} error=${send.error} />
            <footer>
              <button class="primary" aria-busy=${send.busy}>
                ${delivery.sent_before || delivery.awaits_approval ? t("Send another copy") : t("Send")}
              </button>
            </footer>`}
      <//>
      ${
        preview.error?.code === "audience_cannot_read" &&
        html`<footer>
          <${Remake} id=${id} destination=${destination}>${t("Make it again from what they may read")}<//>
        </footer>`
      }
    </form>`;
  };
  return html`<${Dialog} title=${t("Send a report")} onClose=${() => (onClose(), send.result && reload())}>
    ${send.result ? html`<${Outcome} id=${send.result.id} />` : html`<${Loaded} load=${load}>${form}<//>`}
  <//>`;
}

function Outcome({ id }) {
  const run = useRun(id);
  if (run.error) return html`<${ErrorNotice} error=${run.error} />`;
  if (run.status === "waiting" && run.approvalId) return html`<${Approval} id=${run.approvalId} />`;
  if (!hasEnded(run.status)) return html`<${Spinner}>${t("Sending")}<//>`;
  const [tone, said] = OUTCOMES[run.result?.status] ?? ["bad", t("It was not sent.")];
  return html`<${Notice} tone=${tone} role="status">${said} ${detailOf(run.result?.status, run.result?.detail)}<//>`;
}
