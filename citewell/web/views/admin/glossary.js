import { get, put } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Section } from "../../components/page.js";
import { Loaded } from "../../components/states.js";
import { TextForm } from "./text-form.js";

const EXAMPLE = "PTO = paid time off = annual leave\ngross margin -> net sales; cost of sales";

export function Glossary() {
  const load = useLoad(() => get("glossary"), []);
  const send = async (text, expected) => {
    const saved = await put("glossary", { text, expected });
    load.change(() => saved);
    return saved.text;
  };
  const form = (saved) =>
    html`<${TextForm}
      draft="glossary/edit"
      saved=${saved.text}
      send=${send}
      reload=${load.reload}
      class="code"
      label=${t("Terms")}
      hint=${() => t("One on each line. Write = between names of one thing, and -> before what a term is worked out from.")}
      rows="14"
      spellcheck=${false}
      placeholder=${EXAMPLE}
    />`;
  return html`<${Section}
    title=${t("Glossary")}
    lead=${t("Your company's own words, so that a question finds documents that say it differently.")}
  >
    <${Loaded} load=${load}>${form}<//>
  <//>`;
}
