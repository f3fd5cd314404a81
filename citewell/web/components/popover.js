import { useEffect, useRef } from "preact/hooks";
import { html } from "../lib/html.js";

/** A panel under a button. Escape, or turning to anything else, closes it. */
export function Popover({ summary, kind = "", children }) {
  const details = useRef();
  useEffect(() => {
    const leave = ({ target }) => details.current.contains(target) || (details.current.open = false);
    const stop = new AbortController();
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, leave, { signal: stop.signal });
    return () => stop.abort();
  }, []);
  const escape = (event) => {
    if (event.key !== "Escape" || !details.current.open) return;
    event.stopPropagation();
    details.current.open = false;
    details.current.firstElementChild.focus();
  };
  return html`<details ref=${details} class="popover ${kind}" onKeyDown=${escape}>
    <summary>${summary}</summary>
    <div class="panel">${children}</div>
  </details>`;
}
