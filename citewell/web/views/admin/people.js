// Users, their groups, and their keys.
import { useState } from "preact/hooks";
import { currentUser, get, named, patch, post, put, remove } from "../../lib/api.js";
import { useAction, useLoad, usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { Secret } from "../../components/copy.js";
import { ConfirmButton, Dialog, DialogButton, FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, TagInput, useEdits } from "../../components/fields.js";
import { Icon, IconButton } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded, LoadedList, ShowMore } from "../../components/states.js";
import { Keys } from "../account/keys.js";
import { ProfileDialog } from "../account/profile.js";
import { EraseUserDialog } from "./erase-user.js";

const ROLES = Object.entries({ member: t("Member"), admin: t("Admin") });

const linkFor = async (name) => location.origin + (await post(`users/${named(name)}/link`)).path;

export function People() {
  const search = useLocation().query.get("search") ?? "";
  const list = usePages("users", "users", { search });
  const groups = useLoad(() => get("groups"), []);
  const [editing, setEditing] = useState(/** @type {Partial<Api.User> | null} */ (null));
  const [made, setMade] = useState(/** @type {{name: string, link?: string | null, key?: string} | null} */ (null));
  const [holder, setHolder] = useState(/** @type {Api.User | null} */ (null));
  const [leaver, setLeaver] = useState(/** @type {Api.User | null} */ (null));
  const reload = () => (list.reload(), groups.reload());
  const invite = useAction(async (name) => setMade({ name, link: await linkFor(name) }));
  const replaceKey = async ({ name }) => {
    setMade({ name, key: (await post(`users/${named(name)}/key`)).api_key });
    setHolder(null);
  };

  const row = (user) => {
    const { name } = user;
    const builtIn = name === "admin" && user.tenant === "default";
    return html`<li key=${user.id}>
      <div class="grow">
        <div class="row">
          <strong>${name}</strong>
          ${user.role === "admin" && html`<${Badge} tone="info">${t("Admin")}<//>`}
          ${user.sign_on && html`<${Badge}>${user.sign_on === "linked" ? t("From sign-on") : t("Awaiting first sign-on")}<//>`}
          ${user.disabled && html`<${Badge} tone="bad">${t("Disabled")}<//>`}
        </div>
        <small>${user.groups.join(", ") || t("In no group")}</small>
      </div>
      <div class="row">
        ${
          (!builtIn || currentUser().operator) &&
          html`${!user.disabled && html`<button type="button" onClick=${() => invite.run(name)}>${t("Sign-in link")}</button>`}
            <button type="button" onClick=${() => setHolder(user)}>${t("Keys")}</button>`
        }
        <${DialogButton} label=${t("Profile")} dialog=${ProfileDialog} name=${name} />
        <${IconButton}
          icon="edit"
          label=${t("Edit {name}", { name })}
          disabled=${builtIn}
          onClick=${() => setEditing(user)}
        />
        <${IconButton}
          icon="trash"
          label=${t("Erase {name}", { name })}
          disabled=${["admin", currentUser().name].includes(name)}
          onClick=${() => setLeaver(user)}
        />
      </div>
    </li>`;
  };
  const group = ({ name, members }) =>
    html`<a class="button pill" href=${changed({ search: name })}>${name}<span class="quiet">${members}</span></a>`;
  return html`
    <${Section}
      title=${t("Users")}
      actions=${html`<button type="button" class="primary" onClick=${() => setEditing({})}><${Icon} name="plus" />${t("Add a user")}</button>`}
    >
      <${Field}
        type="search"
        label=${t("Name or group")}
        value=${search}
        set=${(value) => go(changed({ search: value }), { replace: true })}
      />
      <${ErrorNotice} error=${invite.error} />
      <${LoadedList} load=${list} field="items" row=${row} icon="search" title=${t("Nobody matches")} />
      <${ShowMore} list=${list} />
    <//>
    <${Section}
      title=${t("Groups")}
      lead=${t("A group exists once someone is in it. Share documents with a group, and its members can read them.")}
    >
      <${Loaded} load=${groups}>${(found) => html`<div class="row">${found.groups.map(group)}</div>`}<//>
    <//>
    ${editing && html`<${UserDialog} user=${list.data?.items.find(({ id }) => id === editing.id) ?? editing} reload=${reload} setMade=${setMade} onClose=${() => setEditing(null)} />`}
    ${leaver && html`<${EraseUserDialog} user=${leaver} reload=${reload} onClose=${() => setLeaver(null)} />`}
    ${
      holder &&
      html`<${Dialog} title=${holder.name} onClose=${() => setHolder(null)}>
        <${Keys} user=${holder}>
          <${ConfirmButton} label=${t("Replace all keys")} act=${() => replaceKey(holder)}
            >${t("Every key of {name} is revoked, those of their programs too, and they are signed out everywhere. They get one new key.", holder)}<//
          >
        <//>
      <//>`
    }
    ${
      made &&
      html`<${Dialog} title=${made.name} onClose=${() => setMade(null)}>
        <div class="stack">
          <p>${t("Copy this now. It is not shown again.")}</p>
          ${made.link && html`<${Secret} label=${t("Sign-in link")} value=${made.link} /><small>${t("It works once, within 24 hours.")}</small>`}
          ${made.key && html`<${Secret} label=${t("Key")} value=${made.key} /><small>${t("For signing in later, and for programs.")}</small>`}
        </div>
      <//>`
    }
  `;
}

function UserDialog({ user, reload, setMade, onClose }) {
  const loaded = { name: "", groups: [], role: "member", ...user, email: user.email ?? "" };
  const [{ name, groups, role, email }, bind, save] = useEdits(loaded, reload);
  const add = async () => {
    const added = await post("users", { name, groups, role, email: email || null });
    setMade({ name: added.name, key: added.api_key, link: await linkFor(added.name).catch(() => null) });
  };
  const provider = useLoad(async () => ({ ...(await get("sign-on")), ...(await get("users", { limit: 1 })) }), []).data;
  const fixedRole = Boolean(user.sign_on && provider?.role_from_sign_on);
  const change = (changes, expected) => patch(`users/${named(name)}`, { ...changes, expected });
  return html`<${FormDialog}
    title=${user.name ?? t("Add a user")}
    verb=${user.id ? t("Save") : t("Add")}
    act=${() => save(user.id ? change : add)}
    onClose=${onClose}
  >
    ${!user.id && html`<${Field} label=${t("Name")} required autocomplete="off" ...${bind("name")} />`}
    ${
      user.sign_on
        ? html`<div class="field">
            <span class="label">${t("Groups")}</span>
            <p>${user.groups.join(", ") || t("In no group")}</p>
            <small>${fromSignOn}</small>
          </div>`
        : html`<${TagInput} label=${t("Groups")} hint=${t("Press Enter after each.")} ...${bind("groups")} />`
    }
    <${Field}
      label=${t("Role")}
      hint=${fixedRole ? fromSignOn : t("An admin reads every document.")}
      options=${ROLES}
      disabled=${fixedRole}
      ...${bind("role")}
    />
    <${Field}
      label=${t("E-mail address")}
      hint=${t("Slack and connected sources know them by it.")}
      autocomplete="off"
      ...${bind("email")}
    />
    ${user.id && html`<${Checkbox} label=${t("Disabled")} ...${bind("disabled")} />`}
    ${user.id && (user.sign_on || provider?.enabled) && html`<div class="row"><${SignOnButton} user=${user} reload=${reload} /></div>`}
  <//>`;
}

const fromSignOn = t("Your company's sign-on decides this. Change it there.");

function SignOnButton({ user, reload }) {
  const unlink = () => remove(`users/${named(user.name)}/sign-on`).then(reload);
  return user.sign_on
    ? html`<${ConfirmButton} label=${t("Unlink from sign-on")} verb=${t("Unlink")} act=${unlink}
        >${t("{name} is signed out, and their groups can be edited here. Their company account links again if it proves their name.", user)}<//
      >`
    : html`<${DialogButton} label=${t("Link to sign-on")} dialog=${LinkDialog} user=${user} reload=${reload} />`;
}

function LinkDialog({ user, reload, onClose }) {
  const [subject, setSubject] = useState("");
  const link = () => put(`users/${named(user.name)}/sign-on`, { subject }).then(reload);
  return html`<${FormDialog} title=${t("Link to sign-on")} verb=${t("Link")} act=${link} onClose=${onClose}>
    <p>${t("{name} keeps their documents and conversations. From now on, sign-on decides their groups.", user)}</p>
    <${Field}
      label=${t("Their id at the provider")}
      hint=${t("Without it, this user goes to the next person who signs on as {name}.", user)}
      autocomplete="off"
      value=${subject}
      set=${setSubject}
    />
  <//>`;
}
