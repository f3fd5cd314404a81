// A turn of a conversation: its attempts, each a question and a reply that is followed for as long as it is being made.
import { useEffect, useRef, useState } from "preact/hooks";
import { currentUser } from "../../lib/api.js";
import { useAction, useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { preloadPage } from "../../lib/page-images.js";
import { cancel, hasEnded, progressText, useRun } from "../../lib/runs.js";
import { Approval } from "../../components/approval.js";
import { DialogButton } from "../../components/dialog.js";
import { Prose } from "../../components/prose.js";
import { ErrorNotice, Notice, Spinner } from "../../components/states.js";
import { HandoffCard } from "../handoffs/handoff-card.js";
import { HandoffDialog } from "../handoffs/handoff-dialog.js";
import { Plan } from "../tasks/plan.js";
import { Activity } from "./activity.js";
import { Answer } from "./answer.js";
import { Editor, Question } from "./question.js";

/** The last of `attempts` is the one that stands in the conversation. */
export function Turn({ attempts, handoffs, isLast, update, ask, replace }) {
  /** @type {Ref<HTMLElement>} */
  const article = useRef(null);
  const present = attempts.at(-1);
  const [chosen, choose] = useState(/** @type {number | null} */ (null));
  const [edited, setEdited] = useDraft(`edit/${attempts[0].id}`, null);
  const turn = attempts[chosen ?? -1] ?? present;
  const close = () => {
    setEdited(undefined);
    // What had the focus is about to go.
    article.current?.focus({ preventScroll: true });
  };
  /** @type {Ref<string>} */
  const tried = useRef(null);
  const again = useAction(async (question) => {
    tried.current = question;
    await replace(present, question, turn.options);
    choose(null);
    close();
  });
  const cancelEdit = () => (again.reset(), close());
  const askAnew = () => (cancelEdit(), ask(tried.current, turn.options));
  return html`<article class="turn" id=${present.id} aria-label=${turn.question} tabindex="-1" ref=${article}>
    ${
      edited === null
        ? html`<${Question}
            turn=${turn}
            attempts=${{ at: attempts.indexOf(turn), count: attempts.length, show: choose }}
            edit=${() => setEdited(turn.question)}
            busy=${!hasEnded(present.status)}
          />`
        : html`<${Editor} text=${edited} setText=${setEdited} send=${again} close=${cancelEdit} isLast=${isLast} />`
    }
    ${turn !== present && html`<small class="earlier">${t("This is an earlier attempt. The conversation goes on from the latest.")}</small>`}
    <${Reply}
      key=${turn.id}
      turn=${turn}
      handoffs=${handoffs}
      update=${(changes) => update(turn.id, changes)}
      ask=${ask}
      retry=${() => again.run(turn.question)}
    />
    ${
      again.error?.code === "turn_had_effects"
        ? html`<${Notice} role="alert">
            ${t("This turn changed or sent something, so it stays in the conversation.")}${" "}
            <button type="button" class="link" onClick=${askAnew}>${t("Send it as a new message")}</button>
          <//>`
        : html`<${ErrorNotice} error=${again.error} />`
    }
  </article>`;
}

function Reply({ turn, handoffs, update, ask, retry }) {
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
  return html`${turn.options.kind === "task" && html`<${Plan} turn=${turn} run=${run} />`}
    <div class="reply" aria-live="polite" aria-busy=${!hasEnded(turn.status) && turn.status !== "waiting"}>
      ${
        turn.answer
          ? html`<${Answer} turn=${turn} keyOf=${keyOf} update=${update} ask=${ask} retry=${retry} />`
          : html`${!hasEnded(turn.status) && html`<${Activity} activity=${run.activity} />`}
              <${Prose}
                text=${run.pieces.map((piece) => piece.text).join("")}
                citations=${citations}
                keyOf=${keyOf}
                unverified=${run.pieces.flatMap(({ unverified }) => (unverified ? [{ reason: unverified }] : []))}
                quoted=${!currentUser().has_chat_model}
              />
              <${Unanswered} turn=${turn} run=${run} retry=${retry} />`
      }
      ${(turn.error || turn.status === "waiting") && html`<div class="actions"><${DialogButton} icon="handoff" look="bare" label=${t("Hand over")} dialog=${HandoffDialog} runId=${turn.id} /></div>`}
      ${handoffs.map((each) => html`<${HandoffCard} key=${each.id} handoff=${each} />`)}
    </div>`;
}

function Unanswered({ turn, run, retry }) {
  const stop = useAction(() => cancel(turn.id));
  const again = html`<button type="button" class="link" onClick=${retry}>${t("Ask again")}</button>`;
  if (turn.error) return html`<${ErrorNotice} error=${turn.error} retry=${retry} />`;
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
    return html`<${Spinner}>${progressText(run, t("Searching your documents"))}<//>`;
  return html`<${Approval} id=${run.approvalId} />
    <${ErrorNotice} error=${stop.error} />
    <button type="button" class="link" onClick=${stop.run}>${t("Stop this task")}</button>`;
}
