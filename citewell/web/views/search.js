import { useLayoutEffect, useRef } from "preact/hooks";
import { post } from "../lib/api.js";
import { useDraft, useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { changed, go, useLocation } from "../lib/router.js";
import { Fallbacks } from "../components/fallbacks.js";
import { CollectionFilter, DayFilter } from "../components/filters.js";
import { Icon } from "../components/icon.js";
import { Page } from "../components/page.js";
import { Hits } from "../components/search-hits.js";
import { Empty, Loaded, Notice } from "../components/states.js";
import { WithEvidence } from "./viewer/evidence.js";

const HITS = 10;
const MOST_HITS = 50;

export function Search() {
  const { query } = useLocation();
  const asked = query.get("q") ?? "";
  const [typed, setTyped] = useDraft(`search/${asked}`, asked);
  const request = {
    query: asked,
    collection: query.getAll("collection"),
    as_of: query.get("as_of"),
    top_k: query.has("more") ? MOST_HITS : HITS,
  };
  const load = useLoad(() => (asked ? post("search", request) : null), [request]);
  const search = (changes, replace) => go(changed({ ...changes, cite: null, page: null, view: null }), { replace });
  const submit = (event) => {
    event.preventDefault();
    setTyped(undefined);
    search({ q: typed.trim(), more: null });
  };
  /** @type {Ref<HTMLInputElement>} */
  const box = useRef(null);
  useLayoutEffect(() => void (asked || box.current?.focus()), []);

  const results = (found) => {
    if (!found)
      return html`<${Empty} icon="search" title=${t("Find the passage")}
        >${t("Search by words or by meaning, in everything that you may read.")}<//
      >`;
    return html`
      <${Fallbacks} degraded=${found.degraded} />
      ${
        found.corrected &&
        html`<${Notice} role="status">
          ${t("Showing results for “{words}”.", { words: found.corrected })}${" "}
          <a href=${changed({ q: `"${asked.replaceAll('"', "")}"`, cite: null })}>${t("Search as typed")}</a>
        <//>`
      }
      ${!found.hits.length && html`<${Empty} icon="nothing" title=${t("Nothing was found")}>${t("Try other words, or fewer filters.")}<//>`}
      ${
        found.hits.length > 0 &&
        !found.hits.some((hit) => hit.matches.length) &&
        html`<${Notice} role="status">${t("No passage here has your words. These are the nearest in meaning.")}<//>`
      }
      <${Hits} hits=${found.hits} numbered />
      <div class="row">
        ${found.hits.length === HITS && html`<a class="button" href=${changed({ more: 1 })}>${t("Show more")}</a>`}
        <a class="button bare" href="/traces/${found.trace_id}"><${Icon} name="trace" />${t("Why these results")}</a>
      </div>
    `;
  };
  const hit = load.data?.hits[Number(query.get("cite")) - 1];
  return html`<${WithEvidence} citation=${hit && { kind: "passage", quote: hit.text, source: hit.source }}>
    <${Page} title=${t("Search")} narrow>
      <form class="stack" role="search" onSubmit=${submit}>
        <div class="search-box">
          <input
            ref=${box}
            type="search"
            aria-label=${t("Search")}
            placeholder=${t("Words or a question")}
            value=${typed}
            onInput=${(event) => setTyped(event.currentTarget.value)}
          />
          <button class="primary">${t("Search")}</button>
        </div>
        <div class="row">
          <${CollectionFilter} value=${request.collection} set=${(collection) => search({ collection }, true)} />
          <${DayFilter} value=${request.as_of} set=${(as_of) => search({ as_of }, true)} />
        </div>
      </form>
      <${Loaded} load=${load}>${results}<//>
    <//>
  <//>`;
}
