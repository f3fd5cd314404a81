// A view with a citation's evidence beside it, or on a narrow screen in its place.
import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go, useLocation } from "../../lib/router.js";
import { citeUrl, titleOf } from "../../components/citations.js";
import { IconButton } from "../../components/icon.js";
import { isDocument } from "../../components/source-link.js";
import { Computed } from "./computed.js";
import { Viewer } from "./viewer.js";

export function WithEvidence({ citation, children }) {
  const cite = useLocation().query.get("cite");
  return html`<div class="split ${citation ? "open" : ""}">
    <div class="primary-pane">${children}</div>
    ${citation && html`<${Evidence} key=${cite} citation=${citation} />`}
  </div>`;
}

function Evidence({ citation }) {
  /** @type {Ref<HTMLElement>} */
  const pane = useRef(null);
  /** @type {Ref<HTMLElement>} */
  const opener = useRef(null);
  useLayoutEffect(() => {
    opener.current =
      document.querySelector("a[aria-current]:focus") ?? document.querySelector(".primary-pane a[aria-current]");
    pane.current?.focus();
  }, []);
  const close = () => {
    go(citeUrl(null));
    requestAnimationFrame(() => opener.current?.focus());
  };
  const closer = html`<${IconButton} icon="close" label=${t("Close the evidence")} onClick=${close} />`;
  const isPlace = !citation.query && !citation.calculation && isDocument(citation.source);
  return html`<aside
    class="evidence"
    ref=${pane}
    tabindex="-1"
    aria-label=${t("Evidence")}
    onKeyDown=${(event) => event.key === "Escape" && close()}
  >
    ${
      isPlace
        ? html`<${Viewer} source=${citation.source} quote=${citation.quote} closer=${closer} />`
        : html`<header class="bar">
              <h2>${titleOf(citation)}</h2>
              ${closer}
            </header>
            <${Computed} citation=${citation} />`
    }
  </aside>`;
}
