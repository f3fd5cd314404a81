// A question as it was asked, with the means to edit it and to go through the attempts at it.
import { useLayoutEffect, useRef } from "preact/hooks";
import { collectionName, day } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { isEnter } from "../../components/fields.js";
import { IconButton } from "../../components/icon.js";

/** `attempts` is `{at, count, show}`. Neither it nor `edit` can be used while the turn is `busy`. */
export function Question({ turn, attempts: { at, count, show }, edit, busy }) {
  const { kind, as_of, collection, documents } = turn.options;
  const how = [
    kind === "agent" && t("Agent"),
    kind === "task" && t("Task"),
    as_of && t("As of {day}", { day: day(as_of) }),
    documents.length ? t("In the chosen documents") : collection.map(collectionName).join(", "),
  ].filter(Boolean);
  const step = (icon, label, to) => {
    const leadsNowhere = busy || to < 0 || to >= count;
    return html`<${IconButton}
      icon=${icon}
      label=${label}
      aria-disabled=${leadsNowhere}
      onClick=${() => leadsNowhere || show(to)}
    />`;
  };
  return html`<div class="asked">
    <div class="bubble">
      ${!busy && html`<${IconButton} icon="edit" label=${t("Edit the question")} onClick=${edit} />`}
      <p>${turn.question}</p>
    </div>
    ${how.length > 0 && html`<small>${how.join(" · ")}</small>`}
    ${
      count > 1 &&
      html`<div class="attempts">
        ${step("left", t("Previous attempt"), at - 1)}
        <small role="status">${t("Attempt {number} of {count}", { number: at + 1, count })}</small>
        ${step("right", t("Next attempt"), at + 1)}
      </div>`
    }
  </div>`;
}

export function Editor({ text, setText, send, close, isLast }) {
  /** @type {Ref<HTMLTextAreaElement>} */
  const box = useRef(null);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.setSelectionRange(text.length, text.length);
  }, []);
  const submit = (event) => (event.preventDefault(), text.trim() && send.run(text));
  const onKeyDown = (event) => (event.key === "Escape" ? close() : isEnter(event) && !event.shiftKey && submit(event));
  return html`<form class="asked editing" onSubmit=${submit}>
    <textarea
      ref=${box}
      rows="3"
      aria-label=${t("Edit the question")}
      value=${text}
      onInput=${(event) => setText(event.currentTarget.value)}
      onKeyDown=${onKeyDown}
    />
    <div class="row">
      <small class="grow">
        ${isLast ? t("The earlier answer is kept.") : t("The earlier answer is kept, and later messages stay as they are.")}
      </small>
      <button type="button" onClick=${close}>${t("Cancel")}</button>
      <button class="primary" aria-disabled=${!text.trim()} aria-busy=${send.busy}>${t("Ask")}</button>
    </div>
  </form>`;
}
