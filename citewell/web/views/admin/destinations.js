import { useState } from "preact/hooks";
import { get, named, put, remove } from "../../lib/api.js";
import { readerName } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Secret } from "../../components/copy.js";
import { AddButton, ConfirmButton, Dialog, FormDialog } from "../../components/dialog.js";
import { Audience, Checkbox, Field, requireNew, useForm } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { LoadedList } from "../../components/states.js";

export function Destinations() {
  const load = useLoad(async () => (await get("destinations")).destinations, []);
  const [added, setAdded] = useState(/** @type {Api.Response<"put", "destinations/NAME"> | null} */ (null));
  const row = ({ name, address, audience }) =>
    html`<li key=${name}>
      <div class="grow"><strong>${name}</strong><small>${address} · ${readerName(audience)}</small></div>
      <${ConfirmButton}
        icon="trash"
        label=${t("Remove {name}", { name })}
        verb=${t("Remove")}
        act=${() => remove(`destinations/${named(name)}`).then(load.reload)}
      >
        ${t("Nothing more can be sent there.")}
      <//>
    </li>`;
  return html`<${Section}
    title=${t("Destinations")}
    lead=${t("Reports can be sent only to these, and only if the people behind one may read every source.")}
    actions=${html`<${AddButton} label=${t("Add a destination")} dialog=${DestinationDialog} known=${load.data} done=${(made) => (setAdded(made), load.reload())} />`}
  >
    <${LoadedList} load=${load} row=${row} icon="send" title=${t("No destination is allowed yet")} />
    ${added?.secret && html`<${Dialog} title=${added.name} onClose=${() => setAdded(null)}><${Secret} label=${t("Signing secret")} value=${added.secret} /><//>`}
  <//>`;
}

function DestinationDialog({ known, done, onClose }) {
  const [{ name, address, audience, notices }, bind] = useForm({
    name: "",
    address: "",
    audience: "everyone",
    notices: false,
  });
  const isPerson = audience.startsWith("user:");
  const act = async () => {
    requireNew(name, known);
    done(await put(`destinations/${named(name)}`, { address, audience, notices: notices && isPerson }));
  };
  return html`<${FormDialog} title=${t("Add a destination")} verb=${t("Add")} act=${act} onClose=${onClose}>
    <${Field} label=${t("Name")} required pattern="[^\\/]*" ...${bind("name")} />
    <${Field} label=${t("E-mail address or webhook URL")} required ...${bind("address")} />
    <${Audience} label=${t("Who reads it there")} ...${bind("audience")} />
    ${isPerson && html`<${Checkbox} label=${t("Tell them there when an approval waits")} ...${bind("notices")} />`}
  <//>`;
}
