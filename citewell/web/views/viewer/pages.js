// One page at a time, so that a long document costs no more than a short one.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { FIRST_SCALE, pageImage } from "../../lib/page-images.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { reveal } from "../../lib/scroll.js";
import { IconButton } from "../../components/icon.js";
import { Loaded } from "../../components/states.js";
import { Blocks } from "./blocks.js";

const ZOOMS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4];
const SCALES = [FIRST_SCALE, 2, 3, 4];
const SETTLE_MS = 120;
/** As in viewer.css, where the evidence takes the whole screen. */
const NARROW = "(width < 52rem)";
const CLOSEST_FIT = 3;

/**
 * The zoom at which a page's cited lines fill the pane, less a margin.
 * @param {Api.Source["boxes"]} boxes Their edges are shares of the page.
 * @param {number} page
 */
function zoomToFit(boxes, page) {
  const cited = boxes.filter((box) => box.page === page);
  if (!cited.length) return 1;
  const width = Math.max(...cited.map((box) => box.x1)) - Math.min(...cited.map((box) => box.x0));
  const height = Math.max(...cited.map((box) => box.y1)) - Math.min(...cited.map((box) => box.y0));
  // A link's boxes may not be numbers.
  return Math.min(Math.max(0.92 / width, 1), Math.max(0.75 / height, 1), CLOSEST_FIT) || 1;
}

export function Pages({ source, quote, count }) {
  const { query } = useLocation();
  const within = (page) => Math.min(Math.max(page, 1), count);
  const page = within(parseInt(query.get("page") ?? "") || source.page || 1);
  const asText = query.get("view") === "text";
  const [chosenZoom, setZoom] = useState(/** @type {number | null} */ (null));
  const zoom = chosenZoom ?? (matchMedia(NARROW).matches ? zoomToFit(source.boxes, page) : 1);
  const [turns, setTurns] = useState(0);
  const set = (parameters) => go(changed(parameters), { replace: true });
  const turnTo = (wanted) => set({ page: within(wanted) });
  const zoomBy = (steps) =>
    setZoom((steps > 0 ? ZOOMS.find((each) => each > zoom) : ZOOMS.findLast((each) => each < zoom)) ?? zoom);

  /** @type {Ref<HTMLElement>} */
  const root = useRef(null);
  useEffect(() => {
    const onKey = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
      // The arrows belong to a page that the reader has made wider than the pane.
      const arrows = (chosenZoom ?? 1) > 1 || event.target.matches(".wide") ? {} : { ArrowLeft: -1, ArrowRight: 1 };
      const step = { p: -1, n: 1, ...arrows }[event.key];
      if (step) turnTo(page + step);
      if ("+=-".includes(event.key)) zoomBy(event.key === "-" ? -1 : 1);
    };
    const area = root.current?.closest(".evidence, main");
    area?.addEventListener("keydown", onKey);
    return () => area?.removeEventListener("keydown", onKey);
  });

  /** @type {Ref<HTMLInputElement>} */
  const number = useRef(null);
  useLayoutEffect(() => void (number.current && (number.current.value = String(page))), [page]);
  const typed = ({ currentTarget }) => {
    currentTarget.value = within(parseInt(currentTarget.value) || page);
    turnTo(Number(currentTarget.value));
  };
  return html`
    <div class="tools" ref=${root}>
      <div class="row">
        <${IconButton}
          icon="left"
          label=${t("Previous page")}
          aria-disabled=${page === 1}
          onClick=${() => turnTo(page - 1)}
        />
        <input ref=${number} inputmode="numeric" aria-label=${t("Page")} onChange=${typed} />
        <span class="quiet">/ ${count}</span>
        <${IconButton}
          icon="right"
          label=${t("Next page")}
          aria-disabled=${page === count}
          onClick=${() => turnTo(page + 1)}
        />
      </div>
      ${source.page && page !== source.page && html`<button type="button" class="link" onClick=${() => turnTo(source.page)}>${t("Back to the citation")}</button>`}
      <div class="row">
        ${
          !asText &&
          html`<${IconButton} icon="zoomOut" label=${t("Zoom out")} onClick=${() => zoomBy(-1)} />
            <span class="quiet zoom" role="status">${Math.round(zoom * 100)}%</span>
            <${IconButton} icon="zoomIn" label=${t("Zoom in")} onClick=${() => zoomBy(1)} />
            <${IconButton} icon="rotate" label=${t("Rotate")} onClick=${() => setTurns((turns + 1) % 4)} />`
        }
        <button
          type="button"
          class="pill"
          aria-pressed=${asText}
          title=${t("What the parser read")}
          onClick=${() => set({ view: asText ? null : "text" })}
        >
          ${t("Text")}
        </button>
      </div>
    </div>
    ${
      asText
        ? html`<${Blocks} source=${source} quote=${page === source.page ? quote : ""} page=${page} />`
        : html`<${PageImage} source=${source} quote=${quote} page=${page} count=${count} zoom=${zoom} turns=${turns} />`
    }
    ${quote && !asText && page === source.page && html`<blockquote class="quote">${quote}</blockquote>`}
  `;
}

