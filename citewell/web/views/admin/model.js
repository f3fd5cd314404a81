import { checkSession, get, post, put, remove } from "../../lib/api.js";
import { duration } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { ConfirmButton } from "../../components/dialog.js";
import { Field, useForm } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";

const TIERS = { strong: t("Writes answers"), light: t("Stands in"), vision: t("Reads figures") };
const FIXED = t("This connection comes from the server's settings, and is changed there.");
const FALLS_BACK = t("The stored key is deleted. The server's model answers, or without one answers are quoted.");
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
  const row = ({ tier, scope, model, url, working }) =>
    html`<li>
      <div class="grow"><strong>${model || t("The server's default model")}</strong><small>${url}</small></div>
      <${Badge}>${scope === "tenant" ? t("Your organisation's own") : t("The server's")}<//>
      <${Badge} tone=${working ? "good" : ""}>${TIERS[tier] ?? tier}<//>
      ${working === false && html`<${Badge} tone="bad">${t("Not replying")}<//>`}
    </li>`;
  const reload = () => (load.reload(), checkSession());
  const body = ({ models, from_settings, scope, public_only }) => {
    const [own, servers] = ["tenant", "server"].map((whose) =>
      models.find((each) => each.tier === "strong" && each.scope === whose),
    );
    const list = models.length
      ? html`<ul class="list">
          ${models.map(row)}
        </ul>`
      : html`<${Notice}>${t("No chat model is connected, so answers are quoted from the documents.")}<//>`;
    if (from_settings && scope === "tenant") return html`${list}<small>${FIXED}</small>`;
    const removeOwn = () => remove("chat-model", { scope: "tenant" }).then(reload);
    return html`${list}
      ${scope === "server" && own && html`<${Notice} tone="warn">${t("An admin has connected this organisation's own model, which answers in place of the server's.")}<br /><${ConfirmButton} label=${t("Disconnect that model")} verb=${t("Disconnect")} act=${removeOwn}>${FALLS_BACK}<//><//>`}
      ${!from_settings && html`<p class="quiet">${scope === "server" ? t("What you save here answers for every organisation that has no model of its own.") : t("What you save here answers for your organisation alone.")}</p>`}
      <${Connection}
        current=${scope === "server" ? servers : own}
        fixed=${from_settings}
        publicOnly=${public_only}
        afterwards=${scope === "server" ? t("Answers will be quoted from the documents, and the stored key is deleted.") : FALLS_BACK}
        reload=${reload}
      />
      ${!from_settings && html`<${Examples} open=${!models.length} publicOnly=${public_only} />`}`;
  };
  return html`<${Section}
    title=${t("Chat model")}
    lead=${t("It is sent the questions, and the passages that bear on them.")}
    ><${Loaded} load=${load}>${body}<//><//
  >`;
}

function Connection({ current, fixed, publicOnly, afterwards, reload }) {
  const [values, bind] = useForm({ url: current?.url ?? "", model: current?.model ?? "", api_key: "" });
  const wanted = { ...values, api_key: values.api_key || null };
  // An admin may test a model that was connected for them at an address which they could not give themselves.
  const isAsSaved = current && values.url === current.url && values.model === current.model && !values.api_key;
  const test = useAction(() => post("chat-model/test", fixed || isAsSaved ? undefined : wanted).finally(reload));
  const save = useAction(() => put("chat-model", wanted).finally(reload));
  const trials = test.result?.trials ?? (save.result ? [save.result.trial] : []);
  return html`<div class="card stack">
    <form id="connection" class="stack" onSubmit=${save.submit}>
      ${
        fixed
          ? html`<p>${FIXED}</p>`
          : html`<${Field}
                label=${t("Address")}
                hint=${`${t("Any OpenAI-compatible server. Leave it empty for OpenAI, Anthropic or Google.")} ${publicOnly ? t("It has to be an HTTPS address on the internet.") : ""}`}
                placeholder=${publicOnly ? "https://llm.example.com/v1" : "http://localhost:11434/v1"}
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
      ${!fixed && current && html`<${ConfirmButton} label=${t("Disconnect")} act=${() => remove("chat-model").then(save.reset).then(test.reset).then(reload)}>${afterwards}<//>`}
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

function Examples({ open, publicOnly }) {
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
          ${EXAMPLES.filter(([, url]) => !(publicOnly && url.startsWith("http:"))).map(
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
