// What the chat model is told for every question, or for those of one collection.
import { currentUser, get, put } from "../../lib/api.js";
import { collectionName } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { Field } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { Loaded, Notice } from "../../components/states.js";
import { TextForm } from "./text-form.js";

const textAmong = (instructions, name) => instructions.find((each) => (each.collection ?? "") === name)?.text ?? "";

export function Instructions() {
  const chosen = useLocation().query.get("collection") ?? "";
  const load = useLoad(
    async () => Object.assign(...(await Promise.all([get("collections"), get("instructions")]))),
    [],
  );
  const send = async (text, expected) => {
    const kept = await put("instructions", { text, expected, collection: chosen || null });
    load.change((now) => ({ ...now, ...kept }));
    return textAmong(kept.instructions, chosen);
  };
  const body = ({ collections, instructions, max_characters }) => {
    const textOf = (name) => textAmong(instructions, name);
    const choice = (name, label) => [name, textOf(name) ? t("{name} (has instructions)", { name: label }) : label];
    const offered = collections.filter(({ name, owner }) => !owner || textOf(name));
    return html`
      <${Field}
        label=${t("Applies to")}
        options=${[choice("", t("Every question")), ...offered.map(({ name }) => choice(name, collectionName(name)))]}
        hint=${chosen && t("These are added when a question is asked in this collection, or answered from its documents.")}
        value=${chosen}
        set=${(collection) => go(changed({ collection }), { replace: true })}
      />
      <${TextForm}
        key=${chosen}
        draft="instructions/${chosen}"
        saved=${textOf(chosen)}
        send=${send}
        reload=${load.reload}
        label=${t("Instructions")}
        hint=${(text) => t("{count} of {most} characters. The model may repeat them to anyone, so write no secret here.", { count: [...text].length, most: max_characters })}
        rows="12"
        placeholder=${t("Be brief and friendly. For questions about pay, point to People Operations.")}
      />
    `;
  };
  return html`<${Section}
    title=${t("Instructions")}
    lead=${t("Tell the chat model how to answer: the tone, your own words, and whom to send people to. Facts belong in documents, where answers can cite them.")}
  >
    ${!currentUser().has_chat_model && html`<${Notice}>${t("They are used once a chat model is connected.")}<//>`}
    <${Loaded} load=${load}>${body}<//>
  <//>`;
}
