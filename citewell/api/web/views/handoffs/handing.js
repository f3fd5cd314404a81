// Handing a run over, from its place in a conversation.
import { useState } from "preact/hooks";
import { get, post } from "../../lib/api.js";
import { useDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go } from "../../lib/router.js";
import { store } from "../../lib/store.js";
import { FormDialog } from "../../parts/dialog.js";
import { Field } from "../../parts/fields.js";
import { Icon, IconButton } from "../../parts/icon.js";

/** Goes up when a handoff is made or decided, for the count in the navigation. */
export const handoffsChanged = store(0);
export const recount = () => handoffsChanged.set(handoffsChanged.get() + 1);

export const ANSWERERS = { receiver: t("The receiver"), sender: t("The sender") };
const BLANK = { to: "user:", who: "", next_steps: "", guesses: "", risks: "", answered_by: "receiver" };

/** With `worded`, the button shows its name. */
export function HandOver({ runId, worded }) {
  const [asking, setAsking] = useState(false);
  const ask = () => setAsking(true);
  return html`
    ${worded ? html`<button type="button" class="bare" onClick=${ask}><${Icon} name="handoff" />${t("Hand over")}</button>` : html`<${IconButton} icon="handoff" label=${t("Hand over")} onClick=${ask} />`}
    ${asking && html`<${Handing} runId=${runId} onClose=${() => setAsking(false)} />`}
  `;
}

const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.replace(/^\s*(?:[-*•]|\d+[.)])\s+/, "").trim())
    .filter(Boolean);

function Handing({ runId, onClose }) {
  const [values, setValues] = useDraft(`handoff/${runId}`, BLANK);
  const bind = (name) => ({ value: values[name], set: (value) => setValues((now) => ({ ...now, [name]: value })) });
  const peers = (useLoad(() => get("connections"), []).data?.connections ?? []).filter(({ kind }) => kind !== "mcp");
  const receivers = [
    ["user:", t("One person")],
    ["group:", t("A group")],
    ...peers.map(({ name, kind }) => [
      name,
      kind === "desk" ? t("{name} (desk)", { name }) : t("{name} (agent)", { name }),
    ]),
  ];
  const isNamed = values.to.endsWith(":");
  const act = async () => {
    const made = await post("handoffs", {
      run_id: runId,
      to: isNamed ? values.to + values.who.trim() : values.to,
      answered_by: values.answered_by,
      ...Object.fromEntries(["next_steps", "guesses", "risks"].map((name) => [name, linesOf(values[name])])),
    });
    setValues(undefined);
    recount();
    go(`/handoffs/${made.id}`);
  };
  return html`<${FormDialog} title=${t("Hand over")} verb=${t("Hand over")} act=${act} onClose=${onClose}>
    <p class="quiet">
      ${t("They get your request, what you add here, and as much of what was found and done as they may read.")}
    </p>
    <div class="pair">
      <${Field}
        label=${t("Receiver")}
        hint=${peers.find(({ name }) => name === values.to)?.description}
        options=${receivers}
        ...${bind("to")}
      />
      ${isNamed && html`<${Field} label=${t("Their name")} required ...${bind("who")} />`}
    </div>
    <${Field} label=${t("Next steps")} hint=${t("Optional, one a line")} rows="2" ...${bind("next_steps")} />
    <div class="pair">
      <${Field} label=${t("Guesses")} rows="2" ...${bind("guesses")} />
      <${Field} label=${t("Risks")} rows="2" ...${bind("risks")} />
    </div>
    <${Field} label=${t("Who answers the user")} options=${Object.entries(ANSWERERS)} ...${bind("answered_by")} />
  <//>`;
}
