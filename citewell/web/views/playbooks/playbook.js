import { useState } from "preact/hooks";
import { currentUser, get, named, patch, remove } from "../../lib/api.js";
import { moment, readerNames } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, url, useLocation } from "../../lib/router.js";
import { DeleteSourceButton } from "../../components/dependents.js";
import { FormDialog } from "../../components/dialog.js";
import { Field, Readers, useEdits } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { Facts, Page, Section } from "../../components/page.js";
import { Loaded, Notice, withCode } from "../../components/states.js";

const BACK = ["/library/playbooks", t("Playbooks")];

export function Playbook({ name: given }) {
  const name = decodeURIComponent(given);
  const path = `playbooks/${named(name)}`;
  const version = useLocation().query.get("version");
  const load = useLoad(
    async () => {
      const [newest, asked] = await Promise.all([get(path), version && get(path, { version })]);
      return { ...(asked || newest), readers: newest.readers, newest: newest.version };
    },
    [path, version],
    { keep: true },
  );
  const [sharing, setSharing] = useState(false);
  const { role, has_chat_model } = currentUser();
  const erase = async () => (await remove(path), go(BACK[0], { replace: true }));
  const actions = html`
    ${has_chat_model && html`<a class="button primary" href=${url("/", { playbook: name })}><${Icon} name="plan" />${t("Start a task with it")}</a>`}
    ${
      role === "admin" &&
      html`<button type="button" onClick=${() => setSharing(true)}>${t("Share")}</button>
        <${DeleteSourceButton}
          path=${path}
          icon="trash"
          label=${t("Delete the playbook")}
          verb=${t("Delete")}
          act=${erase}
        >
          ${t("All its versions are deleted for good, with the answers and reports that were made with it.")}
        <//>`
    }
  `;
  return html`<${Page} title=${name} back=${BACK} actions=${load.data && actions} narrow>
    <${Loaded} load=${load}>${(playbook) => html`<${Version} ...${playbook} />`}<//>
    ${sharing && load.data && html`<${ShareDialog} path=${path} load=${load} onClose=${() => setSharing(false)} />`}
  <//>`;
}

function ShareDialog({ path, load, onClose }) {
  const [, bind, save] = useEdits(load.data, load.reload);
  const send = (changes, expected) => changes.readers && patch(path, { readers: changes.readers, expected });
  return html`<${FormDialog} title=${t("Share")} act=${() => save(send)} onClose=${onClose}>
    <${Readers} label=${t("Who may use it")} ...${bind("readers")} />
  <//>`;
}

function Version({ description, version, newest, readers, manual, tools, resources, files, warnings, created_at }) {
  const versions = Array.from({ length: newest }, (_, at) => [
    newest - at,
    t("Version {number}", { number: newest - at }),
  ]);
  const chooser = html`<${Field}
    label=${t("Versions")}
    options=${versions}
    value=${version}
    set=${(next) => go(changed({ version: next }), { replace: true })}
  />`;
  const facts = [
    [t("Used"), manual ? t("Only when chosen") : t("Whenever it fits a task")],
    [t("Tools"), tools ? tools.join(", ") || t("None") : t("All that the user may use")],
    [t("Readers"), readerNames(readers)],
    [t("Added"), moment(created_at)],
  ];
  return html`
    <p>${description}</p>
    ${version < newest && html`<${Notice}>${t("This is an earlier version. New tasks follow version {number}.", { number: newest })}<//>`}
    ${warnings.length > 0 && html`<${Notice} tone="warn">${warnings.map((each) => html`<p>${withCode(each)}</p>`)}<//>`}
    <${Facts} facts=${facts} />
    <${Section} title=${t("Files")} actions=${newest > 1 && chooser}>
      ${["SKILL.md", ...resources].map(
        (name, at) =>
          html`<details key=${name} open=${!at}>
            <summary>${name}</summary>
            <pre>${files[name]}</pre>
          </details>`,
      )}
    <//>
  `;
}
