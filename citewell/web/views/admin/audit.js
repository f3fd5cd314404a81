// The audit log: searching, exporting and verifying it.
import { useState } from "preact/hooks";
import { endpoint, get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useAction, usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, url, useLocation } from "../../lib/router.js";
import { Secret } from "../../components/copy.js";
import { Dialog, DialogButton } from "../../components/dialog.js";
import { Field, TypedFilter } from "../../components/fields.js";
import { Icon, IconButton } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { Badge, ErrorNotice, LoadedList, Notice, ShowMore } from "../../components/states.js";

const FILTERS = ["search", "actor", "action", "since", "until", "run_id"];
const FORMATS = Object.entries({ csv: "CSV", jsonl: "JSONL" });
const ERASURE_POLL_MS = 2000;
const ACTIONS = new Map(
  Object.entries({
    approval: t("Approval"),
    audit: t("Audit log"),
    call: t("Tool call"),
    chat_model: t("Model"),
    collection: t("Collection"),
    connection: t("Connection"),
    database: t("Database"),
    destination: t("Destination"),
    document: t("Document"),
    erasure: t("Erasure"),
    export: t("Export"),
    glossary: t("Glossary"),
    group: t("Group"),
    handoff: t("Handoff"),
    instructions: t("Instructions"),
    key: t("Key"),
    lesson: t("Lesson"),
    limits: t("Limits"),
    link: t("Sign-in link"),
    model_trace: t("Model trace"),
    operation: t("Operation"),
    playbook: t("Playbook"),
    read: t("Reading a source"),
    review: t("Review list"),
    schedule: t("Schedule"),
    session: t("Session"),
    template: t("Template"),
    task: t("Task"),
    user: t("User"),
  }),
);
/** The commonest. Any other is shown as the log has it. */
const DECISIONS = new Map(
  Object.entries({
    added: t("added"),
    "asked again": t("asked again"),
    changed: t("changed"),
    dated: t("dated"),
    deleted: t("deleted"),
    disabled: t("disabled"),
    dismissed: t("dismissed"),
    downloaded: t("downloaded"),
    enabled: t("enabled"),
    linked: t("linked"),
    moved: t("moved"),
    opened: t("opened"),
    ranked: t("authority changed"),
    renamed: t("renamed"),
    resolved: t("resolved"),
    shared: t("shared"),
    transferred: t("owner changed"),
    unlinked: t("unlinked"),
    withdrawn: t("withdrawn"),
  }),
);
const TONES = { verified: "good", incomplete: "bad", forbid: "bad", failed: "bad", unknown: "warn" };

export function Audit() {
  const { query } = useLocation();
  const wanted = Object.fromEntries(FILTERS.map((name) => [name, query.get(name)]));
  const awaitsErasure = wanted.action === "erasure" && wanted.search;
  const list = usePages("audit", "entries", wanted, {
    poll: ({ items }) => awaitsErasure && !items.length && ERASURE_POLL_MS,
  });
  const choose = (name, value) => go(changed({ [name]: value }), { replace: true });
  const actions = html`
    ${FORMATS.map(([format, name]) => html`<a class="button" download href=${endpoint("audit/export", { ...wanted, format })} aria-label=${t("Export as {name}", { name })}><${Icon} name="download" />${name}</a>`)}
    <${DialogButton} icon="approvals" look="primary" label=${t("Verify")} dialog=${VerifyDialog} />
  `;
  return html`<${Section}
    title=${t("Audit log")}
    lead=${t("Who did what, the newest first. An export has every entry that fits the filters.")}
    actions=${actions}
  >
    <div class="filters audit">
      <${TypedFilter} name="search" label=${t("Document, subject or reason")} />
      <${TypedFilter} name="actor" label=${t("Actor")} placeholder=${t("Whole name")} />
      <${Field}
        label=${t("Action")}
        options=${[["", t("Any")], ...ACTIONS]}
        value=${wanted.action}
        set=${(value) => choose("action", value)}
      />
      <${TypedFilter} name="since" type="date" max="9999-12-31" label=${t("Since (UTC)")} />
      <${TypedFilter} name="until" type="date" max="9999-12-31" label=${t("Until (UTC)")} />
    </div>
    ${
      wanted.run_id &&
      html`<div class="row">
        <span class="chip"
          ><span>${t("Run")} ${wanted.run_id}</span
          ><${IconButton}
            icon="close"
            label=${t("Remove {name}", { name: wanted.run_id })}
            onClick=${() => choose("run_id", null)}
        /></span>
      </div>`
    }
    <div class="entries">
      <${LoadedList}
        load=${list}
        field="items"
        row=${(entry) => html`<${Entry} key=${entry.id} ...${entry} />`}
        icon="search"
        title=${t("No entry matches")}
      >
        ${awaitsErasure ? t("An erasure is recorded after the next clean-up. This page keeps looking.") : html`<a href="/admin/audit">${t("Clear the filters")}</a>`}
      <//>
    </div>
    <${ShowMore} list=${list} />
  <//>`;
}

