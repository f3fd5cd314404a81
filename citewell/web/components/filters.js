// What a question or a search looks in: which collections, and the versions of which day.
import { get } from "../lib/api.js";
import { collectionName, day } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { Checkbox, Field } from "./fields.js";
import { Icon } from "./icon.js";
import { Popover } from "./popover.js";
import { Loaded } from "./states.js";

export const useCollections = () => useLoad(async () => (await get("collections")).collections, []);

/** @param {Binding<string[]>} props */
export function CollectionFilter({ value, set }) {
  const collections = useCollections();
  const label = value.length > 1 ? t("{count} collections", { count: value.length }) : value.map(collectionName)[0];
  /** @param {{name: string}[]} known */
  const choices = (known) => {
    const names = [...new Set([...known.map((each) => each.name), ...value])];
    /** @type {(name: string) => (on: boolean) => unknown} */
    const toggle = (name) => (on) => set(on ? [...value, name] : value.filter((each) => each !== name));
    return html`<fieldset class="plain">
      <legend>${t("Look only in")}</legend>
      ${names.map((name) => html`<${Checkbox} key=${name} label=${collectionName(name)} value=${value.includes(name)} set=${toggle(name)} />`)}
      ${!names.length && html`<small>${t("There are no collections yet.")}</small>`}
    </fieldset>`;
  };
  return html`<${Popover}
    kind=${label ? "set" : ""}
    summary=${html`<${Icon} name="folder" /><span>${label ?? t("All collections")}</span>`}
  >
    <${Loaded} load=${collections}>${choices}<//>
  <//>`;
}

/** @param {Binding<string | null>} props */
export function DayFilter({ value, set }) {
  const isDay = /^\d{4}-\d\d-\d\d$/.test(value ?? "") && !Number.isNaN(Date.parse(value ?? ""));
  const label = value ? t("As of {day}", { day: isDay ? day(value) : value }) : t("As of today");
  return html`<${Popover} kind=${value ? "set" : ""} summary=${html`<${Icon} name="calendar" /><span>${label}</span>`}>
    <${Field} type="date" max="9999-12-31" label=${t("Use the versions in force on")} value=${value} set=${set} />
    <button type="button" onClick=${() => set("")}>${t("Use today")}</button>
  <//>`;
}
