// A server's tool, in the server's own words, and an admin's approval of exactly those.
import { useState } from "preact/hooks";
import { put, remove } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConfirmButton, FormDialog } from "../../components/dialog.js";
import { Checkbox } from "../../components/fields.js";
import { Badge, Notice } from "../../components/states.js";

const STATUSES = {
  pending: ["warn", t("Needs approval")],
  approved: ["good", t("Approved")],
  changed: ["bad", t("Changed, and withheld")],
  unusable: ["", t("Unusable")],
};

export function Tool({ path, tool, reload }) {
  // What is being read stays as it was opened, so that its digest is the one that is approved.
  const [read, setRead] = useState(null);
  const { name, definition, status, reads_only, warning } = tool;
  const [tone, state] = STATUSES[status];
  return html`<li>
    <div class="grow">
      <strong>${name}</strong>
      <small class="clamped">${definition.description}</small>
      ${warning && html`<p class="error">${warning}</p>`}
    </div>
    ${status === "approved" && reads_only && html`<${Badge} tone="info">${t("Runs without asking")}<//>`}
    <${Badge} tone=${tone}>${state}<//>
    ${status !== "unusable" && html`<button type="button" aria-label=${t("Review {name}", { name })} onClick=${() => setRead(tool)}>${t("Review")}</button>`}
    ${
      status === "approved" &&
      html`<${ConfirmButton}
        icon="close"
        label=${t("Withdraw {name}", { name })}
        verb=${t("Withdraw")}
        act=${() => remove(path).then(reload)}
      >
        ${t("It is no longer offered, and approvals that wait for it become void.")}
      <//>`
    }
    ${read && html`<${ReviewDialog} path=${path} tool=${read} reload=${reload} onClose=${() => setRead(null)} />`}
  </li>`;
}

const wordsOf = ({ description, parameters }) => [description, JSON.stringify(parameters, null, 2)];

function ReviewDialog({ path, tool: { name, status, definition, before, reads_only, warning }, reload, onClose }) {
  const [readsOnly, setReadsOnly] = useState(status === "approved" && reads_only);
  const act = () => put(path, { digest: definition.digest, reads_only: readsOnly }).finally(reload);
  const [now, then] = [wordsOf(definition), wordsOf(before ?? definition)];
  const part = (title, at) =>
    html`<h3>${title}</h3>
      ${
        now[at] === then[at]
          ? html`<pre>${now[at]}</pre>`
          : html`<div class="change definition">
              <small>${t("As approved")}</small><del>${then[at]}</del><small>${t("Now")}</small><ins>${now[at]}</ins>
            </div>`
      }`;
  return html`<${FormDialog}
    title=${name}
    verb=${status === "approved" ? t("Save") : t("Approve")}
    act=${act}
    onClose=${onClose}
    fromTop
  >
    ${warning && html`<${Notice} tone="bad">${warning}<//>`}
    ${
      before &&
      html`<${Notice} tone="warn">
        ${now.every((words, at) => words === then[at]) ? t("Something that is not shown here has changed, such as its title or what it returns.") : t("The server has changed it since it was approved.")}
      <//>`
    }
    <small>${t("These are the server's own words, and the model is shown them.")}</small>
    ${[t("Description"), t("Arguments")].map(part)}
    <small>${t("Digest")}: <code>${definition.digest}</code></small>
    <${Checkbox} label=${t("It only reads: run it without asking")} value=${readsOnly} set=${setReadsOnly} />
    ${readsOnly && html`<${Notice} tone="warn">${t("Anything that a run has read can then be sent to this server, and nobody is asked.")}<//>`}
  <//>`;
}