function PageImage({ source, quote, page, count, zoom, turns }) {
  /** @type {Ref<HTMLElement>} */
  const desk = useRef(null);
  const wanted = useDebounced(page);
  const load = useLoad(async () => ({ page: wanted, ...(await pageImage(source, wanted)) }), [wanted], {
    keep: true,
  });
  const shown = load.data;
  const sideways = turns % 2 === 1;
  const [sharper, setSharper] = useState(/** @type {{page?: number, address?: string}} */ ({}));

  // The quick picture is on show. A sharper one follows if the screen needs it, and then the next page.
  useEffect(() => {
    if (!shown) return;
    let current = true;
    const timer = setTimeout(async () => {
      const needed =
        ((desk.current?.querySelector("img")?.offsetWidth ?? 0) * devicePixelRatio * FIRST_SCALE) / shown.width;
      const scale = SCALES.find((each) => each >= needed) ?? SCALES.at(-1);
      const picture = await pageImage(source, shown.page, scale).catch(() => null);
      if (!current) return;
      setSharper({ page: shown.page, address: picture?.address });
      if (shown.page < count) pageImage(source, shown.page + 1);
    }, SETTLE_MS);
    return () => ((current = false), clearTimeout(timer));
  }, [shown, zoom, turns]);

  useLayoutEffect(() => {
    if (!desk.current) return;
    const marks = [...desk.current.querySelectorAll(".mark")].map((mark) => mark.getBoundingClientRect());
    if (marks.length) reveal(desk.current, marks);
  }, [shown, zoom, turns]);
  useLayoutEffect(() => void (shown?.page !== source.page && desk.current?.scrollTo({ top: 0 })), [shown]);

  const percent = (share) => `${share * 100}%`;
  const sheet = ({ address, ratio, page: number }) => {
    const boxes = source.boxes.filter((box) => box.page === number);
    const alt =
      boxes.length && quote
        ? t("Page {page}, with this highlighted: {quote}", { page: number, quote })
        : t("page {page}", { page: number });
    return html`<div
      class="sheet ${number === page ? "" : "stale"}"
      style=${{ width: `calc(min(100%, 60rem) * ${zoom})`, aspectRatio: String(sideways ? 1 / ratio : ratio) }}
    >
      <div
        style=${{ width: percent(sideways ? ratio : 1), height: percent(sideways ? 1 / ratio : 1), rotate: `${turns * 90}deg` }}
      >
        <img src=${(sharper.page === number && sharper.address) || address} alt=${alt} />
        ${boxes.map(({ x0, y0, x1, y1 }) => html`<span class="mark" style=${{ left: percent(x0), top: percent(y0), width: percent(x1 - x0), height: percent(y1 - y0) }} />`)}
      </div>
    </div>`;
  };
  return html`<div class="desk" ref=${desk} tabindex="0" role="group" aria-label=${t("Page")}>
    <${Loaded} load=${load}>${sheet}<//>
  </div>`;
}

/** Follows a value at once, unless it is changing fast, as under a key that is held down. */
function useDebounced(value) {
  const [settled, setSettled] = useState(value);
  const changedAt = useRef(0);
  useLayoutEffect(() => {
    const timer = setTimeout(
      () => setSettled(value),
      performance.now() - changedAt.current < SETTLE_MS ? SETTLE_MS : 0,
    );
    changedAt.current = performance.now();
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
