import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { loadOtherPhrases, t } from "../lib/i18n.js";
import { ErrorNotice, Spinner } from "./states.js";

/**
 * The view `name` of a module that is fetched when it is first shown.
 * @template {Dict} Module
 * @param {() => Promise<Module>} fetchModule
 * @param {keyof Module} name
 * @returns {(props: Dict) => Children}
 */
export function lazy(fetchModule, name) {
  /** @type {((props: Dict) => Children) | undefined} */
  let Shown;
  return (props) => {
    const { error } = useLoad(async () => (Shown ??= (await loadOtherPhrases().then(fetchModule))[name]), []);
    if (Shown) return html`<${Shown} ...${props} />`;
    // A browser does not ask again for a module that it failed to get.
    if (error)
      return html`<${ErrorNotice}
        error=${{ detail: t("Citewell cannot be reached.") }}
        retry=${() => location.reload()}
      />`;
    return html`<div class="loading"><${Spinner} /></div>`;
  };
}
