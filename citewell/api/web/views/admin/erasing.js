// Erasing a user, and then the way to the proof of it.
import { useState } from "preact/hooks";
import { Problem, named, remove } from "../../lib/api.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { Dialog } from "../../parts/dialog.js";
import { Field } from "../../parts/fields.js";
import { Failure, Notice } from "../../parts/states.js";

const folded = (name) => name.trim().normalize().toLowerCase();

export function Erasing({ user, reload, onClose }) {
  const [typed, setTyped] = useState("");
  const erase = useAction(async () => {
    if (folded(typed) !== folded(user.name))
      throw new Problem({ code: "other_name", detail: t("That is not their name.") });
    return remove(`users/${named(user.name)}`).finally(reload);
  });
  const form = html`<form class="stack" onSubmit=${erase.submit}>
    <${Notice} tone="warn">${t("This cannot be undone. To only keep them out, disable them instead.")}<//>
    <dl>
      <dt>${t("What goes")}</dt>
      <dd>${t("Their account, keys, conversations and personal documents.")}</dd>
      <dt>${t("What stays")}</dt>
      <dd>
        ${t("Their documents in other collections, which pass to the user “admin”, and the audit entries that name them.")}
      </dd>
    </dl>
    <${Field} label=${t("Type {name} to confirm", user)} required autocomplete="off" value=${typed} set=${setTyped} />
    <${Failure} error=${erase.error} />
    <footer>
      <button type="button" onClick=${onClose}>${t("Cancel")}</button>
      <button class="danger" aria-busy=${erase.busy}>${t("Erase for good")}</button>
    </footer>
  </form>`;
  return html`<${Dialog} title=${erase.done ? t("{name} is erased", user) : t("Erase {name}", user)} onClose=${onClose}>
    ${erase.done ? html`<${Erased} ...${erase.result} />` : form}
  <//>`;
}

const Erased = ({ id, documents_deleted: deleted, documents_kept: kept }) =>
  html`<div class="stack">
    <${Notice} tone="good" role="status"
      >${t("Personal documents deleted: {deleted}. Other documents kept: {kept}.", { deleted, kept })}<//
    >
    <p>
      ${t("After its next clean-up, Citewell checks that nothing is left, and records the result in the audit log.")}
    </p>
    <p><a href=${url("/admin/audit", { action: "erasure", search: id })}>${t("Show that entry")}</a></p>
  </div>`;
