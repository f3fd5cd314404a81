import { checkSession, currentUser, get, post, put, remove } from "../../lib/api.js";
import { duration } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConfirmButton } from "../../components/dialog.js";
import { Field, useForm } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";

const TIERS = { strong: t("Writes answers"), light: t("Stands in"), vision: t("Reads figures") };
const SMALL_WINDOW = 8192;
const EXAMPLES = [
  ["OpenAI", "", "openai:gpt-5.4"],
  ["Anthropic", "", "anthropic:claude-sonnet-4-5"],
  ["Google", "", "google:gemini-2.5-pro"],
  ["Azure OpenAI", "https://NAME.openai.azure.com/openai/v1", "DEPLOYMENT"],
  ["Ollama", "http://localhost:11434", "qwen3:8b"],
  ["vLLM, llama.cpp", "http://localhost:8080", ""],
];

export function Model() {
  const load = useLoad(() => get("chat-model"), []);
  const row = ({ tier, model, url, working }) =>
    html`<li>
      <div class="grow"><strong>${model || t("The server's default model")}</strong><small>${url}</small></div>
      <${Badge} tone=${working ? "good" : ""}>${TIERS[tier] ?? tier}<//>
      ${working === false && html`<${Badge} tone="bad">${t("Not replying")}<//>`}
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
      currentUser().operator
        ? html`<${Connection}
              current=${models.find((each) => each.tier === "strong")}
              fixed=${from_settings}
              reload=${() => (load.reload(), checkSession())}
            />
            ${!from_settings && html`<${Examples} open=${!models.length} />`}`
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
  const test = useAction(() => post("chat-model/test", fixed ? undefined : wanted).finally(reload));
  const save = useAction(() => put("chat-model", wanted).finally(reload));
  const trials = test.result?.trials ?? (save.result ? [save.result.trial] : []);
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
    <${ErrorNotice} error=${test.error ?? save.error} />
    ${(test.busy || save.busy) && html`<${Spinner}>${t("Asking the model to call a tool")}<//>`}
    ${trials.map((trial) => html`<${Trial} ...${trial} />`)}
    <div class="row">
      ${!fixed && html`<button class="primary" form="connection" aria-busy=${save.busy} onClick=${test.reset}>${t("Save")}</button>`}
      <button type="button" aria-busy=${test.busy} onClick=${() => (save.reset(), test.run())}>
        ${t("Test the connection")}
      </button>
      ${!fixed && current && html`<${ConfirmButton} label=${t("Disconnect")} act=${() => remove("chat-model").then(save.reset).then(test.reset).then(reload)}>${t("Answers will be quoted from the documents, and the stored key is deleted.")}<//>`}
      <small role="status">${save.done && t("Saved")}</small>
    </div>
  </div>`;
}

function Trial({ tier, model, failure, milliseconds, called_tool, window: tokens }) {
  if (failure) return html`<${Notice} tone="bad" role="status">${failure}<//>`;
  const writes = tier !== "vision";
  return html`<${Notice} tone="good" role="status">
      ${t("{model} replied in {time}.", { model, time: duration(milliseconds) })}${" "}
      ${called_tool && `${t("It called the tool.")} `}${t("Its window is taken to be {tokens} tokens.", { tokens })}
    <//>
    ${writes && !called_tool && html`<${Notice} tone="warn">${t("It did not call the tool, so it may answer from the first search alone. Turn tools on in its server, or choose a model that has them.")}<//>`}
    ${writes && tokens < SMALL_WINDOW && html`<${Notice} tone="warn">${t("That leaves room for few passages. Give it more on its server: in Ollama, with OLLAMA_CONTEXT_LENGTH.")}<//>`}`;
}

function Examples({ open }) {
  const cell = (text) =>
    html`<td>${text ? html`<code>${text}</code>` : html`<span class="quiet">${t("Leave it empty")}</span>`}</td>`;
  return html`<details open=${open}>
    <summary>${t("What to enter")}</summary>
    <div class="wide" tabindex="0">
      <table>
        <thead>
          <tr>
            <th>${t("Served by")}</th>
            <th>${t("Address")}</th>
            <th>${t("Model")}</th>
          </tr>
        </thead>
        <tbody>
          ${EXAMPLES.map(
            ([name, url, model]) =>
              html`<tr>
                <td>${name}</td>
                ${cell(url)}${cell(model)}
              </tr>`,
          )}
        </tbody>
      </table>
    </div>
  </details>`;
}
