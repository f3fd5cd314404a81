// One document: who reads it, its versions on a timeline, and what changed between them.
import { useEffect, useState } from "preact/hooks";
import { get, patch, remove } from "../../lib/api.js";
import { collectionName, readersOf } from "../../lib/format.js";
import { useDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go } from "../../lib/router.js";
import { useStore } from "../../lib/store.js";
import { dismiss, upload, uploads } from "../../lib/uploads.js";
import { DeleteSourceButton } from "../../components/dependents.js";
import { DialogButton, FormDialog } from "../../components/dialog.js";
import { Field, FileButton, Readers, useEdits, useForm } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { Page, Section } from "../../components/page.js";
import { followable } from "../../components/source-link.js";
import { Loaded } from "../../components/states.js";
import { Diff } from "./diff.js";
import { RenameDialog } from "./move.js";
import { Timeline } from "./timeline.js";
import { AuthorityField } from "./upload-dialog.js";
import { UploadRow } from "./upload-list.js";
import { MergeDialog, VersionHints } from "./version-hints.js";
import { PasswordField, isBuilding, isLocked } from "./version-status.js";

export function Document({ id }) {
  const mine = useStore(uploads).filter((each) => each.place === id);
  const sending = mine.filter((each) => !each.documentId);
  const shown = mine.filter((each) => !each.documentId || each.datesKept);
  const load = useLoad(() => get(`documents/${id}`), [id, mine.length - sending.length], {
    keep: true,
    poll: ({ versions }) => versions.some(isBuilding) && 1000,
  });
  const [sharing, setSharing] = useState(false);
  const [file, setFile] = useState(/** @type {PickedFile | null} */ (null));
  const [library] = useDraft("library-address", "/library");
  const document = load.data;
  // It has been merged into another.
  useEffect(
    () => void (!load.loading && document && document.id !== id && go(`/documents/${document.id}`, { replace: true })),
    [document],
  );
  const onMerged = (merged) => go(`/documents/${merged.id}`, { replace: true });
  const erase = async () => {
    await remove(`documents/${id}`);
    dismiss((each) => each.documentId === id);
    go(library, { replace: true });
  };
  const actions = html`<a class="button" href="/chat?document=${id}"><${Icon} name="chat" />${t("Ask about it")}</a> ${
      document?.may_change &&
      html`<${DeleteSourceButton} path="documents/${id}" label=${t("Delete")} act=${erase}
        >${t("{name} is deleted for good, with all its versions and the answers that were made from it.", { name: document.key })}<//
      >`
    }`;
  /** @param {Api.Document} document */
  const hints = (document, newest = document.versions.at(-1)) =>
    document.may_change &&
    newest?.status === "ready" &&
    html`<${VersionHints}
      key=${[document.id, newest.version].join()}
      document=${document}
      version=${newest}
      onDated=${load.reload}
      onMerged=${onMerged}
    />`;
  /** @param {Api.Document} document */
  const details = (document) => html`
    ${hints(document)}
    <div class="card heading">
      <dl>
        <dt>${t("Collection")}</dt>
        <dd>${collectionName(document.collection)}</dd>
        <dt>${t("Owner")}</dt>
        <dd>${document.owner}</dd>
        <dt>${t("Readers")}</dt>
        <dd>${readersOf(document)}</dd>
        <dt>${t("Authority")}</dt>
        <dd>${document.authority}</dd>
        ${
          document.source_url &&
          html`<dt>${t("At the source")}</dt>
            <dd>
              ${followable(document.source_url) ? html`<a href=${document.source_url} target="_blank" rel="noreferrer">${document.source_url}</a>` : document.source_url}
            </dd>`
        }
      </dl>
      ${
        document.may_change &&
        html`<div class="row">
          ${!document.origin?.startsWith("src_") && html`<button type="button" onClick=${() => setSharing(true)}><${Icon} name="handoff" />${t("Share")}</button>`}
          <${DialogButton}
            icon="edit"
            look="button"
            label=${t("Rename or move")}
            dialog=${RenameDialog}
            document=${document}
            reload=${load.reload}
          />
        </div>`
      }
    </div>
    <${Section}
      title=${t("Versions")}
      actions=${document.may_change && html`${!document.origin && html`<${DialogButton} label=${t("Merge into another")} dialog=${MergeDialog} document=${document} onMerged=${onMerged} />`}<${FileButton} multiple=${false} take=${([chosen]) => setFile(chosen)}><${Icon} name="upload" />${t("Add a version")}<//>`}
    >
      ${
        shown.length > 0 &&
        html`<ul class="tray">
          ${shown.map((each) => html`<${UploadRow} key=${each.id} item=${each} />`)}
        </ul>`
      }
      <${Timeline} document=${document} reload=${load.reload} />
    <//>
    <${Diff} document=${document} />
    ${sharing && html`<${ShareDialog} document=${document} reload=${load.reload} onClose=${() => setSharing(false)} />`}
    ${file && html`<${NewVersion} document=${document} file=${file.file} onClose=${() => setFile(null)} />`}
  `;
  return html`<${Page}
    title=${document?.title ?? t("Document")}
    lead=${document?.key}
    back=${[library, t("Library")]}
    actions=${document && actions}
    narrow
  >
    <${Loaded} load=${load}>${details}<//>
  <//>`;
}

function ShareDialog({ document, reload, onClose }) {
  const [, bind, save] = useEdits(document, reload);
  const send = (changes, expected) =>
    patch(`documents/${document.id}`, {
      ...changes,
      ...("authority" in changes && { authority: Number(changes.authority) }),
      expected,
    });
  return html`<${FormDialog} title=${document.key} act=${() => save(send)} onClose=${onClose}>
    <${Readers} label=${t("Who may read")} hint=${t("Its owner and admins always may.")} ...${bind("readers")} />
    <${AuthorityField} ...${bind("authority")} />
  <//>`;
}

function NewVersion({ document: { id, key, collection, versions }, file, onClose }) {
  const [{ from, password }, bind] = useForm({ from: "", password: "" });
  const wasLocked = isLocked(versions.at(-1).error, file.name);
  return html`<${FormDialog}
    title=${t("Add a version")}
    verb=${t("Add")}
    act=${() => upload([{ file, key }], { collection, effective_from: from, password }, id)}
    onClose=${onClose}
  >
    <p class="quiet">${file.name}</p>
    <${Field}
      type="date"
      label=${t("In force from")}
      hint=${t("Without a date, it is in force from today.")}
      ...${bind("from")}
    />
    ${wasLocked && html`<${PasswordField} ...${bind("password")} />`}
  <//>`;
}
