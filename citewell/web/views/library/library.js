import { useEffect, useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { useDrop } from "../../lib/files.js";
import { collectionName, moment, readersOf } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { useStore } from "../../lib/store.js";
import { uploads } from "../../lib/uploads.js";
import { Field, FileButton, TypedFilter } from "../../components/fields.js";
import { useCollections } from "../../components/filters.js";
import { Icon } from "../../components/icon.js";
import { Page } from "../../components/page.js";
import { Badge, Empty, Loaded } from "../../components/states.js";
import { LibraryTabs } from "./tabs.js";
import { UploadDialog } from "./upload-dialog.js";
import { UploadList } from "./upload-list.js";
import { IngestProgress, Status, isBuilding } from "./version-status.js";

const PAGE = 50;
const STATUSES = [
  ["", t("Any")],
  ["ready", t("Ready")],
  ["processing,searchable", t("Reading")],
  ["failed,cancelled", t("Failed")],
];
const ORDERS = [
  ["newest", t("Newest first")],
  ["key", t("By name")],
];

export function Library() {
  const { query } = useLocation();
  const filters = {
    search: query.get("search"),
    collection: query.get("collection"),
    status: query.get("status")?.split(","),
  };
  const request = {
    ...filters,
    sort: query.get("sort") ?? "newest",
    cursor: Number(query.get("skip")) || 0,
    limit: PAGE,
  };
  const items = useStore(uploads).filter((each) => each.place === "library");
  const arriving = items.some(({ state }) => ["waiting", "sending", "building"].includes(state));
  const load = useLoad(() => get("documents", request), [request, arriving], {
    keep: true,
    poll: ({ documents }) => (arriving || documents.some((each) => isBuilding(each.versions.at(-1)))) && 1500,
  });
  const collections = useCollections();
  useEffect(() => void (items.length && collections.reload()), [arriving]);
  const [files, setFiles] = useState(/** @type {PickedFile[]} */ ([]));
  const [over, dropHandlers] = useDrop(setFiles);

  const bind = (name) => ({
    value: query.get(name) ?? "",
    set: (value) => go(changed({ [name]: value, skip: null }), { replace: true }),
  });

  const isFiltered = Object.values(filters).some(Boolean) || request.cursor > 0;
  const names = (collections.data ?? []).map(({ name }) => [name, collectionName(name)]);
  const actions = html`<${FileButton} folder take=${setFiles}><${Icon} name="folder" />${t("Add a folder")}<//>
    <${FileButton} class="primary" take=${setFiles}><${Icon} name="upload" />${t("Add files")}<//>`;
  const list = ({ documents, total }) => {
    if (documents.length)
      return html`<${Documents} documents=${documents} /><${Pager} skip=${request.cursor} total=${total} />`;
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
    <${UploadList} items=${items} />
    <div class="filters">
      <${TypedFilter} name="search" resets="skip" label=${t("Name or title")} />
      <${Field} label=${t("Collection")} options=${[["", t("All collections")], ...names]} ...${bind("collection")} />
      <${Field} label=${t("Status")} options=${STATUSES} ...${bind("status")} />
      <${Field} label=${t("Order")} options=${ORDERS} ...${bind("sort")} value=${request.sort} />
    </div>
    <${Loaded} load=${load}>${list}<//>
    ${files.length > 0 && html`<${UploadDialog} key=${files} files=${files} collections=${collections.data ?? []} onClose=${() => setFiles([])} />`}
  <//>`;
}

const Documents = ({ documents }) =>
  html`<table class="documents">
    <thead>
      <tr>
        <th scope="col">${t("Document")}</th>
        <th scope="col" class="optional">${t("Collection")}</th>
        <th scope="col" class="optional">${t("Readers")}</th>
        <th scope="col" class="optional">${t("Updated")}</th>
        <th scope="col">${t("Status")}</th>
      </tr>
    </thead>
    <tbody>
      ${documents.map((document) => {
        const newest = document.versions.findLast((each) => each.status !== "withdrawn") ?? document.versions.at(-1);
        const isIdle = newest.status === "ready" && !document.versions.some((each) => each.in_force);
        const count = document.versions.length;
        return html`<tr key=${document.id}>
          <td>
            <a href="/documents/${document.id}"
              >${document.title === document.key ? newest.filename : document.title}</a
            >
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
      })}
    </tbody>
  </table>`;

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
