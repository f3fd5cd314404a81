// Making or changing a template, and trying it out before it is saved.
import { useState } from "preact/hooks";
import { Problem, get, named, put } from "../../lib/api.js";
import { useAction, useDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { isAdmin } from "../../lib/messages.js";
import { go, useLocation } from "../../lib/router.js";
import { cancel, hasEnded, progressText, start, useRun } from "../../lib/runs.js";
import { Checkbox, Field, Readers, bound, requireNew } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { Page, Section } from "../../components/page.js";
import { Empty, ErrorNotice, Loaded, Spinner } from "../../components/states.js";
import { WithEvidence } from "../viewer/evidence.js";
import { typed, useTemplates } from "./parameters.js";
import { Downloads, ReportBody } from "./report-body.js";
import { BLANK_SECTION, SectionFields } from "./section-fields.js";
import { mayEdit } from "./templates.js";

const LIST = "/reports/templates";
const BLANK = {
  title: "",
  document: "",
  sections: [BLANK_SECTION],
  parameters: {},
  pages: null,
  words: null,
  summary: true,
  readers: ["everyone"],
};
const IN_WORDS = /\{([\p{L}\p{N}_]+)\}/gu;
/** Quoted text and comments are matched first, so that a colon in them is no parameter. */
const IN_SQL = /'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\/|(?<![:\p{L}\p{N}_]):([\p{L}_][\p{L}\p{N}_]*)/gu;

function namesIn({ title, document, sections }) {
  const words = [title, document, ...sections.flatMap(({ heading, text, question }) => [heading, text, question])].join(
    "\n",
  );
  const found = [...words.matchAll(IN_WORDS), ...sections.flatMap(({ sql }) => [...sql.matchAll(IN_SQL)])];
  return [...new Set(found.map(([, name]) => name).filter(Boolean))];
}

/** A parameter that the template never used stays, since a program or a schedule may give it. */
function parametersOf(draft, original) {
  const unused = Object.keys(original.parameters).filter((name) => !namesIn(original).includes(name));
  return [...new Set([...namesIn(draft), ...unused])];
}

function templateOf(draft, original) {
  const { title, document, summary, readers, pages, words } = draft;
  const usual = (name) => {
    const [value, before] = [draft, original].map(({ parameters }) =>
      Object.hasOwn(parameters, name) ? parameters[name] : null,
    );
    return value === before ? before : value === "" ? null : typed(value, before);
  };
  return {
    title,
    document,
    summary,
    sections: draft.sections.map(({ heading, text, question, sql, chart }) => ({
      heading,
      text,
      question: question.trim(),
      sql: sql.trim(),
      chart: (sql.trim() && chart) || null,
    })),
    parameters: Object.fromEntries(parametersOf(draft, original).map((name) => [name, usual(name)])),
    pages: Number(pages) || null,
    words: Number(words) || null,
    ...(isAdmin() && { readers }),
  };
}

/** @param {{name?: string}} props */
export function TemplateEditor({ name: escaped }) {
  const name = escaped && decodeURIComponent(escaped);
  const { query } = useLocation();
  const load = useTemplates();
  const [runId, setRunId] = useState(/** @type {string | null} */ (null));
  const [preview, setPreview] = useState(/** @type {Api.Get<"reports/ID"> | null} */ (null));
  const editor = ({ all, saved }) => {
    const original = all.get(name ?? query.get("from")) ?? (name ? undefined : BLANK);
    if (!original) return html`<${Empty} icon="reports" title=${t("There is no such template")} />`;
    const isSaved = saved.some(([each]) => each === name) && mayEdit(original);
    return html`<${TemplateForm}
      name=${isSaved ? name : ""}
      draftName="template ${name ?? ""}/${query.get("from") ?? ""}"
      original=${original}
      previewed=${(id) => (setPreview(null), setRunId(id))}
    />`;
  };
  return html`<${WithEvidence} citation=${preview?.content.citations.find((each) => each.id === query.get("cite"))}>
    <${Page} title=${name ?? t("New template")} back=${[LIST, t("Templates")]} narrow>
      <${Loaded} load=${load}>${editor}<//>
      ${runId && html`<${TemplatePreview} key=${runId} runId=${runId} loaded=${setPreview} />`}
    <//>
  <//>`;
}

function TemplateForm({ name, draftName, original, previewed }) {
  // The draft outlasts a reload, and so remembers which state of the template it was made from.
  const [draft, setDraft] = useDraft(draftName, { ...original, name, samples: {}, base: JSON.stringify(original) });
  const [, bind] = bound(draft, setDraft);
  const template = templateOf(draft, original);
  const missing = Object.keys(template.parameters).filter((each) => template.parameters[each] === null);
  const entry = (field, key) => ({
    value: Object.hasOwn(draft[field], key) ? draft[field][key] : "",
    set: (value) => bind(field).set({ ...draft[field], [key]: value }),
  });
  const leave = () => (setDraft(undefined), go(LIST));

  const save = useAction(async () => {
    if (!name)
      requireNew(
        draft.name,
        Object.keys((await get("templates")).templates).map((each) => ({ name: each })),
      );
    const expected = name ? JSON.parse(draft.base) : undefined;
    await put(`templates/${named(draft.name)}`, { ...template, expected }).catch((problem) => {
      if (problem.code !== "changed_meanwhile") throw problem;
      throw new Problem({
        code: problem.code,
        detail: t("Someone else changed this meanwhile, so nothing was saved."),
        hint: t("Cancel, and open the template again to see their change."),
      });
    });
    leave();
  });
  const tryOut = useAction(async () => {
    const samples = missing.map((each) => [each, entry("samples", each).value]);
    const [blank] = samples.find(([, value]) => !value.trim()) ?? [];
    if (blank)
      throw new Problem({ code: "bad_parameter", detail: t("Give {name} a value for the preview.", { name: blank }) });
    const parameters = Object.fromEntries(samples.map(([each, value]) => [each, typed(value, null)]));
    previewed((await start("templates/preview", { template, parameters })).id);
  });

  const parameter = (each) =>
    html`<div class="pair" key=${each}>
      <${Field} label=${t("Default for {name}", { name: each })} ...${entry("parameters", each)} />
      ${missing.includes(each) && html`<${Field} label=${t("Preview with {name}", { name: each })} ...${entry("samples", each)} />`}
    </div>`;
  return html`<form
    class="stack"
    aria-label=${t("Template")}
    onSubmit=${(event) => (tryOut.reset(), save.submit(event))}
  >
    <div class="card stack">
      ${!name && html`<${Field} label=${t("Name")} required maxlength="200" pattern="[^\\/]*" ...${bind("name")} />`}
      <${Field}
        label=${t("Title of the report")}
        hint=${t("A word in braces, such as {example}, is asked for each time. It can stand in any text.", { example: "{region}" })}
        required
        ...${bind("title")}
      />
      <${Field}
        label=${t("Read only this document")}
        hint=${t("Words of its name or title. If it is empty, the questions read all documents.")}
        ...${bind("document")}
      />
    </div>
    <${SectionFields} ...${bind("sections")} />
    ${
      Object.keys(template.parameters).length > 0 &&
      html`<div class="card stack">
        <h2>${t("What is asked for each time")}</h2>
        ${Object.keys(template.parameters).map(parameter)}
        <small>${t("One without a default has to be filled in.")}</small>
      </div>`
    }
    <div class="card stack">
      <div class="pair">
        <${Field} label=${t("Most pages")} type="number" min="1" placeholder=${t("No limit")} ...${bind("pages")} />
        <${Field} label=${t("Most words")} type="number" min="1" placeholder=${t("No limit")} ...${bind("words")} />
      </div>
      <${Checkbox} label=${t("Open with a summary")} ...${bind("summary")} />
      ${
        isAdmin()
          ? html`<${Readers} label=${t("Who may use it")} ...${bind("readers")} />`
          : html`<small>${t("Only you and admins can use this template. An admin can share it.")}</small>`
      }
    </div>
    <${ErrorNotice} error=${save.error ?? tryOut.error} />
    <div class="heading">
      <button type="button" aria-busy=${tryOut.busy} onClick=${() => (save.reset(), tryOut.run())}>
        <${Icon} name="play" />${t("Preview")}
      </button>
      <div class="row">
        <button type="button" onClick=${leave}>${t("Cancel")}</button>
        <button class="primary" aria-busy=${save.busy}>${t("Save")}</button>
      </div>
    </div>
  </form>`;
}

function TemplatePreview({ runId, loaded }) {
  const run = useRun(runId);
  const id = run.result?.report_id;
  const load = useLoad(async () => {
    const report = id ? await get(`reports/${id}`) : undefined;
    loaded(report ?? null);
    document.querySelector(".template-preview")?.scrollIntoView({ block: report ? "start" : "nearest" });
    return report;
  }, [id]);
  const stop = html`<button type="button" onClick=${() => cancel(runId)}>${t("Stop")}</button>`;
  const shown = ({ id, title, content }) =>
    html`<${Downloads} id=${id} /><${ReportBody} id=${id} ...${content} heading=${title} />`;
  return html`<div class="template-preview">
    <${Section}
      title=${t("Preview")}
      lead=${t("Made now, from what you may read. It is not kept among your reports.")}
      actions=${!hasEnded(run.status) && stop}
    >
      ${!hasEnded(run.status) && html`<${Spinner}>${progressText(run, t("Planning"))}<//>`}
      ${run.status === "cancelled" && html`<small>${t("Stopped.")}</small>`}
      <${ErrorNotice} error=${run.error} />
      ${id && html`<${Loaded} load=${load}>${shown}<//>`}
    <//>
  </div>`;
}
