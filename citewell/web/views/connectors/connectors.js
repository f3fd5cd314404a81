// The admin's list of connectors, each with its last sync, its counts and the items that failed.
import { useState } from "preact/hooks";
import { get, named, patch, post, remove } from "../../lib/api.js";
import { collectionName, moment, number, readerNames } from "../../lib/format.js";
import { useAction, useLoad, usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { DeleteSourceButton } from "../../components/dependents.js";
import { AddButton, ConfirmButton, DialogButton } from "../../components/dialog.js";
import { Facts, Section } from "../../components/page.js";
import {
  Badge,
  Empty,
  ErrorNotice,
  Loaded,
  Notice,
  ShowMore,
  Spinner,
  problemText,
  withCode,
} from "../../components/states.js";
import { ConnectorDialog } from "./connector-dialog.js";
import { worded } from "./labels.js";

/** @type {Dict<string>} */
const STAGES = {
  listing: t("Listing the source"),
  sharing: t("Applying permissions"),
  fetching: t("Fetching: {done} of {total}"),
  removing: t("Removing what is gone"),
  building: t("Indexing: {done} of {total}"),
};

export function Connectors() {
  const load = useLoad(() => get("connectors"), [], {
    keep: true,
    poll: ({ connectors }) => (connectors.some((each) => each.run_id) ? 1000 : 10_000),
  });
  const kinds = useLoad(() => get("connector-kinds"), []).data?.kinds;
  const shared = { kinds, known: load.data?.connectors, reload: load.reload };
  return html`<${Section}
    title=${t("Connectors")}
    lead=${t("A connector keeps documents in step with a drive, site, wiki or repository, and with its permissions.")}
    actions=${html`<${AddButton} label=${t("Add a connector")} dialog=${ConnectorDialog} ...${shared} />`}
  >
    <${Loaded} load=${load}>
      ${({ connectors }) =>
        connectors.length
          ? connectors.map((each) => html`<${Connector} key=${each.name} connector=${each} ...${shared} />`)
          : html`<${Empty} icon="folder" title=${t("No source is connected")}
              >${t("Connect SharePoint, Google Drive, Confluence, a file share, a website or a repository.")}<//
            >`}
    <//>
  <//>`;
}

/** @param {{connector: Api.ConnectorInfo, kinds?: Api.ConnectorKind[], reload: () => void}} props */
function Connector({ connector, kinds, reload }) {
  const { name, kind, status, paused, progress, run_id } = connector;
  const path = `connectors/${named(name)}`;
  const test = useAction(() => post(`${path}/test`));
  const action = useAction((act) => (test.reset(), act().then(reload)));
  const sync = (how = {}) => post(`${path}/sync`, how);
  const stage = STAGES[progress?.stage ?? "listing"]
    .replace("{done}", number(progress?.done ?? 0))
    .replace("{total}", number(progress?.total ?? 0));
  return html`<div class="card stack connector">
    <div class="heading">
      <div>
        <h3>${name} <${State} connector=${connector} /></h3>
        <small>${worded(kinds?.find((each) => each.kind === kind)?.title ?? kind)} · ${connector.url}</small>
      </div>
      <div class="row">
        ${!paused && html`<button type="button" onClick=${() => action.run(sync)}>${t("Sync now")}</button>`}
        <button type="button" aria-busy=${test.busy} onClick=${test.run}>${t("Test")}</button>
        <button type="button" onClick=${() => action.run(() => patch(path, { paused: !paused }))}>
          ${paused ? t("Resume") : t("Pause")}
        </button>
        <${DialogButton}
          icon="edit"
          label=${t("Edit {name}", { name })}
          dialog=${ConnectorDialog}
          connector=${connector}
          kinds=${kinds}
          reload=${reload}
        />
        <${DeleteSourceButton}
          path=${path}
          icon="trash"
          label=${t("Remove {name}", { name })}
          verb=${t("Remove")}
          act=${() => remove(path).then(reload)}
        >
          ${t("Its documents ({count}) are deleted from Citewell. The source itself is not touched.", { count: connector.documents })}
        <//>
      </div>
    </div>
    ${run_id && html`<${Spinner}>${stage}<//>`}
    ${test.done && html`<${Notice} tone="good" role="status">${t("The source can be read.")}<//>`}
    <${ErrorNotice} error=${action.error ?? test.error ?? status.error} />
    ${
      status.error?.code === "source_empty" &&
      html`<div class="row">
        <${ConfirmButton} label=${t("Remove what is gone")} act=${() => sync({ force: true }).then(reload)}>
          ${t("The documents that the source still lacks are deleted from Citewell.")}
        <//>
      </div>`
    }
    ${hasExpired(connector) && html`<${Notice} tone="warn">${t("Its permissions are too old to trust, so only admins read its documents until they are read again.")}<//>`}
    <${Facts} facts=${factsOf(connector)} />
    ${
      status.warnings.length > 0 &&
      html`<details>
        <summary>${t("Warnings ({count})", { count: status.warnings.length })}</summary>
        <ul class="list">
          ${status.warnings.map((each) => html`<li><span>${withCode(each)}</span></li>`)}
        </ul>
      </details>`
    }
    ${connector.failed > 0 && html`<${FailedItems} path=${path} count=${connector.failed} retry=${() => action.run(() => sync({ full: true }))} />`}
  </div>`;
}

/** @param {Api.ConnectorInfo} connector */
const hasExpired = ({ permissions_expire }) => !!permissions_expire && Date.parse(permissions_expire) < Date.now();

/** @param {{connector: Api.ConnectorInfo}} props */
function State({ connector: { paused, status } }) {
  if (paused) return html`<${Badge}>${t("Paused")}<//>`;
  return status.error && html`<${Badge} tone="bad">${t("Failing")}<//>`;
}

/** @param {Api.ConnectorInfo} connector */
function factsOf({ status, readers, collection, documents, next_sync, permissions_expire, run_id }) {
  const { last_sync, counts, permissions_read } = status;
  const changes =
    counts && t("{added} added, {updated} updated, {moved} moved, {removed} removed, {skipped} skipped", counts);
  return [
    [
      t("Documents"),
      html`<a href=${url("/library", { collection })}
        >${t("{count} in {name}", { count: documents, name: collectionName(collection) })}</a
      >`,
    ],
    [t("Readers"), readers ? readerNames(readers) : t("Those whom the source allows")],
    [t("Last sync"), last_sync ? `${moment(last_sync)} · ${changes}` : t("None yet")],
    [t("Next sync"), next_sync && !run_id && moment(next_sync)],
    [
      t("Permissions"),
      permissions_read &&
        permissions_expire &&
        t("Read {read}, and trusted until {until}", {
          read: moment(permissions_read),
          until: moment(permissions_expire),
        }),
    ],
  ];
}

/** @param {{path: string, count: number, retry: () => void}} props */
function FailedItems({ count, ...rest }) {
  const [isOpen, setOpen] = useState(false);
  return html`<details onToggle=${(event) => setOpen(event.currentTarget.open)}>
    <summary>${t("Failed items ({count})", { count })}</summary>
    ${isOpen && html`<${FailedList} key=${count} ...${rest} />`}
  </details>`;
}

/** @param {{path: string, retry: () => void}} props */
function FailedList({ path, retry }) {
  const list = usePages(`${path}/failures`, "items");
  const row = (item) =>
    html`<li key=${item.id}>
      <div class="grow"><strong>${item.path}</strong><small>${problemText(item.error)}</small></div>
    </li>`;
  return html`<div class="stack">
    <${Loaded} load=${list}
      >${({ items }) =>
        html`<ul class="list">
          ${items.map(row)}
        </ul>`}<//
    >
    <${ShowMore} list=${list} />
    <div class="row"><button type="button" onClick=${retry}>${t("Try them again")}</button></div>
  </div>`;
}
