// What the chat model is told about a user: their own under Account, and anyone's for an admin.
import { useState } from "preact/hooks";
import { Problem, get, named, put } from "../../lib/api.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Dialog } from "../../components/dialog.js";
import { Field } from "../../components/fields.js";
import { Icon, IconButton } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { ErrorNotice, Loaded } from "../../components/states.js";

const USUAL = new Map(
  Object.entries({
    name: t("Full name"),
    "job title": t("Job title"),
    country: t("Country"),
    "start date": t("Start date"),
  }),
);

export const OwnProfile = () =>
  html`<${Section}
    title=${t("Profile")}
    lead=${t("The chat model is told this, so that its answers fit you. Admins can see it. It changes nothing that you may read.")}
    ><div class="card"><${Profile} path="profile" /></div
  ><//>`;

export const ProfileDialog = ({ name, onClose }) =>
  html`<${Dialog} title=${t("Profile of {name}", { name })} onClose=${onClose}>
    <${Profile} path="users/${named(name)}/profile" />
  <//>`;

function Profile({ path }) {
  const load = useLoad(() => get(path), [path]);
  return html`<${Loaded} load=${load}>${(profile) => html`<${Form} path=${path} load=${load} ...${profile} />`}<//>`;
}

/**
 * The usual fields are always offered. A row that has no `label` is named by the user.
 * @returns {{name: string, value: string, locked?: boolean, label?: Maybe<string>}[]}
 */
function rowsOf(fields, fromSignOn) {
  const names = Object.keys(fields);
  const usual = [...USUAL.keys()].map((name) => names.find((each) => each.toLowerCase() === name) ?? name);
  return [...new Set([...usual, ...names])].map((name) => {
    const locked = fromSignOn.includes(name);
    const value = names.includes(name) ? fields[name] : "";
    return { name, value, locked, label: USUAL.get(name.toLowerCase()) ?? (locked && name) };
  });
}

function Form({ path, load, fields, from_sign_on }) {
  const [rows, setRows] = useState(() => rowsOf(fields, from_sign_on));
  const save = useAction(async () => {
    const filled = rows.filter(({ value }) => value.trim());
    const twice = filled.find((row, at) => filled.findIndex(({ name }) => name === row.name) < at);
    if (twice) throw new Problem({ code: "taken", detail: t("“{name}” is there twice.", twice) });
    const changed = Object.fromEntries(filled.map(({ name, value }) => [name, value]));
    try {
      const saved = await put(path, { fields: changed, expected: { fields } });
      load.change(() => saved);
    } catch (problem) {
      if (problem.code !== "changed_meanwhile") throw problem;
      // The form shows what is stored now, with this user's own edits on top.
      const theirs = await get(path);
      const merged = { ...theirs.fields };
      for (const name of Object.keys({ ...fields, ...changed })) {
        if (changed[name] !== fields[name]) merged[name] = changed[name] ?? "";
      }
      load.change(() => theirs);
      setRows(rowsOf(merged, theirs.from_sign_on));
      throw problem;
    }
    return rows;
  });
  const bind = (row, part) => ({
    maxlength: 200,
    value: row[part],
    set: (typed) => setRows((now) => now.with(rows.indexOf(row), { ...now[rows.indexOf(row)], [part]: typed })),
  });
  const labelled = (row) =>
    html`<${Field}
      label=${row.label}
      readonly=${row.locked}
      hint=${row.locked && t("From your company's sign-on")}
      ...${bind(row, "value")}
    />`;
  const free = (row) =>
    html`<div class="entry">
      <${Field}
        label=${t("Detail")}
        placeholder=${t("Such as: office")}
        required=${row.value.trim() !== ""}
        ...${bind(row, "name")}
      />
      <${Field} label=${t("Value")} ...${bind(row, "value")} />
      <${IconButton}
        icon="close"
        label=${t("Remove {name}", row)}
        onClick=${() => setRows(rows.filter((each) => each !== row))}
      />
    </div>`;
  return html`<form class="stack" onSubmit=${save.submit}>
    <div class="pair">${rows.filter((row) => row.label).map(labelled)}</div>
    ${rows.filter((row) => !row.label).map(free)}
    <${ErrorNotice} error=${save.error} />
    <div class="row">
      <button class="primary" aria-busy=${save.busy}>${t("Save")}</button>
      <button type="button" onClick=${() => setRows([...rows, { name: "", value: "" }])}>
        <${Icon} name="plus" />${t("Add a detail")}
      </button>
      <small role="status">${save.result === rows && t("Saved")}</small>
    </div>
  </form>`;
}
