import { useState } from "preact/hooks";
import { endpoint, patch, post, remove } from "../../lib/api.js";
import { inForce, moment, shifted, size } from "../../lib/format.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Confirmed, FormDialog } from "../../parts/dialog.js";
import { Field, useForm } from "../../parts/fields.js";
import { Icon, IconButton } from "../../parts/icon.js";
import { versionUrl } from "../../parts/source-link.js";
import { Badge, Failure } from "../../parts/states.js";
import { isLocked } from "./locks.js";
import { Building, Status, Warnings, isBuilding } from "./status.js";

/** In the order in which they take effect. */
export const inOrder = (versions) =>
  versions.toSorted((a, b) => (a.effective_from ?? "").localeCompare(b.effective_from ?? "") || a.version - b.version);

export const Timeline = ({ document, reload }) =>
  html`<ol class="timeline">
    ${inOrder(document.versions)
      .reverse()
      .map(
        (version) =>
          html`<${Version} key=${version.version} document=${document} version=${version} reload=${reload} />`,
      )}
  </ol>`;

function Version({ document, version, reload }) {
  const { version: number, status, pages } = version;
  const path = `documents/${document.id}/versions/${number}`;
  const [dating, setDating] = useState(false);
  const act = useAction((address) => post(address).then(reload));
  const source = { document_id: document.id, version: number };
  const locked = isLocked(version.error, version.filename);
  const facts = [
    version.filename,
    size(version.size),
    pages > 1 && t("{count} pages", { count: pages }),
    t("added {moment}", { moment: moment(version.uploaded_at) }),
  ];
  const changes = html`
    ${["failed", "cancelled"].includes(status) && !locked && html`<button type="button" onClick=${() => act.run(`${path}/retry`)}>${t("Retry")}</button>`}
    ${isBuilding(version) && html`<button type="button" onClick=${() => act.run(`runs/${version.run_id}/cancel`)}>${t("Stop")}</button>`}
    <${IconButton} icon="calendar" label=${t("Set the dates")} onClick=${() => setDating(true)} />
    <${Confirmed}
      icon="trash"
      label=${t("Withdraw version {number}", { number })}
      verb=${t("Withdraw")}
      act=${() => remove(path).then(reload)}
    >
      ${t("Its content, and the answers that were made from it, are deleted for good.")}
    <//>
  `;
  return html`<li class=${version.in_force ? "current" : ""}>
    <div class="row">
      <h3>${t("Version {number}", { number })}</h3>
      ${version.in_force && html`<${Badge} tone="solid">${t("In force today")}<//>`}
      <${Status} version=${version} />
    </div>
    <p>${inForce(version)}</p>
    <small>${facts.filter(Boolean).join(" · ")}</small>
    <${Building} version=${version} />
    <${Warnings} version=${version} />
    <${Failure} error=${act.error ?? version.error} />
    ${locked && document.may_change && html`<small>${t("To enter its password, choose the file again with “Add a version”.")}</small>`}
    ${
      status !== "withdrawn" &&
      html`<div class="row">
        ${
          ["searchable", "ready"].includes(status) &&
          html`${pages && html`<a class="button" href=${versionUrl(source)}>${t("Open")}</a>`}
            <a class="button" href=${versionUrl(source, { view: pages && "text" })}>${t("What the parser read")}</a>`
        }
        <a
          class="button bare"
          href=${endpoint(`${path}/file`)}
          download
          aria-label=${t("Download")}
          title=${t("Download")}
          ><${Icon} name="download"
        /></a>
        ${document.may_change && changes}
      </div>`
    }
    ${dating && html`<${Dates} path=${path} version=${version} reload=${reload} onClose=${() => setDating(false)} />`}
  </li>`;
}

function Dates({ path, version, reload, onClose }) {
  const [{ from, last }, bind] = useForm({
    from: version.effective_from,
    last: version.effective_to && shifted(version.effective_to, -1),
  });
  // Sending a start that did not change would turn the day of an upload into a stated date, which settles conflicts.
  const changes = {
    effective_to: last ? shifted(last, 1) : null,
    ...(from === version.effective_from ? {} : { effective_from: from || null }),
  };
  return html`<${FormDialog}
    title=${t("Set the dates")}
    act=${() => patch(path, changes).then(reload)}
    onClose=${onClose}
  >
    <div class="pair">
      <${Field} type="date" max="9999-12-30" label=${t("In force from")} ...${bind("from")} />
      <${Field}
        type="date"
        min=${from}
        max="9999-12-30"
        label=${t("Last day in force")}
        hint=${t("Optional")}
        ...${bind("last")}
      />
    </div>
  <//>`;
}
