import { checkSession, get, post, put, remove, session } from "../../lib/api.js";
import { duration } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Confirmed } from "../../parts/dialog.js";
import { Field, useForm } from "../../parts/fields.js";
import { Section } from "../../parts/page.js";
import { Badge, Failure, Loaded, Notice } from "../../parts/states.js";

const TIERS = { strong: t("Writes answers"), light: t("Easy questions"), vision: t("Reads figures") };

export function Model() {
  const load = useLoad(() => get("chat-model"), []);
  const row = ({ tier, model, url }) =>
    html`<li>
      <div class="grow"><strong>${model || t("The server's default model")}</strong><small>${url}</small></div>
      <${Badge} tone="good">${TIERS[tier] ?? tier}<//>
    </li>`;
  const body = ({ models, from_settings }) => html`
    ${
      models.length
        ? html`<ul class="list">
            ${models.map(row)}
          </ul>`
        : html`<${Notice}>${t("No chat model is connected, so answers are quoted from the documents.")}<//>`
    }
    ${
      session.get().operator
        ? html`<${Connection}
            current=${models.find((each) => each.tier === "strong")}
            fixed=${from_settings}
            reload=${() => (load.reload(), checkSession())}
          />`
        : html`<small>${t("Only the holder of the admin key can change or test it.")}</small>`
    }
  `;
  return html`<${Section}
    title=${t("Chat model")}
    lead=${t("It is sent the questions, and the passages that bear on them.")}
    ><${Loaded} load=${load}>${body}<//><//
  >`;
}

function Connection({ current, fixed, reload }) {
  const [values, bind] = useForm({ url: current?.url ?? "", model: current?.model ?? "", api_key: "" });
  const wanted = { ...values, api_key: values.api_key || null };
  const test = useAction(() => post("chat-model/test", fixed ? undefined : wanted));
  const save = useAction(() => put("chat-model", wanted).then(reload));
  const trial = ({ model, failure, milliseconds }) =>
    html`<${Notice} tone=${failure ? "bad" : "good"} role="status"
      >${failure ?? t("{model} replied in {time}.", { model, time: duration(milliseconds) })}<//
    >`;
  return html`<div class="card stack">
    <form id="connection" class="stack" onSubmit=${save.submit}>
      ${
        fixed
          ? html`<p>${t("This connection comes from the server's settings, and is changed there.")}</p>`
          : html`<${Field}
                label=${t("Address")}
                hint=${t("Any OpenAI-compatible server. Leave it empty for OpenAI, Anthropic or Google.")}
                placeholder="http://localhost:11434/v1"
                ...${bind("url")}
              />
              <${Field}
                label=${t("Model")}
                hint=${t("Its name on that server, or openai:NAME, anthropic:NAME or google:NAME.")}
                ...${bind("model")}
              />
              <${Field}
                label=${t("Key")}
                hint=${current?.has_key ? t("Leave it empty to keep the stored key.") : t("Optional")}
                type="password"
                autocomplete="new-password"
                ...${bind("api_key")}
              />`
      }
    </form>
    <${Failure} error=${test.error ?? save.error} />
    ${test.result?.trials.map(trial)}
    <div class="row">
      ${!fixed && html`<button class="primary" form="connection" aria-busy=${save.busy} onClick=${test.reset}>${t("Save")}</button>`}
      <button type="button" aria-busy=${test.busy} onClick=${() => (save.reset(), test.run())}>
        ${t("Test the connection")}
      </button>
      ${!fixed && current && html`<${Confirmed} label=${t("Disconnect")} act=${() => remove("chat-model").then(save.reset).then(reload)}>${t("Answers will be quoted from the documents, and the stored key is deleted.")}<//>`}
      <small role="status">${save.done && t("Saved")}</small>
    </div>
  </div>`;
}
