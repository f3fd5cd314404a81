// A question and its reply, which is followed for as long as it is being made.
import { useEffect } from "preact/hooks";
import { collectionName, day } from "../../lib/format.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { preloadPage } from "../../lib/pictures.js";
import { cancel, hasEnded, progressText, useRun } from "../../lib/runs.js";
import { Approval } from "../../parts/approval.js";
import { Prose } from "../../parts/prose.js";
import { Failure, Notice, Working } from "../../parts/states.js";
import { Handed } from "../handoffs/handed.js";
import { HandOver } from "../handoffs/handing.js";
import { Plan } from "../tasks/plan.js";
import { Answer } from "./answer.js";

export function Turn({ turn, handoffs, update, ask }) {
  // A stopped answer has no result, but its events hold the sentences that it got to.
  const followed = !hasEnded(turn.status) || turn.status === "cancelled";
  const run = useRun(followed ? turn.id : null, turn.status);
  const citations = run.pieces.flatMap((piece) => piece.citations);
  useEffect(() => {
    if (followed)
      update({
        status: hasEnded(turn.status) ? turn.status : run.status,
        answer: run.result,
        error: run.error,
        citations,
      });
    citations.slice(0, 2).forEach((citation) => preloadPage(citation.source));
  }, [run.status, run.result, citations.length]);

  const keyOf = (citation) => `${turn.id}.${citation.id}`;
  const retry = () => ask(turn.question, turn.options);
  const { kind, as_of, collection, documents } = turn.options;
  const how = [
    kind === "agent" && t("Agent"),
    kind === "task" && t("Task"),
    as_of && t("As of {day}", { day: day(as_of) }),
    documents.length ? t("In the chosen documents") : collection.map(collectionName).join(", "),
  ].filter(Boolean);
  return html`<article class="turn" aria-label=${turn.question}>
    <div class="asked">
      <p>${turn.question}</p>
      ${how.length > 0 && html`<small>${how.join(" · ")}</small>`}
    </div>
    ${kind === "task" && html`<${Plan} turn=${turn} run=${run} />`}
    <div class="reply" aria-live="polite" aria-busy=${!hasEnded(turn.status) && turn.status !== "waiting"}>
      ${
        turn.answer
          ? html`<${Answer} turn=${turn} keyOf=${keyOf} update=${update} ask=${ask} retry=${retry} />`
          : html`<${Prose}
                text=${run.pieces.map((piece) => piece.text).join("")}
                citations=${citations}
                keyOf=${keyOf}
              />
              <${Unanswered} turn=${turn} run=${run} retry=${retry} />`
      }
      ${(turn.error || turn.status === "waiting") && html`<div class="actions"><${HandOver} runId=${turn.id} worded /></div>`}
      ${handoffs.map((each) => html`<${Handed} key=${each.id} handoff=${each} />`)}
    </div>
  </article>`;
}

function Unanswered({ turn, run, retry }) {
  const stop = useAction(() => cancel(turn.id));
  const again = html`<button type="button" class="link" onClick=${retry}>${t("Ask again")}</button>`;
  if (turn.error) return html`<${Failure} error=${turn.error} retry=${retry} />`;
  if (turn.status === "cancelled") return html`<${Notice} tone="plain" icon="stop">${t("Stopped.")} ${again}<//>`;
  if (hasEnded(turn.status)) {
    return html`<${Notice} tone="plain" icon="nothing"
      >${t("This reply is withheld, because you can no longer read all the documents that it drew on.")} ${again}<//
    >`;
  }
  // Its plan says what a task waits for, and has the means to stop it.
  if (turn.options.kind === "task" && run.status === "waiting")
    return run.approvalId && html`<${Approval} id=${run.approvalId} underPlan />`;
  if (run.status !== "waiting" || !run.approvalId)
    return html`<${Working}>${progressText(run, t("Searching your documents"))}<//>`;
  return html`<${Approval} id=${run.approvalId} />
    <${Failure} error=${stop.error} />
    <button type="button" class="link" onClick=${stop.run}>${t("Stop this task")}</button>`;
}
