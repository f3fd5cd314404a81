// The files that this tab is adding, each with its progress or its error.
import { useState } from "preact/hooks";
import { readersOf } from "../../lib/format.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { dismiss, retry } from "../../lib/uploads.js";
import { FormDialog } from "../../components/dialog.js";
import { IconButton } from "../../components/icon.js";
import { Badge, problemText } from "../../components/states.js";
import { IngestProgress, Meter, PasswordField, Status, Warnings, isLocked, mayPassNextTime } from "./version-status.js";

const SHOWN = 50;
const isDone = ({ state }) => state === "done";
const isRefused = ({ state }) => state === "failed";
const urgency = ({ state, version }) =>
  ["failed", "sending", "building", "warned", "waiting", "done"].indexOf(
    state === "done" && version.warnings.length ? "warned" : state,
  );

/** `below` gives what else is said of an item. */
export function UploadList({ items, below }) {
  const [most, setMost] = useState(SHOWN);
  if (!items.length) return null;
  const counts = { total: items.length, done: items.filter(({ state }) => state === "done").length };
  const shown = items.length > SHOWN ? items.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, most) : items;
  const clear = (which, label) =>
    html`<button type="button" class="link" onClick=${() => dismiss((each) => items.includes(each) && which(each))}>
      ${label}
    </button>`;
  return html`<section class="card stack" aria-label=${t("Uploads")}>
    <header class="heading">
      <strong role="status">${t("{done} of {total} added", counts)}</strong>
      <div class="row">
        ${items.some(isDone) && clear(isDone, t("Clear the finished"))}
        ${items.filter(isRefused).length > 1 && clear(isRefused, t("Dismiss the refused"))}
      </div>
    </header>
    <ul class="tray" tabindex="0">
      ${shown.map((item) => html`<${UploadRow} key=${item.id} item=${item}>${below(item)}<//>`)}
    </ul>
    ${items.length > most && html`<button type="button" class="more" onClick=${() => setMost(most + SHOWN)}>${t("Show more")}</button>`}
  </section>`;
}

export function UploadRow({ item, children = /** @type {Children} */ (null) }) {
  const { id, state, error, version, documentId } = item;
  const name = item.place === "library" ? item.fields.key : item.file?.name;
  const [password, setPassword] = useState(/** @type {string | null} */ (null));
  const locked = item.file && isLocked(error, item.file.name);
  const mayRetry = state === "failed" && (locked || ((item.file || documentId) && mayPassNextTime(error)));
  const again = useAction(() => (locked ? setPassword("") : retry(item)));
  return html`<li>
    <div class="grow">
      ${documentId ? html`<a href="/documents/${documentId}">${name}</a>` : name}
      ${item.datesKept && html`<small>${t("It has not changed, so it keeps its dates.")}</small>`}
      ${item.limited && html`<small>${t("A restricted document has its name or its content, so it is not opened to more people.")}${" "}${item.document && `${t("Readers")}: ${readersOf(item.document)}`}</small>`}
      ${state === "sending" && html`<${Meter} value=${item.sent} label=${t("Uploading")} />`}
      ${version && html`<${IngestProgress} version=${version} /><${Warnings} version=${version} />`}
      ${error && html`<p class="error" role="alert">${problemText(again.error ?? error)}</p>`} ${children}
    </div>
    ${version ? html`<${Status} version=${version} />` : state === "failed" ? html`<${Badge} tone="bad">${t("Failed")}<//>` : state !== "sending" && html`<${Badge}>${t("Waiting")}<//>`}
    ${mayRetry && html`<button type="button" onClick=${again.run}>${locked ? t("Enter the password") : t("Retry")}</button>`}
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
