import { useState } from "preact/hooks";
import { endpoint, patch, post, remove } from "../../lib/api.js";
import { inForce, moment, shifted, size } from "../../lib/format.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { DeleteSourceButton } from "../../components/dependents.js";
import { FormDialog, STAY_OPEN } from "../../components/dialog.js";
import { Field, useEdits } from "../../components/fields.js";
import { Icon, IconButton } from "../../components/icon.js";
import { versionUrl } from "../../components/source-link.js";
import { Badge, ErrorNotice, Notice } from "../../components/states.js";
import { IngestProgress, Status, Warnings, isBuilding, isLocked, mayPassNextTime } from "./version-status.js";

const UNREADABLE = ["failed", "cancelled"];

/** In the order in which they take effect. */
export const inOrder = (versions) =>
  versions.toSorted((a, b) => (a.effective_from ?? "").localeCompare(b.effective_from ?? "") || a.version - b.version);

export const Timeline = ({ document, reload }) =>
  html`<ol class="timeline">
    ${inOrder(document.versions.filter((each) => document.may_change || !UNREADABLE.includes(each.status)))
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
    ${["failed", "cancelled"].includes(status) && mayPassNextTime(version.error) && html`<button type="button" onClick=${() => act.run(`${path}/retry`)}>${t("Retry")}</button>`}
    ${isBuilding(version) && html`<button type="button" onClick=${() => act.run(`runs/${version.run_id}/cancel`)}>${t("Stop")}</button>`}
    <${IconButton} icon="calendar" label=${t("Set the dates")} onClick=${() => setDating(true)} />
    <${DeleteSourceButton}
      path="documents/${document.id}"
      version=${number}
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
    <${IngestProgress} version=${version} />
    <${Warnings} version=${version} />
    <${ErrorNotice} error=${act.error ?? version.error} />
    ${locked && document.may_change && html`<small>${t("To enter its password, choose the file again with “Add a version”.")}</small>`}
    ${
      status !== "withdrawn" &&
      html`<div class="row">
        ${
          ["searchable", "ready"].includes(status) &&
          html`<a class="button" href=${versionUrl(source)}>${pages ? t("Open") : t("Read")}</a>
            ${pages && html`<a class="button" href=${versionUrl(source, { view: "text" })}>${t("What the parser read")}</a>`}`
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

const QUESTIONS = {
  in_force_at_once: [
    t("Without a start date, this version is in force at once. To hold it back, give it a later date."),
    t("Put it in force now"),
  ],
  out_of_force_at_once: [
    t("Without a start date, this version counts as the oldest, and is no longer the one in force today."),
    t("Take it out of force now"),
  ],
};

const asDates = ({ from, last }) => ({ effective_from: from, effective_to: last && shifted(last, 1) });

function Dates({ path, version, reload, onClose }) {
  const { effective_from, effective_to } = version;
  const [{ from, last }, bind, save] = useEdits(
    { from: effective_from, last: effective_to && shifted(effective_to, -1) },
    reload,
  );
  const [question, setQuestion] = useState(null);
  const setDay = (name, day) => (setQuestion(null), bind(name).set(day || null));
  const send = (changes, expected) =>
    patch(path, { ...asDates(changes), expected: asDates(expected), confirm: question !== null });
  const act = () =>
    save(send).catch((problem) => {
      if (!QUESTIONS[problem.code]) throw problem;
      setQuestion(QUESTIONS[problem.code]);
      return STAY_OPEN;
    });
  return html`<${FormDialog}
    title=${t("Set the dates")}
    verb=${question?.[1]}
    danger=${question !== null}
    act=${act}
    onClose=${onClose}
  >
    <div class="pair">
      <${Field}
        type="date"
        max="9999-12-30"
        label=${t("In force from")}
        value=${from}
        set=${(day) => setDay("from", day)}
      />
      <${Field}
        type="date"
        min=${from}
        max="9999-12-30"
        label=${t("Last day in force")}
        hint=${t("Optional")}
        value=${last}
        set=${(day) => setDay("last", day)}
      />
    </div>
    ${question && html`<${Notice} tone="warn" role="alert">${question[0]}<//>`}
  <//>`;
}
