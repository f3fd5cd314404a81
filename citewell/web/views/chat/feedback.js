import { useState } from "preact/hooks";
import { put, remove } from "../../lib/api.js";
import { useAction, useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { FormDialog } from "../../components/dialog.js";
import { Checkbox, Field } from "../../components/fields.js";
import { IconButton } from "../../components/icon.js";
import { ErrorNotice } from "../../components/states.js";

export const REASONS = {
  wrong: t("It is wrong"),
  outdated: t("It is out of date"),
  incomplete: t("Something is missing"),
  bad_citation: t("The source does not say this"),
  other: t("Something else"),
};

export function Feedback({ turn: { id, feedback }, update }) {
  const [asking, setAsking] = useState(false);
  const save = async (given) => update({ feedback: await (given ? put : remove)(`runs/${id}/feedback`, given) });
  const rate = useAction(save);
  const [liked, disliked] = [feedback?.helpful === true, feedback?.helpful === false];
  return html`
    <${IconButton}
      icon="good"
      label=${t("Helpful")}
      aria-pressed=${liked}
      onClick=${() => rate.run(liked ? null : { helpful: true })}
    />
    <${IconButton}
      icon="bad"
      label=${t("Not helpful")}
      aria-pressed=${disliked}
      onClick=${() => (disliked ? rate.run(null) : setAsking(true))}
    />
    <${ErrorNotice} error=${rate.error} />
    ${asking && html`<${FeedbackDialog} id=${id} save=${save} onClose=${() => setAsking(false)} />`}
  `;
}

function FeedbackDialog({ id, save, onClose }) {
  const [reason, setReason] = useState("wrong");
  const [comment, setComment] = useDraft(`feedback/${id}`, "");
  const act = async () => (await save({ helpful: false, reason, comment }), setComment(undefined));
  return html`<${FormDialog} title=${t("What was wrong?")} verb=${t("Send feedback")} act=${act} onClose=${onClose}>
    <fieldset class="plain" aria-label=${t("What was wrong?")}>
      ${Object.entries(REASONS).map(([name, label]) => html`<${Checkbox} type="radio" name="reason" label=${label} value=${reason === name} set=${() => setReason(name)} />`)}
    </fieldset>
    <${Field}
      label=${t("Comment")}
      hint=${t("Admins see this, with your name, the question and the answer. They may keep it, and the questions that led to it, as an evaluation case.")}
      rows="3"
      maxlength="2000"
      value=${comment}
      set=${setComment}
    />
  <//>`;
}
