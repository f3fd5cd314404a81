import { useState } from "preact/hooks";
import { post } from "../../lib/api.js";
import { useDraft } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { recount } from "../../lib/store.js";
import { FormDialog } from "../../components/dialog.js";
import { Field } from "../../components/fields.js";
import { KINDS } from "./labels.js";

export function ProposalDialog({ runId, answer, done, onClose }) {
  const query = answer.status === "answered" && answer.citations.findLast((each) => each.query)?.query;
  const [kind, setKind] = useState("definition");
  const [text, setText] = useDraft(`lesson/${runId}`, "");
  const act = async () => {
    done(await post("lessons", { run_id: runId, kind, text: kind === "query" ? "" : text }));
    setText(undefined);
    recount();
  };
  return html`<${FormDialog} title=${t("Propose a lesson")} verb=${t("Propose")} act=${act} onClose=${onClose}>
    <${Field}
      label=${t("Kind")}
      options=${Object.entries(KINDS).filter(([name]) => query || name !== "query")}
      value=${kind}
      set=${setKind}
    />
    ${
      kind === "query"
        ? html`<pre>${query.sql}</pre>`
        : html`<${Field}
            label=${t("What should Citewell know next time?")}
            hint=${t("State a fact, such as what a term means.")}
            rows="4"
            required
            maxlength="2000"
            value=${text}
            set=${setText}
          />`
    }
    <small>${t("Admins see it with your name and your question. It is not used until one of them approves it.")}</small>
  <//>`;
}
