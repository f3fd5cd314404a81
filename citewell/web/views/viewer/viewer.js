// One version of a document, opened at a source's place, with what a reader must know about that version.
import { useEffect, useMemo } from "preact/hooks";
import { endpoint, get } from "../../lib/api.js";
import { day, inForce } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { preloadPage } from "../../lib/page-images.js";
import { useLocation } from "../../lib/router.js";
import { Icon } from "../../components/icon.js";
import { followable, versionUrl } from "../../components/source-link.js";
import { Badge, Empty, Loaded, Notice } from "../../components/states.js";
import { Blocks } from "./blocks.js";
import { Pages } from "./pages.js";

/** An older answer cites a version as it was called before its document was merged into another. */
function asItIsNow(cited, document) {
  const isCited = (former) => former.document_id === cited.document_id && former.version === cited.version;
  const moved = document?.versions.find((each) => each.formerly.some(isCited));
  return moved ? { ...cited, document_id: document.id, version: moved.version } : cited;
}

export function Viewer({ source: cited, quote, closer, alone }) {
  // Nothing is shown before this is loaded, so a picture held from earlier never outlasts the permission to read it.
  const load = useLoad(() => (preloadPage(cited), get(`documents/${cited.document_id}`)), [cited.document_id]);
  const source = useMemo(() => asItIsNow(cited, load.data), [cited, load.data]);
  const { document_id: id, version: number } = source;
  const versions = load.data?.id === id ? load.data?.versions : [];
  const version = versions?.find((each) => each.version === number && each.status !== "withdrawn");
  const title = source.title ?? load.data?.title ?? t("Document");
  useEffect(() => void (alone && (document.title = `${title} · Citewell`)), [title]);
  const original = followable(load.data?.source_url);
  const body = ({ versions }) => {
    if (!version) return html`<${Empty} icon="nothing" title=${t("This version does not exist, or was withdrawn")} />`;
    return html`<${Cautions} source=${source} version=${version} versions=${versions} />
      ${version.pages ? html`<${Pages} source=${source} quote=${quote} count=${version.pages} />` : html`<${Blocks} source=${source} quote=${quote} />`}`;
  };
  return html`<div class="viewer">
    <header class="bar">
      <div class="titles">
        <${alone ? "h1" : "h2"}><a href="/documents/${id}">${title}</a><//>
        <p>
          <${Badge} tone=${version?.in_force ? "good" : ""}>${t("Version {number}", { number })}<//>
          ${version && html`<span class="quiet">${inForce(version)}</span>`}
        </p>
      </div>
      ${original && html`<a class="button bare" href=${original} target="_blank" rel="noreferrer" aria-label=${t("Open at the source")} title=${t("Open at the source")}><${Icon} name="external" /></a>`}
      ${
        version &&
        html`<a
          class="button bare"
          href=${endpoint(`documents/${id}/versions/${number}/file`)}
          download
          aria-label=${t("Download")}
          title=${t("Download")}
          ><${Icon} name="download"
        /></a>`
      }
      ${closer}
    </header>
    <${Loaded} load=${load}>${body}<//>
  </div>`;
}

function Cautions({ source, version, versions }) {
  // Dates decide which version is the newer, and the order of upload only breaks a tie.
  const rank = (each) => `${each.effective_from ?? "0"} ${String(each.version).padStart(9, "0")}`;
  const later = versions
    .filter((each) => ["searchable", "ready"].includes(each.status) && rank(each) > rank(version))
    .sort((a, b) => rank(a).localeCompare(rank(b)));
  const newer = later.find((each) => each.in_force) ?? later.at(-1);
  const facts = newer && { number: newer.version, day: newer.effective_from && day(newer.effective_from) };
  return html`
    ${
      newer &&
      html`<${Notice} tone="warn">
        <strong>${t("A newer version exists.")}</strong>${" "}
        ${facts.day && t("Version {number} applies from {day}.", facts)}${" "}
        <a href=${versionUrl({ ...source, version: newer.version, page: null, locator: null })}>${t("Open it")}</a
        >${" · "}
        <a href="/documents/${source.document_id}?old=${version.version}&new=${newer.version}"
          >${t("See what changed")}</a
        >
      <//>`
    }
    ${source.model_written && html`<${Notice}>${t("This is a model's reading of a figure, and not the document's own words.")}<//>`}
    ${source.ocr_confidence != null && html`<${Notice}>${t("This text was recognised in a picture, so check it against the page.")}<//>`}
  `;
}

/** The viewer by itself, for a version that is opened from the library or by a link to a place in it. */
export function VersionPage({ id, number }) {
  const { query } = useLocation();
  // The page is the viewer's to turn, so the marks stay on the one that the link opened.
  const boxes = useMemo(
    () =>
      query.getAll("box").map((edges) => {
        const [x0, y0, x1, y1] = edges.split(",").map(Number);
        return { page: Number(query.get("page")), x0, y0, x1, y1 };
      }),
    [id, number],
  );
  return html`<${Viewer}
    alone
    source=${{ document_id: id, version: Number(number), page: boxes[0]?.page ?? null, boxes, locator: query.get("at") }}
  />`;
}
