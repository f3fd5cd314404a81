import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { patch, remove } from "../../lib/api.js";
import { saveDraft, useAction, useDraft, useLoad, useTitle } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go, useLocation } from "../../lib/router.js";
import { cancel, hasEnded, steer } from "../../lib/runs.js";
import { DialogButton, FormDialog } from "../../components/dialog.js";
import { Field } from "../../components/fields.js";
import { IconButton } from "../../components/icon.js";
import { ErrorNotice, Loaded, Notice } from "../../components/states.js";
import { useHandoffs } from "../handoffs/handoff-card.js";
import { WithEvidence } from "../viewer/evidence.js";
import { DeleteConversation } from "./attachments.js";
import { Composer } from "./composer.js";
import { NO_OPTIONS, announce, ask, attemptsOf, loadConversation } from "./conversation.js";
import { Turn } from "./turn.js";
import { Welcome } from "./welcome.js";

export function Chat({ id }) {
  const load = useLoad(() => loadConversation(id), [id]);
  useTitle(load.data?.title);
  return html`<${Loaded} load=${load}
    >${(data) => html`<${Conversation} id=${id} ...${data} change=${load.change} />`}<//
  >`;
}

function Conversation({ id, title, turns, change }) {
  const { query } = useLocation();
  const place = `chat/${id ?? "new"}`;
  const [text, setText] = useDraft(`${place}/text`, "");
  const playbook = query.get("playbook") ?? "";
  const about = { ...NO_OPTIONS, documents: query.getAll("document"), ...(playbook && { kind: "task", playbook }) };
  const [options, setOptions] = useDraft(
    `${place}/options/${about.documents}${playbook}`,
    turns.at(-1)?.options ?? about,
  );
  const changeTurns = (update) => change((now) => ({ ...now, turns: update(now.turns) }));
  const updateTurn = (turnId, changes) =>
    changeTurns((now) => now.map((each) => (each.id === turnId ? { ...each, ...changes } : each)));
  const [thread, toEnd] = useAutoScroll(Boolean(id) && !query.has("cite") && !query.has("turn"));
  useLayoutEffect(() => document.getElementById(query.get("turn") ?? "")?.scrollIntoView(), [query.get("turn")]);

  const send = useAction(async (question, how = options) => {
    const [turn, conversationId] = await ask(id, question, how);
    // What was typed while the question was on its way belongs to the next one.
    let rest;
    setText((now) => ((rest = now.startsWith(question) ? now.slice(question.length) : now), id ? rest : undefined));
    if (id) {
      changeTurns((now) => [...now, turn]);
      return toEnd();
    }
    setOptions(undefined);
    saveDraft(`chat/${conversationId}/text`, rest);
    go(`/chat/${conversationId}`);
  });
  const replace = async (present, question, how) => {
    const [turn] = await ask(id, question, how, present.id);
    changeTurns((now) => now.flatMap((each) => (each.id === present.id ? [{ ...each, replaced: true }, turn] : each)));
    // A title that was the question follows its edit.
    if (title === present.question) change((now) => ({ ...now, title: question }));
  };
  const running = turns.find((turn) => !hasEnded(turn.status) && turn.status !== "waiting");
  const stop = useStop(running);
  const handoffs = useHandoffs(id, turns);
  const last = turns.at(-1);
  const maySteer = last?.options.kind === "task" && !hasEnded(last.status) && text.trim() !== "";
  const redirect = useAction(async () => (await steer(last.id, { action: "change", text }), setText("")));

  const [turnId, citationId] = query.get("cite")?.split(".") ?? [];
  const cited = turns.find((turn) => turn.id === turnId);
  const citation = (cited?.answer ?? cited)?.citations?.find((each) => each.id === citationId);

  return html`<${WithEvidence} citation=${citation}>
    <div class="chat ${id ? "" : "new"}">
      ${id && html`<${Heading} id=${id} title=${title} change=${change} />`}
      <div class="thread" ref=${thread} tabindex=${id ? 0 : undefined}>
        <div class="turns">
          ${
            id
              ? attemptsOf(turns).map(
                  (attempts) =>
                    html`<${Turn}
                      key=${attempts[0].id}
                      attempts=${attempts}
                      handoffs=${handoffs.filter((each) => attempts.some((turn) => turn.id === each.run_id))}
                      isLast=${attempts.includes(last)}
                      update=${updateTurn}
                      ask=${send.run}
                      replace=${replace}
                    />`,
                )
              : html`<${Welcome} options=${options} ask=${send.run} />`
          }
        </div>
      </div>
      <div class="dock">
        <${ErrorNotice} error=${send.error ?? stop.error ?? (maySteer && redirect.error)} />
        ${maySteer && html`<${Notice} tone="plain" icon="plan">${t("This would be a new request.")}${" "}<button type="button" class="link" onClick=${redirect.run}>${t("Change the goal of the task above instead")}</button><//>`}
        ${running && stop.result === running.id && html`<${Notice} role="status">${t("The task stops before its next step. Press Stop again to cancel it at once.")}<//>`}
        <${Composer}
          place=${place}
          text=${text}
          setText=${setText}
          options=${options}
          setOptions=${setOptions}
          send=${send}
          stop=${running && stop.run}
        />
      </div>
    </div>
  <//>`;
}

/** A task is first told to stop, so that it can offer to take back what it did. A second press cancels it. */
function useStop(turn) {
  /** @type {Ref<string>} */
  const told = useRef(null);
  return useAction(() => {
    if (turn.options.kind !== "task" || told.current === turn.id) return cancel(turn.id);
    told.current = turn.id;
    return steer(turn.id, { action: "stop" }).then(
      () => turn.id,
      () => cancel(turn.id),
    );
  });
}

/** Keeps the thread's end in view as it grows, unless the reader has scrolled away from it. */
function useAutoScroll(atFirst) {
  /** @type {Ref<HTMLElement>} */
  const thread = useRef(null);
  const following = useRef(atFirst);
  const toEnd = () => {
    following.current = true;
    if (thread.current) thread.current.scrollTop = thread.current.scrollHeight;
  };
  useLayoutEffect(() => {
    const element = thread.current;
    if (!element?.firstElementChild) return;
    let top = 0;
    element.onscroll = () => {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 40;
      following.current = atEnd || (following.current && element.scrollTop >= top);
      top = element.scrollTop;
    };
    const observer = new ResizeObserver(() => following.current && toEnd());
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);
  return /** @type {const} */ ([thread, toEnd]);
}

function Heading({ id, title, change }) {
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  const rename = async () => {
    const renamed = await patch(`conversations/${id}`, { title: typed });
    change((now) => ({ ...now, title: renamed.title }));
    announce();
  };
  const erase = async () => {
    await remove(`conversations/${id}`);
    announce();
    go("/", { replace: true });
  };
  return html`<header class="bar">
    <h1>${title}</h1>
    <${IconButton} icon="edit" label=${t("Rename the conversation")} onClick=${() => setTyped(title)} />
    <${DialogButton}
      icon="trash"
      label=${t("Delete the conversation")}
      dialog=${DeleteConversation}
      id=${id}
      act=${erase}
    />
    ${
      typed !== null &&
      html`<${FormDialog} title=${t("Rename the conversation")} act=${rename} onClose=${() => setTyped(null)}>
        <${Field} label=${t("Title")} required maxlength="200" value=${typed} set=${setTyped} />
      <//>`
    }
  </header>`;
}
