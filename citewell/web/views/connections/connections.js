// The MCP servers, other agents and desks that the agent can turn to.
import { get, named, post, remove } from "../../lib/api.js";
import { moment, readerName, readerNames } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { AddButton, ConfirmButton, DialogButton } from "../../components/dialog.js";
import { UnknownReaders } from "../../components/fields.js";
import { Facts, Section } from "../../components/page.js";
import { Badge, Empty, ErrorNotice, Loaded, Notice } from "../../components/states.js";
import { ConnectionDialog, KINDS } from "./connection-dialog.js";
import { Tool } from "./tool.js";

export function Connections() {
  const load = useLoad(async () => (await get("connections")).connections, []);
  return html`<${Section}
    title=${t("Connections")}
    lead=${t("Tools and others that agents and tasks can turn to. A server's tool is not offered until you approve it.")}
    actions=${html`<${AddButton} label=${t("Add a connection")} dialog=${ConnectionDialog} known=${load.data} reload=${load.reload} />`}
  >
    <${Loaded} load=${load}>
      ${(connections) =>
        connections.length
          ? connections.map((each) => html`<${Connection} key=${each.name} connection=${each} reload=${load.reload} />`)
          : html`<${Empty} icon="tools" title=${t("Nothing is connected")}
              >${t("Connect an MCP server, another agent, or a desk of people.")}<//
            >`}
    <//>
  <//>`;
}

function Connection({ connection, reload }) {
  const { name, kind, url, has_key, readers, audience, description, tools, checked_at } = connection;
  const path = `connections/${named(name)}`;
  const refresh = useAction(() => post(`${path}/refresh`).then(reload));
  const facts = [
    [t("Address"), url],
    [t("Key"), has_key && t("Saved")],
    [t("What it is for"), description],
    [t("Who may use it"), readerNames(readers)],
    [t("Who reads it there"), audience && readerName(audience)],
    [t("Last reached"), url && checked_at && moment(checked_at)],
  ];
  return html`<div class="card stack">
    <div class="heading">
      <div class="row">
        <h3>${name}</h3>
        <${Badge}>${KINDS[kind]}<//>
      </div>
      <div class="row">
        ${url && html`<button type="button" aria-busy=${refresh.busy} onClick=${refresh.run}>${kind === "mcp" ? t("List its tools again") : t("Test the connection")}</button>`}
        <${DialogButton}
          icon="edit"
          label=${t("Edit {name}", { name })}
          dialog=${ConnectionDialog}
          connection=${connection}
          reload=${reload}
        />
        <${ConfirmButton}
          icon="trash"
          label=${t("Remove {name}", { name })}
          verb=${t("Remove")}
          act=${() => remove(path).then(reload)}
        >
          ${t("It is no longer offered, and approvals that wait for it become void.")}
        <//>
      </div>
    </div>
    <${ErrorNotice} error=${refresh.error} />
    ${refresh.done && html`<${Notice} tone="good" role="status">${t("It answered.")}<//>`}
    <${Facts} facts=${facts} />
    ${kind === "desk" && html`<${UnknownReaders} readers=${[audience]} />`}
    ${
      tools.length > 0 &&
      html`<ul class="list">
        ${tools.map((tool) => html`<${Tool} key=${tool.name} path="${path}/tools/${named(tool.name)}" tool=${tool} reload=${reload} />`)}
      </ul>`
    }
    ${kind === "mcp" && !tools.length && html`<small>${t("The server offers no tools.")}</small>`}
  </div>`;
}
