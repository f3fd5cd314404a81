import { useState } from "preact/hooks";
import { named, patch, post, put, remove } from "../../lib/api.js";
import { collectionName, readerNames, readersOf } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { AddButton, ConfirmButton, DialogButton, FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, Readers, requireNew, useEdits } from "../../components/fields.js";
import { useCollections } from "../../components/filters.js";
import { Section } from "../../components/page.js";
import { Badge, LoadedList } from "../../components/states.js";
import { BulkProgress, changeMany } from "../library/bulk.js";

export function Collections() {
  const load = useCollections();
  const row = (collection) => {
    const { name, writers, readers, strict } = collection;
    return html`<li key=${name}>
      <div class="grow">
        <a href=${url("/library", { collection: name })}>${collectionName(name)}</a>
        <small
          >${t("Writers")}: ${readerNames(writers)}${readers && ` · ${t("Readers")}: ${readersOf({ readers })}`}</small
        >
      </div>
      ${strict && html`<${Badge} tone="info">${t("Strict")}<//>`}
      <${DialogButton}
        icon="edit"
        label=${t("Edit {name}", { name })}
        dialog=${CollectionDialog}
        collection=${collection}
        load=${load}
      />
      <${ConfirmButton}
        icon="trash"
        label=${t("Delete {name}", { name })}
        verb=${t("Delete")}
        act=${() => remove(`collections/${named(name)}`).then(load.reload)}
        >${t("Its settings and instructions are deleted. Its documents have to be moved or deleted first.")}<//
      >
    </li>`;
  };
  return html`<${Section}
    title=${t("Collections")}
    lead=${t("Writers add, share and delete a collection's documents. A collection can give new documents their readers.")}
    actions=${html`<${AddButton} label=${t("Add a collection")} dialog=${CollectionDialog} collection=${{}} load=${load} />`}
  >
    <${BulkProgress} onEnd=${load.reload} />
    <${LoadedList} load=${load} row=${row} icon="folder" title=${t("There are no collections yet.")} />
  <//>`;
}

function CollectionDialog({ collection, load, onClose }) {
  const blank = { name: "", writers: [], readers: null, strict: false };
  const [{ name, readers }, bind, save] = useEdits({ ...blank, ...collection }, load.reload);
  const [sharesAll, setSharesAll] = useState(false);
  const its = { filter: { collection: collection.name } };
  const count = useLoad(() => collection.name && post("documents/bulk/preview", its), []).data?.count;
  /** @param {Dict} fields */
  const settings = ({ writers, readers, strict }) => ({ writers, readers, strict });
  const act = () =>
    save(async (changes, expected) => {
      const present = collection.name ?? name;
      if (name.trim().toLowerCase() !== collection.name) requireNew(name, load.data);
      await put(`collections/${named(present)}`, { ...settings(changes), expected: settings(expected) });
      if (name !== present) await patch(`collections/${named(present)}`, { name });
      if (readers && sharesAll)
        await changeMany({ filter: { collection: name }, edit: { readers }, expected_count: count });
    });
  return html`<${FormDialog} title=${collection.name ?? t("Add a collection")} act=${act} onClose=${onClose}>
    ${!collection.owner && html`<${Field} label=${t("Name")} required pattern="[^\\/]*" ...${bind("name")} />`}
    <${Readers} label=${t("Writers")} ...${bind("writers")} />
    ${!collection.owner && html`<${Checkbox} label=${t("Give new documents their readers")} value=${readers !== null} set=${(on) => bind("readers").set(on ? [] : null)} />`}
    ${readers && html`<${Readers} label=${t("Readers")} hint=${t("For each file that is added without readers of its own.")} ...${bind("readers")} />`}
    ${readers && count > 0 && html`<${Checkbox} label=${t("Also replace the readers of the documents that it has now ({count})", { count })} value=${sharesAll} set=${setSharesAll} />`}
    <${Checkbox} label=${t("Strict: an answer from it fails rather than use a fallback")} ...${bind("strict")} />
  <//>`;
}
