import { useState } from "preact/hooks";
import { get, named, put, remove } from "../../lib/api.js";
import { readerName } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Secret } from "../../parts/copy.js";
import { Confirmed, Dialog, FormDialog } from "../../parts/dialog.js";
import { Check, Field, useForm } from "../../parts/fields.js";
import { Icon } from "../../parts/icon.js";
import { Section } from "../../parts/page.js";
import { LoadedList } from "../../parts/states.js";
import { requireNew } from "./collections.js";

const AUDIENCES = Object.entries({ everyone: t("Everyone"), group: t("A group"), user: t("One person") });

export function Destinations() {
  const load = useLoad(async () => (await get("destinations")).destinations, []);
  const [adding, setAdding] = useState(false);
  const [added, setAdded] = useState(null);
  const row = ({ name, address, audience }) =>
    html`<li key=${name}>
      <div class="grow"><strong>${name}</strong><small>${address} · ${readerName(audience)}</small></div>
      <${Confirmed}
        icon="trash"
        label=${t("Remove {name}", { name })}
        verb=${t("Remove")}
        act=${() => remove(`destinations/${named(name)}`).then(load.reload)}
      >
        ${t("Nothing more can be sent there.")}
      <//>
    </li>`;
  const add = html`<button type="button" class="primary" onClick=${() => setAdding(true)}>
    <${Icon} name="plus" />${t("Add a destination")}
  </button>`;
  return html`<${Section}
    title=${t("Destinations")}
    lead=${t("Reports can be sent only to these, and only if the people behind one may read every source.")}
    actions=${add}
  >
    <${LoadedList} load=${load} row=${row} icon="send" title=${t("No destination is allowed yet")} />
    ${adding && html`<${Adding} known=${load.data} done=${(made) => (setAdded(made), load.reload())} onClose=${() => setAdding(false)} />`}
    ${added?.secret && html`<${Dialog} title=${added.name} onClose=${() => setAdded(null)}><${Secret} label=${t("Signing secret")} value=${added.secret} /><//>`}
  <//>`;
}

function Adding({ known, done, onClose }) {
  const [{ name, address, kind, who, notices }, bind] = useForm({
    name: "",
    address: "",
    kind: "everyone",
    who: "",
    notices: false,
  });
  const act = async () => {
    requireNew(name, known);
    done(
      await put(`destinations/${named(name)}`, {
        address,
        audience: kind === "everyone" ? kind : `${kind}:${who}`,
        notices: notices && kind === "user",
      }),
    );
  };
  return html`<${FormDialog} title=${t("Add a destination")} verb=${t("Add")} act=${act} onClose=${onClose}>
    <${Field} label=${t("Name")} required pattern="[^\\/]*" ...${bind("name")} />
    <${Field} label=${t("E-mail address or webhook URL")} required ...${bind("address")} />
    <div class="pair">
      <${Field} label=${t("Who reads it there")} options=${AUDIENCES} ...${bind("kind")} />
      ${kind !== "everyone" && html`<${Field} label=${t("Their name")} required ...${bind("who")} />`}
    </div>
    ${kind === "user" && html`<${Check} label=${t("Tell them there when an approval waits")} ...${bind("notices")} />`}
  <//>`;
}
