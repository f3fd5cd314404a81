// An attached file is a private document in the user's own collection. Questions then look only in the attached ones.
import { useEffect } from "preact/hooks";
import { currentUser, get, remove } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { useStore } from "../../lib/store.js";
import { dismiss, upload, uploads } from "../../lib/uploads.js";
import { Dependents } from "../../components/dependents.js";
import { FormDialog } from "../../components/dialog.js";
import { Icon, IconButton } from "../../components/icon.js";
import { ErrorNotice, Loaded } from "../../components/states.js";
import { UploadRow } from "../library/upload-list.js";

const isBeingRead = (document) => document.versions.at(-1).status === "processing";
const hasFailed = (document) => document.versions.at(-1).status === "failed";

/** The server knows an attachment by this key. Under its bare name, it would become a version of any namesake. */
const apart = ({ file }) => ({ file, key: `attached/${1e9 + Math.floor(Math.random() * 9e9)}/${file.name}` });

/** The documents by their ids. One that was merged is found under the id that it had. */
async function documentsOf(ids) {
  const listed = ids.length ? (await get("documents", { ids })).documents : [];
  const merged = (id) =>
    get(`documents/${id}`).then(
      (document) => ({ ...document, id }),
      () => [],
    );
  return (await Promise.all(ids.map((id) => listed.find((each) => each.id === id) ?? merged(id)))).flat();
}

export function useAttachments(place, { value: ids, set }) {
  const mine = useStore(uploads).filter((each) => each.place === place);
  const load = useLoad(() => documentsOf(ids), [ids], {
    keep: true,
    poll: (documents) => documents.some(isBeingRead) && 500,
  });
  const accepted = mine.filter((each) => each.documentId);
  useEffect(() => {
    if (!accepted.length) return;
    set((now) => [...new Set([...now, ...accepted.map((each) => each.documentId)])]);
    load.reload();
  }, [accepted.map((each) => each.id + each.state).join()]);
  // A file is held until the view is left, since a password has to be sent with it.
  useEffect(() => () => dismiss((each) => each.place === place && each.documentId), [place]);
  const documents = load.data ?? [];
  const conversationId = /con_\w+/.exec(place)?.[0];
  const sending = mine.filter((each) => !ids.includes(each.documentId) || !["building", "done"].includes(each.state));
  return {
    ids,
    documents,
    loading: load.loading,
    sending,
    pending:
      sending.some((each) => each.state !== "failed") ||
      (ids.length > 0 && load.loading) ||
      documents.some(isBeingRead) ||
      // Just after its password is given, the document is still listed as it was without.
      documents.some(
        (each) =>
          hasFailed(each) && mine.some(({ documentId, state }) => documentId === each.id && state === "building"),
      ),
    add: (files) =>
      upload(files.map(apart), { collection: currentUser().personal_collection, origin: conversationId }, place),
    drop: (id) => {
      // Before the first question, there is no conversation that would take it along later.
      if (!conversationId && accepted.some((each) => each.documentId === id)) remove(`documents/${id}`).catch(() => {});
      dismiss((each) => each.documentId === id && each.place === place);
      set(ids.filter((each) => each !== id));
    },
  };
}

export function Attachments({ ids, documents, loading, sending, drop }) {
  const chip = (id) => {
    const document = documents.find((each) => each.id === id);
    const name = document?.versions.at(-1).filename ?? (loading ? t("Loading") : t("A deleted document"));
    return html`<span class="chip" key=${id}>
      ${document && isBeingRead(document) ? html`<span class="spinner" role="img" aria-label=${t("Reading")} />` : html`<${Icon} name="file" />`}
      <span>${name}</span>
      <${IconButton} icon="close" label=${t("Remove {name}", { name })} onClick=${() => drop(id)} />
    </span>`;
  };
  return html`
    ${ids.length > 0 && html`<div class="row attached"><small>${t("Looking only in")}</small>${ids.map(chip)}</div>`}
    ${documents.filter(({ id }) => !sending.some((each) => each.documentId === id)).map((document) => html`<${ErrorNotice} key=${document.id} error=${document.versions.at(-1).error} />`)}
    ${
      sending.length > 0 &&
      html`<ul class="tray">
        ${sending.map((each) => html`<${UploadRow} key=${each.id} item=${each} />`)}
      </ul>`
    }
  `;
}

/** Asks before a conversation is deleted, and names the files that go with it. */
export function DeleteConversation({ id, act, onClose }) {
  const load = useLoad(() => get(`conversations/${id}/attachments`), [id]);
  const files = ({ documents, dependents }) =>
    documents.length > 0 &&
    html`<p>
        ${t("The files that you attached are deleted too: {names}.", { names: documents.map((each) => each.versions.at(-1).filename).join(", ") })}
      </p>
      ${["reports", "answers", "lessons", "handoffs"].some((kind) => dependents[kind]) && html`<${Dependents} ...${dependents} />`}`;
  return html`<${FormDialog}
    title=${t("Delete the conversation")}
    verb=${t("Delete")}
    danger
    act=${act}
    onClose=${onClose}
  >
    <p>
      ${t("Its questions, answers, reports and handoffs are deleted for good. A question that an admin has made an evaluation case stays there.")}
    </p>
    <${Loaded} load=${load}>${files}<//>
  <//>`;
}
