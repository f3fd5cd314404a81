// A long text that several admins may edit. A draft outlasts a reload, and never overwrites another admin's save.
import { useAction, useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Field } from "../../components/fields.js";
import { ErrorNotice } from "../../components/states.js";

/** `send(text, expected)` saves, and gives the text as it was stored. `hint` is a function of the draft. */
export function TextForm({ draft, saved, send, reload, label, hint, ...field }) {
  // `was` is the text that the draft began from.
  const [{ text, was }, setDraft] = useDraft(draft, { text: saved, was: saved });
  const save = useAction(async () => {
    const stored = await send(text, { text: was }).catch((problem) => (reload(), Promise.reject(problem)));
    setDraft((now) => (now.text === text ? undefined : { ...now, was: stored }));
  });
  return html`<form class="stack" onSubmit=${save.submit}>
    <${Field}
      label=${label}
      hint=${hint(text)}
      value=${text}
      set=${(typed) => setDraft((now) => ({ ...now, text: typed }))}
      ...${field}
    />
    <${ErrorNotice} error=${save.error} />
    ${
      was !== saved &&
      html`<${Field}
          class=${field.class}
          label=${t("What someone else saved meanwhile")}
          rows="8"
          readonly
          value=${saved}
        />
        <div class="row">
          <button type="button" onClick=${() => setDraft(undefined)}>${t("Discard my changes")}</button>
          <button type="button" onClick=${() => setDraft({ text, was: saved })}>
            ${t("I have merged it into mine")}
          </button>
        </div>`
    }
    <div class="row">
      <button class="primary" aria-busy=${save.busy}>${t("Save")}</button>
      <small role="status">${text !== saved ? t("Not saved yet") : save.done && t("Saved")}</small>
    </div>
  </form>`;
}
