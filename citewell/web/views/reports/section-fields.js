// The sections of a template that is being edited.
import { useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Field } from "../../components/fields.js";
import { Icon, IconButton } from "../../components/icon.js";
import { Loaded } from "../../components/states.js";

export const BLANK_SECTION = { heading: "", question: "", text: "", sql: "", chart: null };
const MOST_TABLES = 30;
const CHARTS = [
  ["", t("No chart")],
  ["bar", t("Bars")],
  ["line", t("A line")],
  ["pie", t("A pie")],
];

export function SectionFields({ value: sections, set }) {
  const move = (at, to) => set(sections.with(at, sections[to]).with(to, sections[at]));
  const one = (section, at) => {
    // A field that was added or edited stays on show while it is empty.
    const bind = (name) => ({
      value: section[name],
      set: (value) => set(sections.with(at, { ...section, [name]: value, shown: { ...section.shown, [name]: true } })),
    });
    const has = (name) => Boolean(section[name] || section.shown?.[name]);
    const add = (name, label) =>
      !has(name) && html`<button type="button" class="link" onClick=${() => bind(name).set("")}>${label}</button>`;
    const name = t("Section {number}", { number: at + 1 });
    return html`<div class="card stack" role="group" aria-label=${name}>
      <div class="heading">
        <h2>${name}</h2>
        <div class="row">
          ${at > 0 && html`<button type="button" class="link" onClick=${() => move(at, at - 1)}>${t("Move up")}</button>`}
          ${at < sections.length - 1 && html`<button type="button" class="link" onClick=${() => move(at, at + 1)}>${t("Move down")}</button>`}
          ${sections.length > 1 && html`<${IconButton} icon="trash" label=${t("Remove {name}", { name })} onClick=${() => set(sections.toSpliced(at, 1))} />`}
        </div>
      </div>
      <${Field} label=${t("Heading")} required ...${bind("heading")} />
      ${has("text") && html`<${Field} label=${t("Your own words")} rows="2" ...${bind("text")} />`}
      <${Field}
        label=${t("Question for the documents")}
        rows="2"
        required=${!section.text && !section.sql}
        ...${bind("question")}
      />
      ${
        has("sql") &&
        html`<${Field}
            label=${t("SQL query")}
            hint=${t("Its rows become a table. Write :region for what is asked for each time.")}
            class="sql"
            rows="3"
            spellcheck=${false}
            ...${bind("sql")}
          />
          <${TableNames} />
          <${Field}
            label=${t("Chart")}
            hint=${t("The first column labels the numbers in the others.")}
            options=${CHARTS}
            ...${bind("chart")}
          />`
      }
      ${!(has("text") && has("sql")) && html`<div class="row">${add("text", t("Add your own words"))}${add("sql", t("Add a table or a chart"))}</div>`}
    </div>`;
  };
  return html`${sections.map(one)}
    <div class="row">
      <button type="button" onClick=${() => set([...sections, BLANK_SECTION])}>
        <${Icon} name="plus" />${t("Add a section")}
      </button>
    </div>`;
}

function TableNames() {
  const [isOpen, setOpen] = useState(false);
  return html`<details onToggle=${(event) => setOpen(event.currentTarget.open)}>
    <summary>${t("The tables that you can query")}</summary>
    ${isOpen && html`<${TableList} />`}
  </details>`;
}

function TableList() {
  const load = useLoad(async () => (await get("tables")).tables, []);
  const [search, setSearch] = useState("");
  const line = ({ name, columns }) => [name, columns.map((each) => each.name).join(", ")];
  const shown = (tables) => {
    const found = tables.map(line).filter((each) => each.join().toLowerCase().includes(search.trim().toLowerCase()));
    return html`<div class="stack">
      ${tables.length > MOST_TABLES && html`<${Field} type="search" label=${t("Search")} value=${search} set=${setSearch} />`}
      ${found.slice(0, MOST_TABLES).map(([name, columns]) => html`<small><code>${name}</code> ${columns}</small>`)}
      ${!found.length && html`<small>${t("No table was found.")}</small>`}
    </div>`;
  };
  return html`<${Loaded} load=${load}>${shown}<//>`;
}
