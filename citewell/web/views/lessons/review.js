// What an admin can do with a lesson, as it stands.
import { useState } from "preact/hooks";
import { post } from "../../lib/api.js";
import { useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go } from "../../lib/router.js";
import { recount } from "../../lib/store.js";
import { FormDialog } from "../../components/dialog.js";
import { Field, Readers, useEdits } from "../../components/fields.js";
import { lessonUrl } from "../../components/source-link.js";

export function Review({ lesson, reload }) {
  const [shown, open] = useState(/** @type {{Dialog: (props: any) => Children} | null} */ (null));
  const { status } = lesson;
  const review = (verdict, more) =>
    post(`lessons/${lesson.id}`, { verdict, ...more }).finally(() => (reload(), recount()));
  const opener = (Dialog, name, kind) =>
    html`<button type="button" class=${kind} onClick=${() => open({ Dialog })}>${name}</button>`;
  if (status === "rejected") return null;
  return html`<div class="row">
    ${status === "proposed" && opener(ApproveDialog, t("Approve"), "primary")}
    ${status === "live" && opener(ApproveDialog, t("Confirm"), "primary")}
    ${status === "live" && opener(QuarantineDialog, t("Quarantine"))}
    ${["live", "quarantined"].includes(status) ? opener(CorrectDialog, t("Correct")) : opener(RejectDialog, t("Reject"))}
    ${shown && html`<${shown.Dialog} lesson=${lesson} review=${review} onClose=${() => open(null)} />`}
  </div>`;
}

function ApproveDialog({ lesson, review, onClose }) {
  // A review reloads the lesson by itself.
  const [, bind, save] = useEdits(lesson, () => {});
  const [isLive] = useState(lesson.status === "live");
  return html`<${FormDialog}
    title=${isLive ? t("Confirm the lesson") : t("Approve the lesson")}
    verb=${isLive ? t("Confirm") : t("Approve")}
    act=${() => save((changes, expected) => review(isLive ? "confirm" : "approve", { ...changes, expected }))}
    onClose=${onClose}
  >
    ${isLive && html`<p>${t("It still holds, and gets its full weight back.")}</p>`}
    <${Readers}
      label=${t("Who may use it")}
      hint=${t("They must also be able to read all its sources.")}
      ...${bind("readers")}
    />
  <//>`;
}

const RejectDialog = (props) =>
  html`<${WithReason} verdict="reject" title=${t("Reject the lesson")} verb=${t("Reject")} ...${props}>
    ${t("It will never be used. Whoever proposed it is shown your reason.")}
  <//>`;

const QuarantineDialog = (props) =>
  html`<${WithReason} verdict="quarantine" title=${t("Quarantine the lesson")} verb=${t("Quarantine")} ...${props}>
    ${t("It is kept as evidence and never used again. Each answer and report that used it is marked.")}
  <//>`;

function WithReason({ verdict, review, title, onClose, children, ...dialog }) {
  const [reason, setReason] = useState("");
  return html`<${FormDialog}
    title=${title}
    onClose=${onClose}
    danger
    act=${() => review(verdict, { reason })}
    ...${dialog}
  >
    <p>${children}</p>
    <${Field}
      label=${t("What is wrong with it?")}
      rows="3"
      required=${verdict === "quarantine"}
      maxlength="2000"
      value=${reason}
      set=${setReason}
    />
  <//>`;
}

function CorrectDialog({ lesson, onClose }) {
  const [text, setText] = useDraft(`correction/${lesson.id}`, lesson.text);
  const act = async () => {
    const made = await post(`lessons/${lesson.id}/correction`, { text });
    setText(undefined);
    go(lessonUrl(made.id));
  };
  return html`<${FormDialog}
    title=${t("Correct the lesson")}
    verb=${t("Correct and replay")}
    act=${act}
    onClose=${onClose}
  >
    <${Field} label=${t("The corrected lesson")} rows="4" required maxlength="2000" value=${text} set=${setText} />
    <small
      >${t("The old lesson is quarantined. The questions that used it are asked again with this one, with no side effects, and you approve it after that.")}</small
    >
  <//>`;
}
