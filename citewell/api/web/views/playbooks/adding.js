// Adding a playbook's folder, or a folder of them.
import { useState } from "preact/hooks";
import { Problem, post } from "../../lib/api.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Dialog } from "../../parts/dialog.js";
import { FileButton, Readers } from "../../parts/fields.js";
import { Icon } from "../../parts/icon.js";
import { playbookUrl } from "../../parts/source-link.js";
import { Failure, Notice, problemText, withCode } from "../../parts/states.js";

const MAIN = /(?<=^|\/)skill\.md$/i;
// Enough for the server to tell that a file is too long.
const MOST_CHARS = 20_000;
const MOST_BYTES = 4 * (MOST_CHARS + 2);

export function AddFolder({ reload }) {
  const [files, setFiles] = useState(null);
  return html`<${FileButton} class="primary" folder take=${setFiles}><${Icon} name="folder" />${t("Add a folder")}<//>
    ${files && html`<${Adding} folders=${foldersOf(files)} reload=${reload} onClose=${() => setFiles(null)} />`}`;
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

async function add({ folder, files }, readers) {
  const [texts, warnings] = [[], []];
  for (const [name, file] of files) {
    const text = await textOf(file);
    if (!/[\0\ufffd]/.test(text.slice(0, MOST_CHARS))) texts.push([name, text]);
    else if (MAIN.test(name)) throw new Problem({ detail: t("{name} is not UTF-8 text. Save it as that.", { name }) });
    else warnings.push(t("{name} is not UTF-8 text, and was left out.", { name }));
  }
  const made = await post("playbooks", { folder, files: Object.fromEntries(texts), readers });
  return { ...made, warnings: [...warnings, ...made.warnings] };
}

function Adding({ folders, reload, onClose }) {
  const [readers, setReaders] = useState(null);
  const adding = useAction(async () => {
    const outcomes = [];
    for (const each of folders)
      outcomes.push(await add(each, readers).catch((error) => ({ name: each.folder, error })));
    reload();
    return outcomes;
  });
  const outcome = ({ name, version, warnings, error }) =>
    html`<${Notice} tone=${error ? "bad" : warnings.length ? "warn" : "good"} role="status">
      ${error ? html`<strong>${name}</strong>` : html`<a href=${playbookUrl(name)}>${name}</a> · ${t("Version {number}", { number: version })}`}
      ${(error ? [problemText(error)] : warnings.map(withCode)).map((said) => html`<p>${said}</p>`)}
    <//>`;
  const isOver = adding.done || !folders.length;
  return html`<${Dialog} title=${t("Add playbooks")} onClose=${onClose}>
    <form class="stack" onSubmit=${isOver ? (event) => (event.preventDefault(), onClose()) : adding.submit}>
      ${!folders.length && html`<${Failure} error=${{ detail: t("There is no SKILL.md in that folder, or in any folder within it.") }} />`}
      ${adding.result?.map(outcome)}
      ${
        !isOver &&
        html`<p class="quiet">${folders.map((each) => each.folder).join(", ")}</p>
          <${Readers}
            label=${t("Who may use it")}
            hint=${t("One whose name is known already becomes a new version. It keeps its readers, unless you change them here.")}
            value=${readers ?? ["everyone"]}
            set=${setReaders}
          />`
      }
      <footer key="footer">
        ${!isOver && html`<button type="button" onClick=${onClose}>${t("Cancel")}</button>`}
        <button class="primary" aria-busy=${adding.busy}>${isOver ? t("Done") : t("Add")}</button>
      </footer>
    </form>
  <//>`;
}
