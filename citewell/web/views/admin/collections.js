import { named, put } from "../../lib/api.js";
import { collectionName, readerNames } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { AddButton, DialogButton, FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, Readers, requireNew, useEdits } from "../../components/fields.js";
import { useCollections } from "../../components/filters.js";
import { Section } from "../../components/page.js";
import { Badge, LoadedList } from "../../components/states.js";

export function Collections() {
  const load = useCollections();
  const row = (collection) => {
    const { name, writers, strict } = collection;
    return html`<li key=${name}>
      <div class="grow">
        <a href=${url("/library", { collection: name })}>${collectionName(name)}</a>
        <small>${t("Writers")}: ${readerNames(writers)}</small>
      </div>
      ${strict && html`<${Badge} tone="info">${t("Strict")}<//>`}
      <${DialogButton}
        icon="edit"
        label=${t("Edit {name}", { name })}
        dialog=${CollectionDialog}
        collection=${collection}
        load=${load}
      />
    </li>`;
  };
  return html`<${Section}
    title=${t("Collections")}
    lead=${t("Writers add, share and delete a collection's documents. Each document has its own readers.")}
    actions=${html`<${AddButton} label=${t("Add a collection")} dialog=${CollectionDialog} collection=${{}} load=${load} />`}
  >
    <${LoadedList} load=${load} row=${row} icon="folder" title=${t("There are no collections yet.")} />
  <//>`;
}

function CollectionDialog({ collection, load, onClose }) {
  const [{ name }, bind, save] = useEdits({ name: "", writers: [], strict: false, ...collection }, load.reload);
  /** @param {Dict} fields */
  const settings = ({ writers, strict }) => ({ writers, strict });
  const act = () =>
    save((changes, expected) => {
      if (!collection.name) requireNew(name, load.data);
      return put(`collections/${named(name)}`, { ...settings(changes), expected: settings(expected) });
    });
  return html`<${FormDialog} title=${collection.name ?? t("Add a collection")} act=${act} onClose=${onClose}>
    ${!collection.name && html`<${Field} label=${t("Name")} required pattern="[^\\/]*" ...${bind("name")} />`}
    <${Readers} label=${t("Writers")} ...${bind("writers")} />
    <${Checkbox} label=${t("Strict: an answer from it fails rather than use a fallback")} ...${bind("strict")} />
  <//>`;
}
