// The orders that are for a whole task.
import { useAction, useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConfirmButton, DialogButton, FormDialog } from "../../components/dialog.js";
import { Field, useForm } from "../../components/fields.js";
import { Icon } from "../../components/icon.js";
import { ErrorNotice } from "../../components/states.js";

export function Controls({ plan, order }) {
  const direct = useAction((action) => order({ action }));
  const isHeld = plan.paused || plan.question || plan.steps.some((step) => step.paused && step.status === "pending");
  // A step that failed and asks has to be done again or skipped.
  const asksOfStep =
    !plan.paused &&
    plan.steps.some((step) => step.status === "failed" && plan.question?.startsWith(`Step ${step.id} `));
  const takesChanges = !plan.steps.some((step) => step.undoes);
  const opener = (dialog, label) =>
    html`<${DialogButton} label=${label} dialog=${dialog} plan=${plan} order=${order} />`;
  return html`<${ErrorNotice} error=${direct.error} />
    <div class="row">
      <button
        type="button"
        hidden=${asksOfStep}
        aria-busy=${direct.busy}
        onClick=${() => direct.run(isHeld ? "resume" : "pause")}
      >
        <${Icon}
          name=${isHeld ? "play" : "pause"}
        />${!isHeld ? t("Pause") : plan.steps.length || plan.paused ? t("Resume") : t("Plan again")}
      </button>
      ${takesChanges && opener(GoalDialog, t("Change the goal"))}
      ${takesChanges && Object.keys(plan.parameters).length > 0 && opener(Parameters, t("Change a parameter"))}
      <${ConfirmButton} label=${t("Stop this task")} verb=${t("Stop")} act=${() => order({ action: "stop" })}>
        ${takesChanges ? t("The steps that are left are dropped. If something that it did can be taken back, you are asked whether to.") : t("Nothing more is taken back.")}
      <//>
    </div>`;
}

const REDONE = t("Only the steps that depend on the change are done again.");

function GoalDialog({ plan, order, onClose }) {
  const [text, setText] = useDraft(`task/${plan.run_id}`, "");
  const act = async () => (await order({ action: "change", text }), setText(undefined));
  return html`<${FormDialog} title=${t("Change the goal")} verb=${t("Change")} act=${act} onClose=${onClose}>
    <${Field}
      label=${t("What should be different?")}
      placeholder=${t("Weekly, not daily")}
      hint=${REDONE}
      required
      value=${text}
      set=${setText}
    />
  <//>`;
}

function Parameters({ plan, order, onClose }) {
  const [values, bind] = useForm(plan.parameters);
  const changed = Object.entries(values).filter(([name, value]) => value.trim() !== plan.parameters[name]);
  const act = () => changed.length && order({ action: "change", parameters: Object.fromEntries(changed) });
  return html`<${FormDialog} title=${t("Change a parameter")} verb=${t("Change")} act=${act} onClose=${onClose}>
    ${Object.keys(values).map((name) => html`<${Field} key=${name} label=${name} required=${plan.parameters[name] !== ""} ...${bind(name)} />`)}
    <small>${REDONE}</small>
  <//>`;
}
