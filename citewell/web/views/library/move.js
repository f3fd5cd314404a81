// Renaming a document, and moving or handing over one or many. None of it changes the readers unasked.
import { useState } from "preact/hooks";
import { currentUser, patch } from "../../lib/api.js";
import { collectionName, readersOf } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go } from "../../lib/router.js";
import { FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, useEdits } from "../../components/fields.js";
import { useCollections } from "../../components/filters.js";

/** Those that the user may put documents in. Only a collection's writers are told who its writers are. */
export function writableNames(collections) {
  const { role, default_collection: usual, personal_collection: own } = currentUser();
  const writable = collections.filter((each) => !each.owner && (role === "admin" || each.writers.length));
  return [...new Set([usual, own, ...writable.map((each) => each.name)])];
}

export const readersGivenBy = (collections, name) => collections.find((each) => each.name === name)?.readers ?? null;

/** The fields of `MoveFields` as a change to documents. */
export function moveChanges({ takesReaders, ...changes }, collections) {
  const readers = takesReaders && readersGivenBy(collections, changes.collection);
  return readers ? { ...changes, readers } : changes;
}

/** For one `document`, or else for many, whose fields start empty. */
export function MoveFields({ bind, collections, document = /** @type {Api.Document | null} */ (null) }) {
  const { value: collection, set: setCollection } = bind("collection");
  const names = [...new Set([...(document ? [document.collection] : []), ...writableNames(collections)])];
  const options = [
    ...(document ? [] : [["", t("Leave as it is")]]),
    ...names.map((each) => [each, collectionName(each)]),
  ];
  const offered = collection !== document?.collection && readersGivenBy(collections, collection);
  const stay = document
    ? t("Its readers stay: {names}.", { names: readersOf(document) })
    : t("Each document keeps its readers.");
  return html`<${Field}
      label=${t("Collection")}
      hint=${offered && bind("takesReaders").value ? null : stay}
      options=${options}
      value=${collection}
      set=${(next) => (bind("takesReaders").set(false), setCollection(next))}
    />
    ${offered && html`<${Checkbox} label=${t("Replace the readers with the collection's: {names}", { names: readersOf({ readers: offered }) })} ...${bind("takesReaders")} />`}
    <${Field}
      label=${t("Owner")}
      required=${Boolean(document)}
      placeholder=${document ? "" : t("Leave as it is")}
      hint=${t("A new owner can read and change every version. The former owner keeps only what any reader has.")}
      ...${bind("owner")}
    />`;
}

export function RenameDialog({ document, reload, onClose }) {
  const collections = useCollections().data ?? [];
  const [, bind, save] = useEdits({ ...document, title: document.custom_title ?? "" }, reload);
  const [takesReaders, setTakesReaders] = useState(false);
  const bindAny = (name) => (name === "takesReaders" ? { value: takesReaders, set: setTakesReaders } : bind(name));
  async function send(changes, expected) {
    const saved = await patch(`documents/${document.id}`, {
      ...moveChanges({ ...changes, takesReaders }, collections),
      expected,
    });
    // Whoever gave it away may no longer be able to open it.
    if (!saved.may_change) go("/library");
  }
  return html`<${FormDialog} title=${t("Rename or move")} act=${() => save(send)} onClose=${onClose}>
    <${Field}
      label=${t("Name")}
      required
      hint=${t("A slash puts it in a folder. A file that is added under this name becomes its next version.")}
      ...${bind("key")}
    />
    <${Field}
      label=${t("Title")}
      maxlength="200"
      hint=${t("If it is empty, the version in force gives the title.")}
      ...${bind("title")}
    />
    <${MoveFields} bind=${bindAny} collections=${collections} document=${document} />
  <//>`;
}
