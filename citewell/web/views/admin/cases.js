import { useState } from "preact/hooks";
import { endpoint, get, patch, post, remove } from "../../lib/api.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConfirmButton, FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, useForm } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { ErrorNotice, LoadedList } from "../../components/states.js";

export function MakeCase({ runId, made }) {
  const make = useAction(() => post("cases", { run_id: runId }));
  if (made || make.done)
    return html`<a class="button bare" href="/admin/cases"><${Icon} name="check" />${t("In the evaluation cases")}</a>`;
  return html`<${ErrorNotice} error=${make.error} /><button type="button" aria-busy=${make.busy} onClick=${make.run}>
      ${t("Make an evaluation case")}
    </button>`;
}

export function Cases() {
  const load = useLoad(() => get("cases"), []);
  const [editing, setEditing] = useState(null);
  const expected = ({ answers }) =>
    answers?.length
      ? t("Expected: {answer}", { answer: answers.join(" / ") })
      : answers
        ? t("It should get no answer")
        : t("No expected answer yet");
  const row = (each) =>
    html`<li key=${each.id}>
      <div class="grow">
        <strong>${each.question}</strong>
        <p>${expected(each)}</p>
        <small>${each.note}</small>
      </div>
      <button type="button" onClick=${() => setEditing(each)}>${t("Set the answer")}</button>
      <${ConfirmButton}
        icon="trash"
        label=${t("Delete the case")}
        verb=${t("Delete")}
        act=${() => remove(`cases/${each.id}`).then(load.reload)}
        >${each.question}<//
      >
    </li>`;
  const file = (name, tasks) =>
    load.data?.cases.some((each) => Boolean(each.path) === tasks) &&
    html`<a class="button" href=${endpoint("cases.jsonl", tasks ? { tasks } : {})} download=${name}
      ><${Icon} name="download" />${name}</a
    >`;
  const download = [file("questions.jsonl", false), file("tasks.jsonl", true)];
  return html`<${Section}
    title=${t("Evaluation cases")}
    lead=${t("“citewell start-set” puts these in a question set, and “citewell eval” asks them again.")}
    actions=${download}
  >
    <${LoadedList} load=${load} field="cases" row=${row} icon="check" title=${t("No cases yet")}
      >${t("Make one from feedback, or from an unanswered question.")}<//
    >
    ${editing && html`<${ExpectedAnswerDialog} known=${editing} reload=${load.reload} onClose=${() => setEditing(null)} />`}
  <//>`;
}

function ExpectedAnswerDialog({ known, reload, onClose }) {
  const [{ text, none }, bind] = useForm({ text: known.answers?.join("\n") ?? "", none: known.answers?.length === 0 });
  const answers = none ? [] : text.trim() ? text.split("\n") : null;
  return html`<${FormDialog}
    title=${known.question}
    act=${() => patch(`cases/${known.id}`, { answers }).then(reload)}
    onClose=${onClose}
  >
    <${Field}
      label=${t("Words that a right answer holds")}
      hint=${t("One on each line. Any of them counts.")}
      rows="3"
      disabled=${none}
      ...${bind("text")}
    />
    <${Checkbox} label=${t("It should get no answer")} ...${bind("none")} />
  <//>`;
}
