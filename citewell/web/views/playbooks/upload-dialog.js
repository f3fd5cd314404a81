// Adding a playbook's folder, or a folder of them.
import { useState } from "preact/hooks";
import { Problem, post } from "../../lib/api.js";
import { readerNames } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Dialog } from "../../components/dialog.js";
import { Checkbox, FileButton, Readers } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { playbookUrl } from "../../components/source-link.js";
import { Badge, ErrorNotice, Loaded, Notice, problemText, withCode } from "../../components/states.js";

const MAIN = /(?<=^|\/)skill\.md$/i;
// Enough for the server to tell that a file is too long.
const MOST_CHARS = 20_000;
const MOST_BYTES = 4 * (MOST_CHARS + 2);

export function AddFolder({ reload }) {
  const [files, setFiles] = useState(/** @type {PickedFile[] | null} */ (null));
  return html`<${FileButton} class="primary" folder take=${setFiles}><${Icon} name="folder" />${t("Add a folder")}<//>
    ${files && html`<${UploadDialog} folders=${foldersOf(files)} reload=${reload} onClose=${() => setFiles(null)} />`}`;
}

/** Each outermost folder that has a SKILL.md, with its files by their paths in it. */
function foldersOf(files) {
  const roots = files.filter(({ key }) => MAIN.test(key)).map(({ key }) => key.replace(MAIN, ""));
  return roots
    .filter((root) => !roots.some((other) => other !== root && root.startsWith(other)))
    .sort()
    .map((root) => ({
      folder: root.split("/").at(-2) ?? "",
      files: files.filter(({ key }) => key.startsWith(root)).map(({ key, file }) => [key.slice(root.length), file]),
    }));
}

/** Unlike `file.text()`, a FileReader heeds a byte order mark. */
const textOf = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result),
      onerror: () => reject(reader.error),
    });
    reader.readAsText(file.slice(0, MOST_BYTES));
  });

async function read({ folder, files }) {
  const texts = [];
  const warnings = [];
  for (const [name, file] of files) {
    const text = await textOf(file);
    if (!/[\0\ufffd]/.test(text.slice(0, MOST_CHARS))) texts.push([name, text]);
    else if (MAIN.test(name)) throw new Problem({ detail: t("{name} is not UTF-8 text. Save it as that.", { name }) });
    else warnings.push(t("{name} is not UTF-8 text, and was left out.", { name }));
  }
  return { body: { folder, files: Object.fromEntries(texts) }, warnings };
}

/** Whether each folder is a new playbook or a version, or what is wrong with it. */
async function preview(folders) {
  const plans = [];
  for (const each of folders) {
    const plan = read(each).then(({ body }) => post("playbooks/preview", body));
    plans.push(await plan.catch((error) => ({ name: each.folder, error })));
  }
  return plans;
}

async function add(folder, sharing) {
  const { body, warnings } = await read(folder);
  const made = await post("playbooks", { ...body, ...sharing });
  return { ...made, warnings: [...warnings, ...made.warnings] };
}

function UploadDialog({ folders, reload, onClose }) {
  const load = useLoad(() => preview(folders), []);
  const [chosen, setChosen] = useState(/** @type {string[] | null} */ (null));
  const [forAll, setForAll] = useState(false);
  const known = load.data?.flatMap((plan) => ("error" in plan || plan.is_new ? [] : plan)) ?? [];
  // Replacing readers starts from the ones that there are, or from nobody, and never from everyone.
  const readers = chosen ?? (!forAll ? ["everyone"] : folders.length === 1 ? known[0].readers : []);
  const sharing = forAll ? { readers } : { default_readers: readers };
  const adding = useAction(async () => {
    const outcomes = [];
    for (const each of folders)
      outcomes.push(await add(each, sharing).catch((error) => ({ name: each.folder, error })));
    reload();
    return outcomes;
  });
  /** @param {Dict} outcome */
  const outcome = ({ name, version, warnings, error }) =>
    html`<${Notice} tone=${error ? "bad" : warnings.length ? "warn" : "good"} role="status">
      ${error ? html`<strong>${name}</strong>` : html`<a href=${playbookUrl(name)}>${name}</a> · ${t("Version {number}", { number: version })}`}
      ${(error ? [problemText(error)] : warnings.map(withCode)).map((said) => html`<p>${said}</p>`)}
    <//>`;
  const row = (plan) =>
    html`<li>
      <div class="grow">
        ${plan.name}
        ${plan.error ? html`<p class="error">${problemText(plan.error)}</p>` : html`<small>${t("Readers")}: ${readerNames(plan.is_new || forAll ? readers : plan.readers)}</small>`}
      </div>
      ${!plan.error && html`<${Badge} tone=${plan.is_new ? "good" : "info"}>${plan.is_new ? t("New playbook") : t("New version")}<//>`}
    </li>`;
  const form = (plans) =>
    html`<ul class="tray plans" tabindex="0" aria-label=${t("Playbooks")}>
        ${plans.map(row)}
      </ul>
      ${
        known.length > 0 &&
        html`<${Checkbox}
          label=${folders.length === 1 ? t("Choose other readers for it") : t("Give all the playbooks the same readers, in place of those shown")}
          value=${forAll}
          set=${(on) => (setForAll(on), setChosen(null))}
        />`
      }
      ${
        (forAll || plans.some((plan) => plan.is_new)) &&
        html`<${Readers}
          label=${known.length && !forAll ? t("Who may use the new playbooks") : t("Who may use it")}
          value=${readers}
          set=${setChosen}
        />`
      }`;
  const isOver = adding.done || !folders.length;
  return html`<${Dialog} title=${t("Add playbooks")} onClose=${onClose}>
    <form class="stack" onSubmit=${isOver ? (event) => (event.preventDefault(), onClose()) : adding.submit}>
      ${!folders.length && html`<${ErrorNotice} error=${{ detail: t("There is no SKILL.md in that folder, or in any folder within it.") }} />`}
      ${adding.result?.map(outcome)} ${!isOver && html`<${Loaded} load=${load}>${form}<//>`}
      <footer key="footer">
        ${!isOver && html`<button type="button" onClick=${onClose}>${t("Cancel")}</button>`}
        <button class="primary" aria-busy=${adding.busy}>${isOver ? t("Done") : t("Add")}</button>
      </footer>
    </form>
  <//>`;
}
