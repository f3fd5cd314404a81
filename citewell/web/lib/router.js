// The address is the state of which view is shown.
import { store, useStore } from "./store.js";

const here = () => ({ path: location.pathname, query: new URLSearchParams(location.search) });
const place = store(here());

export const useLocation = () => useStore(place);

/** @param {string} url */
export function go(url, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  place.set(here());
}

/**
 * A path with parameters. An array repeats one, and an empty value leaves it out.
 * @param {string} path
 * @param {Dict} [parameters]
 * @param {string | URLSearchParams} [base]
 */
export function url(path, parameters = {}, base = "") {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(parameters)) {
    query.delete(name);
    for (const each of [value].flat()) if (each != null && each !== "") query.append(name, each);
  }
  return query.size ? `${path}?${query}` : path;
}

/**
 * The present address with some parameters changed.
 * @param {Dict} parameters
 */
export const changed = (parameters) => url(location.pathname, parameters, location.search);

addEventListener("popstate", () => place.set(here()));
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href^='/']:not([href^='/v1/'])");
  if (
    !(link instanceof HTMLAnchorElement) ||
    event.defaultPrevented ||
    event.button ||
    event.metaKey ||
    event.ctrlKey ||
    event.shiftKey
  )
    return;
  event.preventDefault();
  go(link.href, { replace: link.href === location.href });
});
