import { useState } from "preact/hooks";
import { get, named, patch, post, remove } from "../../lib/api.js";
import { readerNames } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { DeleteSourceButton } from "../../components/dependents.js";
import { AddButton, FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, Readers, useEdits, useForm } from "../../components/fields.js";
import { IconButton } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { Badge, Empty, ErrorNotice, Loaded } from "../../components/states.js";
import { AuthorityField } from "../library/upload-dialog.js";

export function Databases() {
  const load = useLoad(() => get("databases"), []);
  return html`<${Section}
    title=${t("Databases")}
    lead=${t("Citewell only reads them. A table is for admins until you give it readers.")}
    actions=${html`<${AddButton} label=${t("Add a database")} dialog=${DatabaseDialog} reload=${load.reload} />`}
  >
    <${Loaded} load=${load}>
      ${({ databases }) =>
        databases.length
          ? databases.map((each) => html`<${Database} key=${each.name} database=${each} reload=${load.reload} />`)
          : html`<${Empty} icon="table" title=${t("No database is connected")}
              >${t("Connect PostgreSQL or SQLite to answer from its tables.")}<//
            >`}
    <//>
  <//>`;
}

function DatabaseDialog({ reload, onClose }) {
  const [{ name, url, authority }, bind] = useForm({ name: "", url: "", authority: 0 });
  return html`<${FormDialog}
    title=${t("Add a database")}
    verb=${t("Add")}
    act=${() => post("databases", { name, url, authority: Number(authority) }).then(reload)}
    onClose=${onClose}
  >
    <${Field} label=${t("Name")} required ...${bind("name")} />
    <${Field}
      label=${t("Address")}
      hint="postgresql://reader:password@host/database, sqlite:////path/file.db"
      required
      autocomplete="off"
      ...${bind("url")}
    />
    <${AuthorityField} ...${bind("authority")} />
  <//>`;
}

function Database({ database: { name, url, tables }, reload }) {
  const path = `databases/${named(name)}`;
  const [editedId, setEditing] = useState(null);
  const editing = tables.find(({ id }) => id === editedId);
  const refresh = useAction(() => post(`${path}/refresh`).then(reload));
  const row = (table) =>
    html`<li key=${table.id}>
      <div class="grow">
        <strong>${table.name}</strong>
        <small>${t("Readers")}: ${readerNames(table.readers)}</small>
      </div>
      ${table.hidden_columns.length > 0 && html`<${Badge}>${t("{count} hidden", { count: table.hidden_columns.length })}<//>`}
      <${IconButton} icon="edit" label=${t("Edit {name}", table)} onClick=${() => setEditing(table.id)} />
    </li>`;
  return html`<div class="card stack">
    <div class="heading">
      <div>
        <h3>${name}</h3>
        <small>${url}</small>
      </div>
      <div class="row">
        <button type="button" aria-busy=${refresh.busy} onClick=${refresh.run}>${t("List its tables again")}</button>
        <${DeleteSourceButton}
          path=${path}
          icon="trash"
          label=${t("Remove {name}", { name })}
          verb=${t("Remove")}
          act=${() => remove(path).then(reload)}
        >
          ${t("The answers that were made from it are erased. The database itself is not touched.")}
        <//>
      </div>
    </div>
    <${ErrorNotice} error=${refresh.error} />
    <ul class="list">
      ${tables.map(row)}
    </ul>
    ${editing && html`<${Table} path=${path} table=${editing} reload=${reload} onClose=${() => setEditing(null)} />`}
  </div>`;
}

function Table({ path, table, reload, onClose }) {
  const [{ hidden_columns: hidden }, bind, save] = useEdits(table, reload);
  const hide = (column) => (on) =>
    bind("hidden_columns").set(on ? [...hidden, column] : hidden.filter((each) => each !== column));
  const byTable = (fields) =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, { [table.name]: value }]));
  const act = () => save((changes, expected) => patch(path, { ...byTable(changes), expected: byTable(expected) }));
  return html`<${FormDialog} title=${table.name} act=${act} onClose=${onClose}>
    <${Readers} label=${t("Who may read")} ...${bind("readers")} />
    <fieldset>
      <legend>${t("Columns to hide from everyone")}</legend>
      ${[...new Set([...table.columns, ...table.hidden_columns])].map((column) => html`<${Checkbox} label=${column} value=${hidden.includes(column)} set=${hide(column)} />`)}
    </fieldset>
  <//>`;
}
