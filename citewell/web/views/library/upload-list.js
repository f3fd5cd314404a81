// The files that this tab is adding, each with its progress or its error.
import { useState } from "preact/hooks";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { dismiss, retry } from "../../lib/uploads.js";
import { FormDialog } from "../../components/dialog.js";
import { IconButton } from "../../components/icon.js";
import { Badge, problemText } from "../../components/states.js";
import { IngestProgress, Meter, PasswordField, Status, Warnings, isLocked } from "./version-status.js";

const SHOWN = 50;
const hasEnded = ({ state }) => ["done", "failed"].includes(state);
const urgency = ({ state, version }) =>
  ["failed", "sending", "building", "warned", "waiting", "done"].indexOf(
    state === "done" && version.warnings.length ? "warned" : state,
  );

export function UploadList({ items }) {
  const [most, setMost] = useState(SHOWN);
  if (!items.length) return null;
  const counts = { total: items.length, done: items.filter(({ state }) => state === "done").length };
  const shown = items.length > SHOWN ? items.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, most) : items;
  return html`<section class="card stack" aria-label=${t("Uploads")}>
    <header class="heading">
      <strong role="status">${t("{done} of {total} added", counts)}</strong>
      ${items.some(hasEnded) && html`<button type="button" class="link" onClick=${() => dismiss((each) => items.includes(each) && hasEnded(each))}>${t("Clear the finished")}</button>`}
    </header>
    <ul class="tray" tabindex="0">
      ${shown.map((item) => html`<${UploadRow} key=${item.id} item=${item} />`)}
    </ul>
    ${items.length > most && html`<button type="button" class="more" onClick=${() => setMost(most + SHOWN)}>${t("Show more")}</button>`}
  </section>`;
}

export function UploadRow({ item }) {
  const { id, state, error, version, documentId } = item;
  const name = item.place === "library" ? item.fields.key : item.file.name;
  const [password, setPassword] = useState(/** @type {string | null} */ (null));
  const locked = isLocked(error, item.file.name);
  const again = useAction(() => (locked ? setPassword("") : retry(item)));
  return html`<li>
    <div class="grow">
      ${documentId ? html`<a href="/documents/${documentId}">${name}</a>` : name}
      ${item.datesKept && html`<small>${t("It has not changed, so it keeps its dates.")}</small>`}
      ${item.limited && html`<small>${t("A restricted document has its name or its content, so it is not opened to more people.")}</small>`}
      ${state === "sending" && html`<${Meter} value=${item.sent} label=${t("Uploading")} />`}
      ${version && html`<${IngestProgress} version=${version} /><${Warnings} version=${version} />`}
      ${error && html`<p class="error" role="alert">${problemText(again.error ?? error)}</p>`}
    </div>
    ${version ? html`<${Status} version=${version} />` : state === "failed" ? html`<${Badge} tone="bad">${t("Failed")}<//>` : state !== "sending" && html`<${Badge}>${t("Waiting")}<//>`}
    ${state === "failed" && html`<button type="button" onClick=${again.run}>${locked ? t("Enter the password") : t("Retry")}</button>`}
    ${["failed", "waiting"].includes(state) && html`<${IconButton} icon="close" label=${t("Remove {name}", { name })} onClick=${() => dismiss((each) => each.id === id)} />`}
    ${
      password !== null &&
      html`<${FormDialog}
        title=${name}
        verb=${t("Retry")}
        act=${() => retry(item, password)}
        onClose=${() => setPassword(null)}
      >
        <${PasswordField} required value=${password} set=${setPassword} />
      <//>`
    }
  </li>`;
}
