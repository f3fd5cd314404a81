import { useState } from "preact/hooks";
import { Problem, named, put } from "../../lib/api.js";
import { collectionName, readerName } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { FormDialog } from "../../parts/dialog.js";
import { Check, Field, Readers, useForm } from "../../parts/fields.js";
import { useCollections } from "../../parts/filters.js";
import { Icon, IconButton } from "../../parts/icon.js";
import { Section } from "../../parts/page.js";
import { Badge, LoadedList } from "../../parts/states.js";

export function Collections() {
  const load = useCollections();
  const [editing, setEditing] = useState(null);
  const row = (collection) => {
    const { name, writers, strict } = collection;
    return html`<li key=${name}>
      <div class="grow">
        <a href=${url("/library", { collection: name })}>${collectionName(name)}</a>
        <small>${t("Writers")}: ${writers.map(readerName).join(", ") || t("Only admins")}</small>
      </div>
      ${strict && html`<${Badge} tone="info">${t("Strict")}<//>`}
      <${IconButton} icon="edit" label=${t("Edit {name}", { name })} onClick=${() => setEditing(collection)} />
    </li>`;
  };
  const add = html`<button type="button" class="primary" onClick=${() => setEditing({})}>
    <${Icon} name="plus" />${t("Add a collection")}
  </button>`;
  return html`<${Section}
    title=${t("Collections")}
    lead=${t("Writers add, share and delete a collection's documents. Each document has its own readers.")}
    actions=${add}
  >
    <${LoadedList} load=${load} row=${row} icon="folder" title=${t("There are no collections yet.")} />
    ${editing && html`<${Editing} collection=${editing} load=${load} onClose=${() => setEditing(null)} />`}
  <//>`;
}

/** The API's PUT makes or replaces, and adding must not replace. */
export function requireNew(name, known) {
  if (known?.some((each) => each.name === name.trim().toLowerCase()))
    throw new Problem({ code: "taken", detail: t("That name is taken.") });
}

function Editing({ collection, load, onClose }) {
  const [{ name, writers, strict }, bind] = useForm({ name: "", writers: [], strict: false, ...collection });
  const act = async () => {
    if (!collection.name) requireNew(name, load.data);
    await put(`collections/${named(name)}`, { writers, strict });
    load.reload();
  };
  return html`<${FormDialog} title=${collection.name ?? t("Add a collection")} act=${act} onClose=${onClose}>
    ${!collection.name && html`<${Field} label=${t("Name")} required pattern="[^\\/]*" ...${bind("name")} />`}
    <${Readers} label=${t("Writers")} ...${bind("writers")} />
    <${Check} label=${t("Strict: an answer from it fails rather than use a fallback")} ...${bind("strict")} />
  <//>`;
}
