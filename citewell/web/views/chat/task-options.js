import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Check, Field } from "../../parts/fields.js";

export function TaskOptions({ playbook, review }) {
  const known = useLoad(() => get("playbooks"), []).data?.playbooks ?? [];
  const names = [...new Set([...known.map((each) => each.name), playbook.value])].filter(Boolean);
  const choices = [["", t("Chosen by Citewell")], ...names.map((name) => [name, name])];
  return html`<div class="task-options row">
    ${names.length > 0 && html`<${Field} label=${t("Playbook")} options=${choices} ...${playbook} />`}
    <${Check} label=${t("Show me the plan first")} ...${review} />
  </div>`;
}
