import { useEffect, useId, useRef, useState } from "preact/hooks";
import { Problem, get } from "../lib/api.js";
import { picked } from "../lib/files.js";
import { readerNames } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { changed, go, useLocation } from "../lib/router.js";
import { IconButton } from "./icon.js";
import { Notice } from "./states.js";

/** @typedef {Attributes & {label: string, hint?: Maybe<string>}} LabelProps */
/** @typedef {LabelProps & Partial<Binding> & {options?: (string | number)[][], rows?: string}} FieldProps */
/** @template T @typedef {(name: keyof T) => Binding} Bind */
/** @typedef {{value: unknown, was: unknown, refused?: boolean}} Edit */

const TYPING_MS = 200;

/**
 * Whether Enter was meant for us. Safari ends the composition before the key arrives, and marks only its code.
 * @param {KeyboardEvent} event
 */
export const isEnter = (event) => event.key === "Enter" && !event.isComposing && event.keyCode !== 229;

/**
 * A form's values, and a function that gives the props which bind a field to one of them.
 * @type {<T extends Dict>(initial: T) => [T, Bind<T>]}
 */
export const useForm = (initial) => bound(...useState(initial));

/** @type {<T extends Dict>(values: T, setValues: (update: (now: T) => T) => void) => [T, Bind<T>]} */
export const bound = (values, setValues) => [
  values,
  (name) => ({ value: values[name], set: (value) => setValues((now) => ({ ...now, [name]: value })) }),
];

/** @type {(one: unknown, other: unknown) => boolean} */
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * A form over something stored, which someone else may change meanwhile. A field shows `loaded` until it is edited.
 * `save(send)` calls `send(changes, expected)` with the edited fields and with the values that they were edited from.
 * If the server refuses those as out of date, the fields that had changed go back to showing what is stored.
 * @template {Dict} T
 * @param {T} loaded
 * @param {() => unknown} reload
 */
export function useEdits(loaded, reload) {
  const [edits, setEdits] = useState(/** @type {Dict<Edit>} */ ({}));
  /** @param {Dict<Edit>} all */
  const standing = (all) =>
    Object.entries(all).filter(([name, { was, refused }]) => !refused || same(was, loaded[name]));
  /** @type {(entries: [string, Edit][], part: keyof Edit) => Dict} */
  const column = (entries, part) => Object.fromEntries(entries.map(([name, edit]) => [name, edit[part]]));
  const values = { ...loaded, ...column(standing(edits), "value") };
  /** @type {(name: string, value: unknown) => (now: Dict<Edit>) => Dict<Edit>} */
  const edit = (name, value) => (now) => {
    const { was = loaded[name] } = Object.fromEntries(standing(now))[name] ?? {};
    return { ...now, [name]: { value, was } };
  };
  /** @type {(name: string) => Binding} */
  const bind = (name) => ({ value: values[name], set: (value) => setEdits(edit(name, value)) });
  /** @param {(changes: Dict, expected: Dict) => unknown} send */
  async function save(send) {
    const changed = standing(edits).filter(([, { value, was }]) => !same(value, was));
    try {
      await send(column(changed, "value"), column(changed, "was"));
    } catch (problem) {
      if (problem.code !== "changed_meanwhile") throw problem;
      setEdits(Object.fromEntries(changed.map(([name, each]) => [name, { ...each, refused: true }])));
      reload();
      throw problem;
    }
    reload();
  }
  return /** @type {const} */ ([values, bind, save]);
}

/** @param {FieldProps} props */
export function Field({ label, hint, value, set, options, rows, ...rest }) {
  const id = useId();
  /** @param {On<HTMLInputElement>} event */
  const onInput = (event) => set?.(event.currentTarget.value);
  const shared = { id, value: value ?? "", "aria-describedby": hint ? `${id}-hint` : undefined, ...rest, onInput };
  return html`<div class="field">
    <label for=${id}>${label}</label>
    ${
      options
        ? html`<select ...${shared}>
            ${options.map(([choice, name]) => html`<option key=${choice} value=${choice}>${name}</option>`)}
          </select>`
        : rows
          ? html`<textarea rows=${rows} ...${shared} />`
          : html`<input ...${shared} />`
    }
    ${hint && html`<small id="${id}-hint">${hint}</small>`}
  </div>`;
}

/**
 * A filter that is kept in the address under `name`, once typing pauses. A change drops the parameter `resets`.
 * @param {LabelProps & {name: string, resets?: string}} props
 */
