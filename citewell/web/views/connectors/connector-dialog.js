// Adding or changing a connector. The server says which fields each kind has, so a plug-in's kind needs no code here.
import { useState } from "preact/hooks";
import { named, post, put } from "../../lib/api.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, FileButton, Readers, TagInput, bound, requireNew } from "../../components/fields.js";
import { ErrorNotice, Notice, Spinner, withCode } from "../../components/states.js";
import { worded } from "./labels.js";

const SHARED = ["name", "kind", "readers", "collection", "paused", "exclude"];
const SCHEDULE = { sync_minutes: 60, permission_minutes: 10, stale_hours: 24 };
/** Secrets that come as files, and would lose their line breaks in a field. */
const FILES = ["certificate", "service_account"];
/** Optional fields that most people do not need. Those with a default are folded away too. */
const RARE = "accounts link_url storage_options ldap_username ldap_password share_accounts api_url edition".split(" ");

/** @param {{connector?: Api.ConnectorInfo, kinds?: Api.ConnectorKind[], known?: Api.ConnectorInfo[], reload: () => void, onClose: () => void}} props */
export function ConnectorDialog({ connector, kinds, known, reload, onClose }) {
  const blank = { name: "", kind: "folder", readers: [], collection: "", paused: false, exclude: [], ...SCHEDULE };
  const stored = connector && { ...connector, ...connector.settings, readers: connector.readers ?? [] };
  const [typed, setTyped] = useState(/** @type {Dict} */ (stored ?? blank));
  const kind = kinds?.find((each) => each.kind === typed.kind);
  const fields = kind?.fields ?? [];
  const defaults = fields.map(({ name, type, default: value }) => [name, type === "list" ? [] : value]);
  const [values, bind] = bound({ ...Object.fromEntries(defaults), ...typed }, setTyped);
  const isOwn = kind?.has_permissions && values.own_permissions;
  const path = `connectors/${named(values.name.trim() || "new")}`;
  const body = () => {
    const names = [...SHARED.slice(1), ...Object.keys(SCHEDULE), ...fields.map((each) => each.name)];
    // A secret that is left out stays as it is stored.
    const given = names.map((name) => [name, values[name]]).filter(([, value]) => value != null && value !== "");
    return { ...Object.fromEntries(given), readers: isOwn ? null : values.readers };
  };
  const test = useAction(() => post(`${path}/test`, body()));
  const save = async () => {
    test.reset();
    if (!connector) requireNew(values.name, known);
    if (!connector) await post(`${path}/test`, body());
    await put(path, body());
    if (!values.paused) await post(`${path}/sync`, {});
    reload();
  };
  // One kind's credentials must not be sent to the next kind's address.
  const choose = (chosen) => {
    test.reset();
    setTyped({
      ...Object.fromEntries([...SHARED, ...Object.keys(SCHEDULE)].map((name) => [name, values[name]])),
      kind: chosen,
    });
  };
  /** @param {Api.ConnectorField} field */
  const isRare = ({ name, default: value }) => RARE.includes(name) || (value !== null && value !== "");
  /** @param {Api.ConnectorField} field */
  const input = (field) =>
    html`<${KindField}
      key=${values.kind + field.name}
      field=${field}
      isSet=${connector?.secrets.includes(field.name)}
      ...${bind(field.name)}
    />`;
  const own = fields.filter((each) => each.name !== "own_permissions");
  const minutes = { type: "number", min: "1", step: "any", required: true };
  return html`<${FormDialog}
    title=${connector ? connector.name : t("Add a connector")}
    verb=${connector ? t("Save") : t("Add")}
    act=${save}
    onClose=${onClose}
  >
    ${
      !connector &&
      html`<div class="pair">
        <${Field} label=${t("Name")} required maxlength="40" ...${bind("name")} />
        <${Field}
          label=${t("Kind of source")}
          options=${(kinds ?? []).map((each) => [each.kind, worded(each.title)])}
          value=${values.kind}
          set=${choose}
        />
      </div>`
    }
    ${!kinds && html`<${Spinner} />`}
    ${kind?.install && html`<${Notice} tone="warn">${withCode(t("Its client is not installed. On the server, run `{command}` and restart.", { command: kind.install }))}<//>`}
    ${own.filter((each) => !isRare(each)).map(input)} ${fields.filter((each) => !own.includes(each)).map(input)}
    ${!isOwn && html`<${Readers} label=${t("Who may read")} hint=${t("With nobody named, only admins do.")} ...${bind("readers")} />`}
    <details>
      <summary>${t("Schedule and other settings")}</summary>
      <div class="stack">
        <${Field} label=${t("Minutes between syncs")} ...${minutes} ...${bind("sync_minutes")} />
        ${
          isOwn &&
          html`<div class="pair">
            <${Field}
              label=${t("Minutes between readings of permissions")}
              ...${minutes}
              ...${bind("permission_minutes")}
            />
            <${Field} label=${t("Hours for which they are trusted")} ...${minutes} min="0" ...${bind("stale_hours")} />
          </div>`
        }
        <${Field}
          label=${t("Collection")}
          hint=${t("By default, it has the connector's name.")}
          ...${bind("collection")}
        />
        <${TagInput}
          label=${t("Leave out")}
          hint=${t("Names of files or folders, such as archive or *.log.")}
          ...${bind("exclude")}
        />
        ${own.filter(isRare).map(input)}
      </div>
    </details>
    <div class="row"><button type="button" aria-busy=${test.busy} onClick=${test.run}>${t("Test")}</button></div>
    ${test.done && html`<${Notice} tone="good" role="status">${t("The source can be read.")}<//>`}
    <${ErrorNotice} error=${test.error} />
  <//>`;
}

