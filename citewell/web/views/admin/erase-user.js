// Erasing a user, and then the way to the proof of it.
import { useState } from "preact/hooks";
import { Problem, currentUser, get, named, remove } from "../../lib/api.js";
import { readersOf } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { Dialog } from "../../components/dialog.js";
import { Field } from "../../components/fields.js";
import { ErrorNotice, Loaded, Notice } from "../../components/states.js";

const folded = (name) => name.trim().normalize().toLowerCase();

export function EraseUserDialog({ user, reload, onClose }) {
  const [typed, setTyped] = useState("");
  const [heir, setHeir] = useState(currentUser().name);
  const path = `users/${named(user.name)}`;
  const preview = useLoad(() => get(`${path}/erasure`), [path]);
  const users = useLoad(() => get("users", { search: heir, limit: 20 }), [heir], { keep: true }).data?.users ?? [];
  const erase = useAction(async () => {
    if (folded(typed) !== folded(user.name))
      throw new Problem({ code: "other_name", detail: t("That is not their name.") });
    return remove(url(path, { heir })).finally(reload);
  });
  const form = html`<form class="stack" onSubmit=${erase.submit}>
    <${Notice} tone="warn">${t("This cannot be undone. To only keep them out, disable them instead.")}<//>
    <${Loaded} load=${preview}>
      ${({ goes, stays }) =>
        html`<${UserData} title=${t("What goes")} held=${goes}>${t("Their account, keys and preferences.")}<//>
          <${UserData} title=${t("What stays")} held=${stays}>${t("The audit entries that name them.")}<//>`}
    <//>
    <${Field}
      label=${t("Heir")}
      hint=${t("The documents, lessons and handoffs that stay pass to this user, who can then read them. Their other readers do not change.")}
      required
      autocomplete="off"
      list="heirs"
      value=${heir}
      set=${setHeir}
    />
    <datalist id="heirs">
      ${users.filter((each) => each.id !== user.id && !each.disabled).map(({ name }) => html`<option value=${name} />`)}
    </datalist>
    <${Field} label=${t("Type {name} to confirm", user)} required autocomplete="off" value=${typed} set=${setTyped} />
    <${ErrorNotice} error=${erase.error} />
    <footer>
      <button type="button" onClick=${onClose}>${t("Cancel")}</button>
      <button class="danger" aria-busy=${erase.busy} disabled=${!preview.data}>${t("Erase for good")}</button>
    </footer>
  </form>`;
  return html`<${Dialog}
    title=${erase.done ? t("{name} is erased", user) : t("Erase {name}", user)}
    fromTop
    onClose=${onClose}
  >
    ${erase.done ? html`<${Erased} ...${erase.result} />` : form}
  <//>`;
}

const KINDS = {
  conversations: t("Conversations"),
  reports: t("Reports"),
  cases: t("Evaluation cases"),
  lessons: t("Lessons"),
  handoffs: t("Handoffs"),
  connections: t("Connections"),
  destinations: t("Destinations"),
};

function UserData({ title, held, children }) {
  const others = Object.entries(KINDS)
    .map(([kind, name]) => [name, Array.isArray(held[kind]) ? held[kind].join(", ") : held[kind]])
    .filter(([, what]) => what);
  const document = (each) =>
    html`<li key=${each.id}>
      <div class="grow">${each.key}<small>${t("Readers")}: ${readersOf(each)}</small></div>
    </li>`;
  return html`<section aria-label=${title}>
    <h3>${title}</h3>
    <ul class="tray plans" tabindex="0">
      <li>${children}</li>
      ${others.map(([name, what]) => html`<li key=${name}>${name}: ${what}</li>`)} ${held.documents.map(document)}
    </ul>
  </section>`;
}

const Erased = ({ id, documents_deleted: deleted, documents_kept: kept }) =>
  html`<div class="stack">
    <${Notice} tone="good" role="status"
      >${t("Private documents deleted: {deleted}. Other documents kept: {kept}.", { deleted, kept })}<//
    >
    <p>
      ${t("After its next clean-up, Citewell checks that nothing is left, and records the result in the audit log.")}
    </p>
    <p><a href=${url("/admin/audit", { action: "erasure", search: id })}>${t("Show that entry")}</a></p>
  </div>`;
