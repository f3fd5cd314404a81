import { useEffect } from "preact/hooks";
import { currentUser } from "../../lib/api.js";
import { useAction, useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go, useLocation } from "../../lib/router.js";
import { start } from "../../lib/runs.js";
import { Field } from "../../components/fields.js";
import { CollectionFilter, DayFilter } from "../../components/filters.js";
import { ErrorNotice } from "../../components/states.js";
import { ParameterFields, useTemplates, valuesFor } from "./parameters.js";

const BLANK = { template: "", parameters: {}, title: "", request: "", collection: [], as_of: "" };
const QUESTIONS = " questions";

export function NewReport() {
  const load = useTemplates();
  const { saved = [], starters = [], all } = load.data ?? {};
  const [draft, setDraft] = useDraft("report", BLANK);
  const bind = (name) => ({ value: draft[name], set: (value) => setDraft({ ...draft, [name]: value }) });
  const wanted = useLocation().query.get("template");
  useEffect(() => void (wanted && setDraft({ ...draft, template: wanted, parameters: {} })), [wanted]);
  // Only a model can plan sections from a request. No template's name begins with a space.
  const options = [
    ...(currentUser().has_chat_model ? [["", t("A request in my own words")]] : []),
    [QUESTIONS, t("A list of questions")],
    ...[...saved, ...starters].map(([name]) => [name, t("Template: {name}", { name })]),
  ];
  const [kind] = options.find(([name]) => name === draft.template) ?? options[0];
  const defaults = all?.get(kind)?.parameters ?? {};

  const action = useAction(async () => {
    const what =
      kind === QUESTIONS
        ? { template: ofQuestions(draft) }
        : kind
          ? { template: kind, parameters: valuesFor(defaults, draft.parameters) }
          : { question: draft.request };
    const run = await start("runs", {
      kind: "report",
      collection: draft.collection,
      as_of: draft.as_of || null,
      ...what,
    });
    setDraft(undefined);
    go(`/reports/${run.id}`);
  });
  return html`<form class="card stack" aria-label=${t("New report")} onSubmit=${action.submit}>
    ${options.length > 1 && html`<${Field} label=${t("Start from")} options=${options} ...${bind("template")} value=${kind} />`}
    ${kind === "" && html`<${Field} label=${t("What should the report cover?")} rows="3" required ...${bind("request")} />`}
    ${
      kind === QUESTIONS &&
      html`<${Field} label=${t("Title")} required ...${bind("title")} />
        <${Field}
          label=${t("Questions")}
          hint=${t("One on each line. Each becomes a section.")}
          rows="4"
          required
          ...${bind("request")}
        />`
    }
    <${ParameterFields} defaults=${defaults} ...${bind("parameters")} />
    <${ErrorNotice} error=${action.error ?? load.error} />
    <div class="heading">
      <div class="row"><${CollectionFilter} ...${bind("collection")} /><${DayFilter} ...${bind("as_of")} /></div>
      <button class="primary" aria-busy=${action.busy}>${t("Start the report")}</button>
    </div>
  </form>`;
}

function ofQuestions({ title, request }) {
  const questions = request
    .split("\n")
    .map((line) => line.replace(/^\s*(?:[-*•]|\d+[.)])\s+/, "").trim())
    .filter(Boolean);
  // As parameters, the user's words stay words even if they hold braces.
  return {
    title: "{title}",
    sections: questions.map((_, at) => ({ heading: `{q${at}}`, question: `{q${at}}` })),
    parameters: { title, ...Object.fromEntries(questions.map((question, at) => [`q${at}`, question])) },
  };
}
