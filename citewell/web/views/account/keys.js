// A user's keys: listing, making and revoking them.
import { useState } from "preact/hooks";
import { Problem, currentUser, get, post, remove } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Secret } from "../../components/copy.js";
import { AddButton, ConfirmButton, Dialog, FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, useForm } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { Badge, LoadedList } from "../../components/states.js";

const SCOPES = {
  read: t("Search, read documents, and query tables."),
  ask: t("Ask questions, run reports, and read the conversations."),
  upload: t("Add files, and follow, cancel or retry its own uploads."),
  write: t("Share, change and delete documents, send reports, and approve calls."),
  metrics: t("Read the server's metrics."),
  scim: t("Let a directory add, change and disable users and groups through SCIM."),
  admin: t("Everything that an admin may do."),
};
const mayHave = ({ role, tenant }, scope) =>
  ({ admin: role === "admin", scim: role === "admin", metrics: role === "admin" && tenant === "default" })[scope] ??
  true;
const LIFETIMES = [...[7, 30, 90, 365].map((count) => [count, t("After {count} days", { count })]), ["", t("Never")]];

/** `children` are further actions. */
export function Keys({ user, children }) {
  const load = useLoad(() => get("keys", { user: user.name }), [user.name]);
  const [made, setMade] = useState(/** @type {Api.Response<"post", "keys"> | null} */ (null));
  // Without the admin key, nobody could run the server from here again.
  const isOperator = currentUser().operator && user.name === currentUser().name;
  const row = ({ id, name, scopes, created_at, expires_at }) => {
    const title = name || t("Sign-in key");
    const ends = expires_at ? t("Expires {when}", { when: moment(expires_at) }) : t("Does not expire");
    return html`<li key=${id}>
      <div class="grow">
        <div class="row">
          <strong>${title}</strong>
          ${(scopes ?? [t("Full access")]).map((scope) => html`<${Badge}>${scope}<//>`)}
          ${expires_at && new Date(expires_at) < new Date() && html`<${Badge} tone="bad">${t("Expired")}<//>`}
        </div>
        <small>${t("Made {when}", { when: moment(created_at) })} · ${ends}</small>
      </div>
      ${
        (scopes || !isOperator) &&
        html`<${ConfirmButton}
          icon="trash"
          label=${t("Revoke {name}", { name: title })}
          verb=${t("Revoke")}
          act=${() => remove(`keys/${id}`).then(load.reload)}
        >
          ${scopes ? t("Whatever uses this key stops working at once.") : t("This key stops working at once, and {name} is signed out everywhere.", user)}
        <//>`
      }
    </li>`;
  };
  return html`<${Section}
    title=${t("Keys")}
    lead=${t("A key lets a program act as its user, within the scopes that it was given.")}
    actions=${!user.disabled && html`<${AddButton} label=${t("Make a key")} dialog=${NewKeyDialog} user=${user} done=${(key) => (setMade(key), load.reload())} />${children}`}
  >
    <${LoadedList} load=${load} field="keys" row=${row} icon="nothing" title=${t("No keys")} />
    ${
      made &&
      html`<${Dialog} title=${made.name} onClose=${() => setMade(null)}>
        <div class="stack">
          <p>${t("Copy this now. It is not shown again.")}</p>
          <${Secret} label=${t("Key")} value=${made.api_key} />
        </div>
      <//>`
    }
  <//>`;
}

function NewKeyDialog({ user, done, onClose }) {
  const [form, bind] = useForm(/** @type {Dict} */ ({ name: "", days: 90 }));
  const offered = Object.keys(SCOPES).filter((scope) => mayHave(user, scope));
  const make = async () => {
    const scopes = offered.filter((scope) => form[scope]);
    if (!scopes.length) throw new Problem({ code: "no_scope", detail: t("Choose at least one thing that it may do.") });
    const expires_at = form.days ? new Date(Date.now() + form.days * 864e5) : null;
    done(await post("keys", { user: user.name, name: form.name, scopes, expires_at }));
  };
  return html`<${FormDialog} title=${t("Make a key")} verb=${t("Make")} act=${make} onClose=${onClose}>
    <${Field}
      label=${t("Name")}
      hint=${t("Such as the program that will use it.")}
      required
      autocomplete="off"
      ...${bind("name")}
    />
    <fieldset class="scopes">
      <legend>${t("What it may do")}</legend>
      ${offered.map((scope) => html`<${Checkbox} label=${html`<strong>${scope}</strong> <small>${SCOPES[scope]}</small>`} ...${bind(scope)} />`)}
    </fieldset>
    <${Field} label=${t("Expiry")} options=${LIFETIMES} ...${bind("days")} />
  <//>`;
}