export function TypedFilter({ name, resets, ...rest }) {
  const value = useLocation().query.get(name) ?? "";
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  useEffect(() => {
    const apply = () => go(changed({ [name]: typed, ...(resets && { [resets]: null }) }), { replace: true });
    const timer = typed === null ? undefined : setTimeout(apply, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => void (typed !== value && setTyped(null)), [value]);
  return html`<${Field} type="search" maxlength="200" value=${typed ?? value} set=${setTyped} ...${rest} />`;
}

/** @param {Attributes & Binding<boolean> & {label: Children}} props */
export const Checkbox = ({ label, value, set, type = "checkbox", ...rest }) =>
  html`<label class="check">
    <input type=${type} checked=${value} onChange=${(event) => set(event.currentTarget.checked)} ...${rest} />
    <span>${label}</span>
  </label>`;

/**
 * A list of names. What is typed counts as soon as the field is left.
 * @param {LabelProps & Binding<string[]>} props
 */
export function TagInput({ label, hint, value, set }) {
  const id = useId();
  const [typed, setTyped] = useState("");
  /** @param {On<HTMLInputElement>} event */
  const commit = ({ currentTarget }) => {
    const names = currentTarget.value.split(/[,;]/).map((name) => name.trim());
    if (names.some(Boolean)) set([...new Set([...value, ...names.filter(Boolean)])]);
    setTyped("");
  };
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <div class="names">
      ${value.map(
        (name) =>
          html`<span class="chip" key=${name}>
            <span>${name}</span>
            <${IconButton}
              icon="close"
              label=${t("Remove {name}", { name })}
              onClick=${() => set(value.filter((each) => each !== name))}
            />
          </span>`,
      )}
      <input
        key="typed"
        id=${id}
        value=${typed}
        autocomplete="off"
        onInput=${(event) => setTyped(event.currentTarget.value)}
        onBlur=${commit}
        onKeyDown=${(event) => isEnter(event) && typed && (event.preventDefault(), commit(event))}
      />
    </div>
    ${hint && html`<small>${hint}</small>`}
  </div>`;
}

/**
 * Readers or writers, in the API's spelling: `everyone`, `group:NAME`, `user:NAME`.
 * @param {LabelProps & Binding<string[]>} props
 */
export function Readers({ label, hint, value, set }) {
  /** @param {string} prefix */
  const others = (prefix) => value.filter((each) => !each.startsWith(prefix));
  /** @type {(prefix: string) => Binding<string[]>} */
  const bind = (prefix) => ({
    value: value.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length)),
    set: (names) => set([...others(prefix), ...names.map((name) => prefix + name)]),
  });
  const everyone = value.includes("everyone");
  return html`<fieldset>
    <legend>${label}</legend>
    <${Checkbox}
      label=${t("Everyone")}
      value=${everyone}
      set=${(on) => set(on ? ["everyone", ...value] : others("everyone"))}
    />
    ${
      !everyone &&
      html`<${TagInput} label=${t("Groups")} ...${bind("group:")} /><${TagInput}
          label=${t("People")}
          ...${bind("user:")}
        />`
    }
    <${UnknownReaders} readers=${value} />
    ${hint && html`<small>${hint}</small>`}
  </fieldset>`;
}

/**
 * Warns of readers who stand for nobody, as a mistyped one does.
 * @param {{readers: string[]}} props
 */
export function UnknownReaders({ readers }) {
  const unknown = useLoad(() => get("readers", { reader: readers }), [readers]).data?.unknown ?? [];
  return (
    unknown.length > 0 &&
    html`<${Notice} tone="warn" role="status"
      >${t("Nobody goes by this yet: {names}. Check the spelling.", { names: readerNames(unknown) })}<//
    >`
  );
}

export const AUDIENCES = [
  ["group:", t("A group")],
  ["user:", t("One person")],
  ["everyone", t("Everyone")],
];

/**
 * One reader, or another of the `choices`. One that ends in a colon is followed by a name.
 * @param {LabelProps & Binding<string> & {choices?: string[][]}} props
 */
export function Audience({ choices = AUDIENCES, value, set, ...rest }) {
  const [, start, name] = /^(\w+:)(.*)/s.exec(value) ?? [value, value];
  const [paused, setPaused] = useState(/** @type {string | null} */ (null));
  useEffect(() => {
    const timer = setTimeout(setPaused, 3 * TYPING_MS, value);
    return () => clearTimeout(timer);
  }, [value]);
  return html`<div class="pair">
      <${Field}
        options=${choices}
        value=${start}
        set=${(next) => set(next.endsWith(":") ? next + (name ?? "") : next)}
        ...${rest}
      />
      ${name !== undefined && html`<${Field} label=${t("Their name")} required value=${name} set=${(next) => set(start + next)} />`}
    </div>
    ${name?.trim() && paused === value && html`<${UnknownReaders} readers=${[value]} />`}`;
}

/**
 * The API's PUT makes or replaces, and adding must not replace.
 * @param {string} name
 * @param {{name: string}[]} [known]
 */
export function requireNew(name, known) {
  if (known?.some((each) => each.name === name.trim().toLowerCase()))
    throw new Problem({ code: "taken", detail: t("That name is taken.") });
}

/** @param {Attributes & {take: (files: PickedFile[]) => unknown, folder?: boolean, multiple?: boolean, children: Children}} props */
export function FileButton({ take, folder, multiple = true, children, ...rest }) {
  /** @type {Ref<HTMLInputElement>} */
  const input = useRef(null);
  /** @param {On<HTMLInputElement>} event */
  const chosen = ({ currentTarget }) => {
    take(picked(currentTarget));
    currentTarget.value = "";
  };
  return html`<button type="button" onClick=${() => input.current?.click()} ...${rest}>${children}</button>
    <input ref=${input} type="file" hidden multiple=${multiple} webkitdirectory=${folder} onChange=${chosen} />`;
}
