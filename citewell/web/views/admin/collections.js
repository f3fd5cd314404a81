import { named, put } from "../../lib/api.js";
import { collectionName, readerNames } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { Adder, FormDialog, Opener } from "../../parts/dialog.js";
import { Check, Field, Readers, requireNew, useEdits } from "../../parts/fields.js";
import { useCollections } from "../../parts/filters.js";
import { Section } from "../../parts/page.js";
import { Badge, LoadedList } from "../../parts/states.js";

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
      <${Opener}
        icon="edit"
        label=${t("Edit {name}", { name })}
        dialog=${Editing}
        collection=${collection}
        load=${load}
      />
    </li>`;
  };
  return html`<${Section}
    title=${t("Collections")}
    lead=${t("Writers add, share and delete a collection's documents. Each document has its own readers.")}
    actions=${html`<${Adder} label=${t("Add a collection")} dialog=${Editing} collection=${{}} load=${load} />`}
  >
    <${LoadedList} load=${load} row=${row} icon="folder" title=${t("There are no collections yet.")} />
  <//>`;
}

function Editing({ collection, load, onClose }) {
  const [{ name }, bind, save] = useEdits({ name: "", writers: [], strict: false, ...collection }, load.reload);
  const settings = ({ writers, strict }) => ({ writers, strict });
  const act = () =>
    save((changes, expected) => {
      if (!collection.name) requireNew(name, load.data);
      return put(`collections/${named(name)}`, { ...settings(changes), expected: settings(expected) });
    });
  return html`<${FormDialog} title=${collection.name ?? t("Add a collection")} act=${act} onClose=${onClose}>
    ${!collection.name && html`<${Field} label=${t("Name")} required pattern="[^\\/]*" ...${bind("name")} />`}
    <${Readers} label=${t("Writers")} ...${bind("writers")} />
    <${Check} label=${t("Strict: an answer from it fails rather than use a fallback")} ...${bind("strict")} />
  <//>`;
}