function Entry({
  id,
  created_at,
  actor,
  action,
  subject,
  name,
  document_id,
  decision,
  why,
  run_id,
  request_id,
  digest,
  hash,
}) {
  const isDocument = subject.startsWith("doc_") && ["document", "read", "erasure"].includes(action);
  const details = [
    [t("Entry"), String(id)],
    [t("Time"), created_at],
    [t("Subject"), (name || isDocument) && html`<a href=${url("/admin/audit", { search: subject })}>${subject}</a>`],
    [t("Request"), request_id && html`<a href=${url("/admin/audit", { search: request_id })}>${request_id}</a>`],
    [t("Digest"), digest],
    [t("Hash"), hash],
  ];
  return html`<li>
    <div class="grow">
      <div class="row">
        <strong>${ACTIONS.get(action) ?? action}</strong>
        ${document_id ? html`<a href="/documents/${document_id}">${name}</a>` : html`<span>${name ?? (isDocument ? t("A deleted document ({id})", { id: subject.slice(0, 10) }) : subject)}</span>`}
        <${Badge} tone=${TONES[decision]}>${DECISIONS.get(decision) ?? decision}<//>
      </div>
      ${why && html`<p>${why}</p>`}
      <details>
        <summary>${actor} · ${moment(created_at)}</summary>
        <dl>
          ${details.map(
            ([name, value]) =>
              value &&
              html`<dt>${name}</dt>
                <dd><code>${value}</code></dd>`,
          )}
        </dl>
      </details>
    </div>
    ${run_id && html`<a class="button pill" href=${url("/admin/audit", { run_id })}>${t("This run's entries")}</a>`}
  </li>`;
}

function VerifyDialog({ onClose }) {
  const [head, setHead] = useState("");
  const check = useAction(() => get("audit/verify", { head: head.trim() }));
  const { intact, entries, fault, head: newest } = check.result ?? {};
  return html`<${Dialog} title=${t("Verify the audit log")} onClose=${onClose}>
    <form class="stack" onSubmit=${check.submit}>
      <p>${t("Each entry is hashed with the one before it, so a changed or missing entry breaks the chain.")}</p>
      <${Field}
        label=${t("An earlier head hash (optional)")}
        hint=${t("It also shows that the log up to then was not rewritten as a whole.")}
        autocomplete="off"
        spellcheck=${false}
        value=${head}
        set=${(value) => (setHead(value), check.reset())}
      />
      <${ErrorNotice} error=${check.error} />
      ${fault && html`<${Notice} tone="bad" role="alert"><strong>${t("The check failed.")}</strong> ${fault}<//>`}
      ${intact && html`<${Notice} tone="good" role="status">${t("The log is intact. Entries checked: {entries}.", { entries })}<//>`}
      ${intact && newest && html`<${Secret} label=${t("Head hash")} value=${newest} /><small>${t("Keep it somewhere else, and give it at the next check.")}</small>`}
      <footer><button class="primary" aria-busy=${check.busy}>${t("Verify")}</button></footer>
    </form>
  <//>`;
}
