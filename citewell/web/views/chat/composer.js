import { useLayoutEffect, useRef } from "preact/hooks";
import { currentUser, get } from "../../lib/api.js";
import { useDrop } from "../../lib/files.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Checkbox, Field, FileButton, isEnter } from "../../components/fields.js";
import { CollectionFilter, DayFilter } from "../../components/filters.js";
import { Icon, IconButton } from "../../components/icon.js";
import { Attachments, useAttachments } from "./attachments.js";

/** @type {[string, IconName, string, string][]} */
const MODES = [
  ["agent", "tools", t("Agent"), t("Lets Citewell take several steps, and write and send reports with your approval.")],
  ["task", "plan", t("Task"), t("For longer work: Citewell makes a plan first, which you can follow and steer.")],
];

export function Composer({ place, text, setText, options, setOptions, send, stop }) {
  /** @type {Ref<HTMLTextAreaElement>} */
  const box = useRef(null);
  const option = (name) => ({
    value: options[name],
    set: (value) => setOptions((now) => ({ ...now, [name]: typeof value === "function" ? value(now[name]) : value })),
  });
  const attachments = useAttachments(place, option("documents"));
  const [over, dropHandlers] = useDrop(attachments.add);
  const ready = text.trim() !== "" && !attachments.pending && !stop;
  const submit = (event) => {
    event.preventDefault();
    if (ready) send.run(text);
    box.current?.focus();
  };
  useLayoutEffect(() => {
    // On a touch screen, the keyboard would cover the page.
    if (matchMedia("(pointer: fine)").matches) box.current?.focus();
  }, []);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);
  const acts = options.kind !== "answer";
  const mode = ([kind, icon, name, title]) =>
    html`<button
      type="button"
      class="pill"
      aria-pressed=${options.kind === kind}
      title=${title}
      onClick=${() => option("kind").set(options.kind === kind ? "answer" : kind)}
    >
      <${Icon} name=${icon} />${name}
    </button>`;
  return html`<form class="composer ${over ? "over" : ""}" onSubmit=${submit} ...${dropHandlers}>
    <${Attachments} ...${attachments} />
    <textarea
      ref=${box}
      rows="1"
      aria-label=${t("Your question")}
      placeholder=${acts ? t("Describe a task") : t("Ask about your documents")}
      value=${text}
      onInput=${(event) => setText(event.currentTarget.value)}
      onKeyDown=${(event) => isEnter(event) && !event.shiftKey && submit(event)}
    />
    ${options.kind === "task" && html`<${TaskOptions} playbook=${option("playbook")} review=${option("review")} />`}
    <div class="controls">
      <${FileButton}
        class="bare"
        aria-label=${t("Attach a file")}
        title=${t("Attach a file. Only you and admins can read it.")}
        take=${attachments.add}
        ><${Icon} name="attach"
      /><//>
      <div class="row">
        ${!options.documents.length && html`<${CollectionFilter} ...${option("collection")} />`}
        <${DayFilter} ...${option("as_of")} />
        ${(currentUser().has_chat_model || acts) && html`<div class="modes">${MODES.map(mode)}</div>`}
      </div>
      ${
        stop
          ? html`<${IconButton} class="primary round" icon="stop" label=${t("Stop")} onClick=${stop} />`
          : html`<${IconButton}
              class="primary round"
              type="submit"
              icon="send"
              label=${t("Ask")}
              aria-disabled=${!ready}
              aria-busy=${send.busy}
            />`
      }
    </div>
  </form>`;
}

function TaskOptions({ playbook, review }) {
  const known = useLoad(() => get("playbooks"), []).data?.playbooks ?? [];
  const names = [...new Set([...known.map((each) => each.name), playbook.value])].filter(Boolean);
  const choices = [["", t("Chosen by Citewell")], ...names.map((name) => [name, name])];
  return html`<div class="task-options row">
    ${names.length > 0 && html`<${Field} label=${t("Playbook")} options=${choices} ...${playbook} />`}
    <${Checkbox} label=${t("Show me the plan first")} ...${review} />
  </div>`;
}
