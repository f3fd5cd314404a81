// A finished answer, which looks like what it is: an answer, none, a conflict or a question back.
import { useRef, useState } from "preact/hooks";
import { currentUser } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConflictSides, Sources, nameOf } from "../../components/citations.js";
import { Copy } from "../../components/copy.js";
import { Fallbacks, WrongLessons } from "../../components/fallbacks.js";
import { Icon } from "../../components/icon.js";
import { Menu } from "../../components/menu.js";
import { Prose, markupOf } from "../../components/prose.js";
import { Hits } from "../../components/search-hits.js";
import { lessonUrl } from "../../components/source-link.js";
import { Notice } from "../../components/states.js";
import { Chart } from "../../components/tool-results.js";
import { HandoffDialog } from "../handoffs/handoff-dialog.js";
import { ProposalDialog } from "../lessons/proposal-dialog.js";
import { Feedback } from "./feedback.js";

const LOOKS = {
  abstained: ["nothing", t("No answer")],
  conflict: ["conflict", t("Conflicting sources")],
  needs_clarification: ["question", t("A question for you")],
};

/** A model's own reply says for itself what is missing or what it asks, and may well cite something. */
const WRITTEN_LOOKS = { abstained: ["info", t("No full answer was found")], conflict: LOOKS.conflict };

export function Answer({ turn, keyOf, update, ask, retry }) {
  const { answer } = turn;
  const { status, citations, conflicts, unverified, model } = answer;
  const [icon, label] = (model ? WRITTEN_LOOKS : LOOKS)[status] ?? [];
  /** @type {Ref<HTMLElement>} */
  const body = useRef(null);
  const cited = (ids) => citations.filter((citation) => ids.includes(citation.id));
  const notes = [
    ...citations.map((each) => `[${each.id}] ${each.calculation ? each.quote : nameOf(each)}`),
    ...(unverified.length ? [`[?] ${t("Not verified")}`] : []),
  ];
  const markup = () => markupOf(body.current?.querySelector(".prose") ?? document.createElement("div"), notes);
  const [dialog, setDialog] = useState(/** @type {"lesson" | "handoff" | null} */ (null));
  const [proposed, setProposed] = useState(/** @type {{id: string} | null} */ (null));
  const trace = `/traces/${answer.trace_id}?chat=${answer.conversation_id}&run=${turn.id}`;
  /** @type {Parameters<typeof Menu>[0]["items"]} */
  const more = [
    { icon: "retry", label: t("Ask again"), select: retry },
    { icon: "trace", label: t("Why this answer"), href: trace },
    currentUser().has_chat_model && { icon: "lesson", label: t("Propose a lesson"), select: () => setDialog("lesson") },
    { icon: "handoff", label: t("Hand over"), select: () => setDialog("handoff") },
  ];
  return html`
    ${answer.understood && html`<small>${t("Understood as: {question}", { question: answer.understood })}</small>`}
    <${WrongLessons} degraded=${answer.degraded} />
    <div class="answer ${status} ${model ? "written" : "quoted"}" ref=${body}>
      ${label && html`<h2><${Icon} name=${icon} />${label}</h2>`}
      <${Prose}
        text=${withoutSides(answer)}
        citations=${citations}
        keyOf=${keyOf}
        unverified=${unverified}
        quoted=${!model}
      />
      ${conflicts.map((each) => html`<${ConflictSides} citations=${cited(each.citation_ids)} winner=${each.winner} keyOf=${keyOf} />`)}
      ${
        answer.choices.length > 0 &&
        html`<div class="row">
          ${answer.choices.map((choice) => html`<button type="button" onClick=${() => ask(choice, turn.options)}>${choice}</button>`)}
        </div>`
      }
    </div>
    ${status === "abstained" && !model && html`<${Closest} answer=${answer} question=${answer.understood ?? turn.question} />`}
    ${answer.charts.map((chart, at) => html`<${Chart} chart=${chart} path="runs/${turn.id}/charts/${at + 1}.png" />`)}
    ${answer.reports.map((id) => html`<a class="button" href="/reports/${id}"><${Icon} name="reports" />${t("Open the report")}</a>`)}
    <${Fallbacks} degraded=${answer.degraded} />
    <${Sources}
      citations=${citations.filter(({ id }) => !conflicts.some((each) => each.citation_ids.includes(id)))}
      keyOf=${keyOf}
    />
    <div class="actions">
      <${Copy} text=${`${answer.text}\n\n${notes.join("\n")}`.trim()} markup=${conflicts.length ? undefined : markup} />
      <${Feedback} turn=${turn} update=${update} />
      <${Menu} label=${t("More")} items=${more} />
      ${model && html`<small>${authorOf(answer)}</small>`}
    </div>
    ${proposed && html`<${Notice} tone="good" role="status">${t("The lesson awaits an admin's review.")} <a href=${lessonUrl(proposed.id)}>${t("See the lesson")}</a><//>`}
    ${dialog === "lesson" && html`<${ProposalDialog} runId=${turn.id} answer=${answer} done=${setProposed} onClose=${() => setDialog(null)} />`}
    ${dialog === "handoff" && html`<${HandoffDialog} runId=${turn.id} onClose=${() => setDialog(null)} />`}
  `;
}

/** What came nearest to an answer, and the way to look further. */
const Closest = ({ answer: { closest = [] }, question }) =>
  html`<section class="stack closest">
    ${closest.length > 0 && html`<h3>${t("These passages come closest")}</h3>`}
    ${closest.length > 0 && html`<${Hits} hits=${closest} />`}
    <div class="row">
      <a class="button" href="/search?${new URLSearchParams({ q: question })}"
        ><${Icon} name="search" />${t("Open in Search")}</a
      >
    </div>
  </section>`;

function authorOf(answer) {
  if (answer.unverified.length) return t("Written by {model}. What is marked “?” could not be verified.", answer);
  return answer.citations.length
    ? t("Written by {model}, checked against the sources", answer)
    : t("Written by {model}", answer);
}

/** The text lists the sides of an undecided conflict, which are shown as cards instead. */
function withoutSides({ text, conflicts, citations, model }) {
  const ids = conflicts.filter((each) => !each.winner).flatMap((each) => each.citation_ids);
  const sides = citations.filter(({ id }) => ids.includes(id));
  // A model's own list may cite a side and say more than its card does.
  const isSide = (line) =>
    line.startsWith("- ") &&
    sides.some(({ id, quote }) => line.endsWith(` [${id}]`) && (!model || line.includes(quote)));
  const lines = text.split("\n").filter((line) => !isSide(line));
  return (sides.length && !model ? [...new Set(lines)] : lines).join("\n");
}
