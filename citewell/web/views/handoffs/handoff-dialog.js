// Handing a run over, from its place in a conversation.
import { get, post } from "../../lib/api.js";
import { useDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go } from "../../lib/router.js";
import { recount } from "../../lib/store.js";
import { FormDialog } from "../../components/dialog.js";
import { Audience, Field, bound } from "../../components/fields.js";

export const ANSWERERS = { receiver: t("The receiver"), sender: t("The sender") };
const BLANK = {
  to: "user:",
  goal: /** @type {string | null} */ (null),
  next_steps: "",
  guesses: "",
  risks: "",
  answered_by: "receiver",
};

const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.replace(/^\s*(?:[-*•]|\d+[.)])\s+/, "").trim())
    .filter(Boolean);

export function HandoffDialog({ runId, onClose }) {
  const [draft, setDraft] = useDraft(`handoff/${runId}`, BLANK);
  const [values, bind] = bound(draft, setDraft);
  const said = useLoad(() => get(`handoffs/goals/${runId}`), [runId]).data?.goal;
  const goal = values.goal ?? said;
  const peers = (useLoad(() => get("connections"), []).data?.connections ?? []).filter(({ kind }) => kind !== "mcp");
  const receivers = [
    ["user:", t("One person")],
    ["group:", t("A group")],
    ...peers.map(({ name, kind }) => [
      name,
      kind === "desk" ? t("{name} (desk)", { name }) : t("{name} (agent)", { name }),
    ]),
  ];
  const act = async () => {
    const made = await post("handoffs", {
      run_id: runId,
      to: values.to,
      goal,
      answered_by: values.answered_by,
      ...Object.fromEntries(["next_steps", "guesses", "risks"].map((name) => [name, linesOf(values[name])])),
    });
    setDraft(undefined);
    recount();
    go(`/handoffs/${made.id}`);
  };
  return html`<${FormDialog} title=${t("Hand over")} verb=${t("Hand over")} act=${act} onClose=${onClose}>
    <p class="quiet">
      ${t("They get your request, what you add here, and as much of what was found and done as they may read.")}
    </p>
    <${Audience}
      label=${t("Receiver")}
      hint=${peers.find(({ name }) => name === values.to)?.description}
      choices=${receivers}
      ...${bind("to")}
    />
    <${Field}
      label=${t("What you want")}
      hint=${t("These are your messages in this conversation. Take out what they need not see.")}
      rows=${String(Math.max(3, goal?.split("\n").length ?? 0))}
      required
      ...${bind("goal")}
      value=${goal}
    />
    <${Field} label=${t("Next steps")} hint=${t("Optional, one a line")} rows="2" ...${bind("next_steps")} />
    <div class="pair">
      <${Field} label=${t("Guesses")} rows="2" ...${bind("guesses")} />
      <${Field} label=${t("Risks")} rows="2" ...${bind("risks")} />
    </div>
    <${Field} label=${t("Who answers the user")} options=${Object.entries(ANSWERERS)} ...${bind("answered_by")} />
  <//>`;
}