/** @param {{field: Api.ConnectorField, isSet?: boolean, value: any, set: (value: any) => void}} props */
function KindField({ field, isSet, value, set }) {
  const [chosen, setChosen] = useState("");
  const label = worded(field.label);
  const hint = isSet ? t("It is stored. Leave this empty to keep it.") : worded(field.hint);
  if (field.type === "flag") return html`<${Checkbox} label=${label} value=${value} set=${set} />`;
  if (field.type === "list") return html`<${TagInput} label=${label} hint=${hint} value=${value} set=${set} />`;
  if (field.type === "mapping") return html`<${Accounts} label=${label} value=${value} set=${set} />`;
  if (FILES.includes(field.name)) {
    /** @param {PickedFile[]} files */
    const take = async ([{ file }]) => (set(await file.text()), setChosen(file.name));
    return html`<fieldset>
      <legend>${label}</legend>
      <div class="row">
        <${FileButton} multiple=${false} take=${take}>${t("Choose a file")}<//><span>${chosen}</span>
      </div>
      <small>${hint}</small>
    </fieldset>`;
  }
  return html`<${Field}
    label=${label}
    hint=${hint}
    type=${field.type === "secret" ? "password" : field.type}
    required=${field.required && !isSet}
    autocomplete=${field.type === "secret" ? "new-password" : "off"}
    value=${value}
    set=${set}
  />`;
}

/** @param {{label: string, value: Dict<string[]> | null, set: (value: Dict<string[]>) => void}} props */
function Accounts({ label, value, set }) {
  const lines = Object.entries(value ?? {}).map(([account, readers]) => `${account} = ${readers.join(", ")}`);
  const [text, setText] = useState(lines.join("\n"));
  /** @param {string} typed */
  const parse = (typed) => {
    const pairs = typed.split("\n").map((line) => line.split("=").map((part) => part.trim()));
    setText(typed);
    set(
      Object.fromEntries(
        pairs.filter(([account]) => account).map(([account, readers]) => [account, readers?.split(",") ?? [account]]),
      ),
    );
  };
  const hint = t("For accounts that the warnings name. Write one a line, as ACCOUNT = group:hr, user:ana.");
  return html`<${Field} label=${label} hint=${hint} rows="3" value=${text} set=${parse} />`;
}
