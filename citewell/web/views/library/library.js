import { useEffect, useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { useDrop } from "../../lib/files.js";
import { collectionName, moment, number, readersOf } from "../../lib/format.js";
import { saveDraft, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, url, useLocation } from "../../lib/router.js";
import { useStore } from "../../lib/store.js";
import { restoreRefused, uploads } from "../../lib/uploads.js";
import { Field, FileButton, TypedFilter } from "../../components/fields.js";
import { useCollections } from "../../components/filters.js";
import { Icon } from "../../components/icon.js";
import { Page } from "../../components/page.js";
import { Badge, Empty, Loaded } from "../../components/states.js";
import { BulkProgress, SelectionBar, useSelection } from "./bulk.js";
import { LibraryTabs } from "./tabs.js";
import { UploadDialog } from "./upload-dialog.js";
import { UploadList } from "./upload-list.js";
import { UploadHint } from "./version-hints.js";
import { IngestProgress, Status, isBuilding } from "./version-status.js";

const PAGE = 50;
const FOLDERS_SHOWN = 24;
/** A larger upload is a first load, whose files are seldom new versions. Each document's page still says so. */
const MOST_HINTED = 20;
const STATES = [
  ["", t("Any")],
  ["in_force", t("In force")],
  ["not_in_force", t("Not in force")],
  ["ready", t("Ready")],
  ["processing,searchable", t("Reading")],
  ["failed,cancelled", t("Failed")],
];
const ORDERS = [
  ["newest", t("Newest")],
  ["key", t("By name")],
];

/** The address's filters, in the words of the API. */
function filterOf(query) {
  const named = ["search", "collection", "folder", "reader", "owner"].map((name) => [name, query.get(name)?.trim()]);
  const state = query.get("status");
  const byState = state?.endsWith("in_force")
    ? { in_force: state === "in_force" }
    : state && { status: state.split(",") };
  return { ...Object.fromEntries(named.filter(([, value]) => value)), ...byState };
}

export function Library() {
  const { query } = useLocation();
  const filter = filterOf(query);
  const request = {
    ...filter,
    sort: query.get("sort") ?? "newest",
    cursor: Number(query.get("skip")) || 0,
    limit: PAGE,
    with_folders: true,
  };
  const items = useStore(uploads).filter((each) => each.place === "library");
  const arriving = items.some(({ state }) => ["waiting", "sending", "building"].includes(state));
  const [changes, setChanges] = useState(0);
  const refresh = () => setChanges((before) => before + 1);
  const load = useLoad(() => get("documents", request), [request, arriving, changes], {
    keep: true,
    poll: ({ documents }) => (arriving || documents.some((each) => isBuilding(each.versions.at(-1)))) && 1500,
  });
  const collections = useCollections();
  const selection = useSelection(filter);
  const [files, setFiles] = useState(/** @type {PickedFile[]} */ ([]));
  const [over, dropHandlers] = useDrop(setFiles);
  useEffect(restoreRefused, []);
  useEffect(() => void (items.length && collections.reload()), [arriving]);
  useEffect(() => saveDraft("library-address", url("/library", {}, query)), [String(query)]);

  const bind = (name) => ({
    value: query.get(name) ?? "",
    set: (value) => go(changed({ [name]: value, skip: null }), { replace: true }),
  });

  // The last list stays on show while the next is loaded.
  const isInOpenFolder = ({ path }) => path.slice(0, Math.max(path.lastIndexOf("/"), 0)) === (filter.folder ?? "");
  const isFiltered = Object.keys(filter).length > 0 || request.cursor > 0;
  const names = (collections.data ?? []).map(({ name }) => [name, collectionName(name)]);
  const actions = html`<${FileButton} folder take=${setFiles}><${Icon} name="folder" />${t("Add a folder")}<//>
    <${FileButton} class="primary" take=${setFiles}><${Icon} name="upload" />${t("Add files")}<//>`;
  const hint = (item) => items.length <= MOST_HINTED && html`<${UploadHint} item=${item} onChange=${refresh} />`;
  const list = ({ documents, total }) => {
    if (documents.length)
      return html`<${SelectionBar} selection=${selection} total=${total} collections=${collections.data ?? []} />
        <${Documents} documents=${documents} selection=${selection} />
        <${Pager} skip=${request.cursor} total=${total} />`;
    if (isFiltered)
      return html`<${Empty} icon="search" title=${t("No document matches")}
        ><a href="/library">${t("Clear the filters")}</a><//
      >`;
    return html`<${Empty} icon="upload" title=${t("Drop files or folders here")}
      >${t("PDF, scans, Word, PowerPoint, Excel, HWP, web pages, e-mail and text.")}<//
    >`;
  };
  return html`<${Page}
    title=${t("Library")}
    lead=${t("Drop files or folders anywhere on this page.")}
    actions=${actions}
    data-over=${over}
    ...${dropHandlers}
  >
    <${LibraryTabs} current="/library" />
    <${UploadList} items=${items} below=${hint} />
    <div class="filters library">
      <${TypedFilter} name="search" resets="skip" label=${t("Name or title")} />
      <${Field} label=${t("Collection")} options=${[["", t("Any")], ...names]} ...${bind("collection")} />
      <${Field} label=${t("Status")} options=${STATES} ...${bind("status")} />
      <${TypedFilter} name="reader" resets="skip" label=${t("Shared with")} list="all-readers" />
      <datalist id="all-readers"><option value="everyone">${t("Everyone")}</option></datalist>
      <${TypedFilter} name="owner" resets="skip" label=${t("Owned by")} />
      <${Field} label=${t("Order")} options=${ORDERS} ...${bind("sort")} value=${request.sort} />
    </div>
    <${Folders}
      key=${filter.folder}
      current=${filter.folder ?? ""}
      folders=${(load.data?.folders ?? []).filter(isInOpenFolder)}
    />
    <${BulkProgress} onEnd=${refresh} />
    <${Loaded} load=${load}>${list}<//>
    ${files.length > 0 && html`<${UploadDialog} key=${files} files=${files} collections=${collections.data ?? []} onClose=${() => setFiles([])} />`}
  <//>`;
}

/** The way down to the open folder, and the folders in it. The list below has their documents too. */
function Folders({ current, folders }) {
  const [showsAll, setShowsAll] = useState(false);
  if (!current && !folders.length) return null;
  const steps = current ? current.split("/") : [];
  const open = (folder) => changed({ folder, skip: null });
  const shown = showsAll ? folders : folders.slice(0, FOLDERS_SHOWN);
  return html`<nav class="folders" aria-label=${t("Folders")}>
    ${
      current &&
      html`<ol>
        <li><a href=${open(null)}>${t("All folders")}</a></li>
        ${steps.map((name, at) => html`<li>${at + 1 < steps.length ? html`<a href=${open(steps.slice(0, at + 1).join("/"))}>${name}</a>` : html`<strong aria-current="page">${name}</strong>`}</li>`)}
      </ol>`
    }
    ${shown.map(
      ({ path, documents }) =>
        html`<a key=${path} class="button" href=${open(path)}
          ><${Icon} name="folder" /><span>${current ? path.slice(current.length + 1) : path}</span>${" "}<small
            >${number(documents)}</small
          ></a
        >`,
    )}
    ${shown.length < folders.length && html`<button type="button" class="link" onClick=${() => setShowsAll(true)}>${t("Show more")}</button>`}
  </nav>`;
}

/** Someone who cannot mend a later version that failed is shown the one that they can read. */
function shownVersion({ versions, may_change }) {
  const hidden = may_change ? ["withdrawn"] : ["withdrawn", "failed", "cancelled"];
  return versions.findLast((each) => !hidden.includes(each.status)) ?? versions.at(-1);
}

function Documents({ documents, selection }) {
  const changeable = documents.filter((each) => each.may_change).map((each) => each.id);
  const box = (ids, label) =>
    html`<input
      type="checkbox"
      aria-label=${label}
      checked=${ids.every(selection.has)}
      onChange=${(event) => selection.set(ids, event.currentTarget.checked, changeable)}
    />`;
  const row = (document) => {
    const newest = shownVersion(document);
    const isIdle = newest.status === "ready" && !document.versions.some((each) => each.in_force);
    const count = document.versions.length;
    const title = document.title === document.key && !document.custom_title ? newest.filename : document.title;
    return html`<tr key=${document.id}>
      ${changeable.length > 0 && html`<td class="pick">${document.may_change && box([document.id], t("Select {name}", { name: document.key }))}</td>`}
      <td>
        <a href="/documents/${document.id}">${title}</a>
        <small>${document.key}${count > 1 && ` · ${t("{count} versions", { count })}`}</small>
      </td>
      <td class="optional">${collectionName(document.collection)}</td>
      <td class="optional">${readersOf(document)}</td>
      <td class="optional quiet">${moment(newest.uploaded_at)}</td>
      <td>
        <div class="row">
          <${Status} version=${newest} />${isIdle && html`<${Badge} tone="warn">${t("Not in force")}<//>`}
        </div>
        <${IngestProgress} version=${newest} />
      </td>
    </tr>`;
  };
  return html`<table class="documents">
    <thead>
      <tr>
        ${changeable.length > 0 && html`<td class="pick">${box(changeable, t("Select all on this page"))}</td>`}
        <th scope="col">${t("Document")}</th>
        <th scope="col" class="optional">${t("Collection")}</th>
        <th scope="col" class="optional">${t("Readers")}</th>
        <th scope="col" class="optional">${t("Updated")}</th>
        <th scope="col">${t("Status")}</th>
      </tr>
    </thead>
    <tbody>
      ${documents.map(row)}
    </tbody>
  </table>`;
}

function Pager({ skip, total }) {
  const toTop = (event) => event.currentTarget.closest(".page").scrollTo(0, 0);
  const link = (to, label) =>
    html`<a class="button" href=${changed({ skip: to || null })} onClick=${toTop}>${label}</a>`;
  return html`<div class="heading">
    <small role="status"
      >${t("{first} to {last} of {total}", { first: skip + 1, last: Math.min(skip + PAGE, total), total })}</small
    >
    <div class="row">
      ${skip > 0 && link(Math.max(skip - PAGE, 0), t("Previous"))}
      ${skip + PAGE < total && link(skip + PAGE, t("Next"))}
    </div>
  </div>`;
}
