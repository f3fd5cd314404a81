// A finished answer, which looks like what it is: an answer, none, a conflict or a question back.
import { session } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Sides, Sources, nameOf } from "../../parts/citations.js";
import { Copy } from "../../parts/copy.js";
import { Fallbacks, WrongLessons } from "../../parts/fallbacks.js";
import { Icon, IconButton } from "../../parts/icon.js";
import { Prose } from "../../parts/prose.js";
import { Chart } from "../../parts/results.js";
import { HandOver } from "../handoffs/handing.js";
import { Propose } from "../lessons/proposing.js";
import { Feedback } from "./feedback.js";

const LOOKS = {
  abstained: ["nothing", t("No answer")],
  conflict: ["conflict", t("Conflicting sources")],
  needs_clarification: ["question", t("A question for you")],
};

export function Answer({ turn, keyOf, update, ask, retry }) {
  const { answer } = turn;
  const { status, citations, conflicts } = answer;
  const [icon, label] = LOOKS[status] ?? [];
  const cited = (ids) => citations.filter((citation) => ids.includes(citation.id));
  const copied = [answer.text, citations.map((each) => `[${each.id}] ${nameOf(each)}`).join("\n")].join("\n\n").trim();
  return html`
    ${answer.understood && html`<small>${t("Understood as: {question}", { question: answer.understood })}</small>`}
    <${WrongLessons} degraded=${answer.degraded} />
    <div class="answer ${status}">
      ${label && html`<h2><${Icon} name=${icon} />${label}</h2>`}
      <${Prose} text=${withoutSides(answer)} citations=${citations} keyOf=${keyOf} />
      ${conflicts.map((each) => html`<${Sides} citations=${cited(each.citation_ids)} winner=${each.winner} keyOf=${keyOf} />`)}
      ${
        answer.choices.length > 0 &&
        html`<div class="row">
          ${answer.choices.map((choice) => html`<button type="button" onClick=${() => ask(choice, turn.options)}>${choice}</button>`)}
        </div>`
      }
    </div>
    ${answer.charts.map((chart, at) => html`<${Chart} chart=${chart} path="runs/${turn.id}/charts/${at + 1}.png" />`)}
    ${answer.reports.map((id) => html`<a class="button" href="/reports/${id}"><${Icon} name="reports" />${t("Open the report")}</a>`)}
    <${Fallbacks} degraded=${answer.degraded} />
    <${Sources}
      citations=${citations.filter(({ id }) => !conflicts.some((each) => each.citation_ids.includes(id)))}
      keyOf=${keyOf}
    />
    <div class="actions">
      <${Copy} text=${copied} />
      <${IconButton} icon="retry" label=${t("Ask again")} onClick=${retry} />
      <${Feedback} turn=${turn} update=${update} />
      ${session.get().has_chat_model && html`<${Propose} runId=${turn.id} answer=${answer} />`}
      <${HandOver} runId=${turn.id} />
      <a class="button bare" href="/traces/${answer.trace_id}?chat=${answer.conversation_id}&run=${turn.id}"
        ><${Icon} name="trace" />${t("Why this answer")}</a
      >
      ${answer.model && html`<small>${t("Written by {model}, checked against the sources", answer)}</small>`}
    </div>
  `;
}

/** The text lists the sides of an undecided conflict, which are shown as cards instead. */
function withoutSides({ text, conflicts }) {
  const markers = conflicts.filter((each) => !each.winner).flatMap((each) => each.citation_ids.map((id) => `[${id}]`));
  const isSide = (line) => line.startsWith("- ") && markers.some((marker) => line.endsWith(` ${marker}`));
  const lines = text.split("\n").filter((line) => !isSide(line));
  return (markers.length ? [...new Set(lines)] : lines).join("\n");
}
