import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "../lib/html.js";

/**
 * A panel under a button. Escape, or turning to anything else, closes it.
 * @param {{summary: Children, kind?: string, children: Children}} props
 */
export function Popover({ summary, kind = "", children }) {
  /** @type {Ref<HTMLDetailsElement>} */
  const details = useRef(null);
  // Preact ends a plain effect only after the next paint, and by then the focus has moved on from a removed element.
  useLayoutEffect(() => {
    const element = details.current;
    if (!element) return;
    /** @param {Event} event */
    const leave = (event) => event.composedPath().includes(element) || (element.open = false);
    const stop = new AbortController();
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, leave, { signal: stop.signal });
    return () => stop.abort();
  }, []);
  /** @param {On<HTMLDetailsElement, KeyboardEvent>} event */
  const escape = (event) => {
    const element = event.currentTarget;
    if (event.key !== "Escape" || !element.open) return;
    event.stopPropagation();
    element.open = false;
    element.querySelector("summary")?.focus();
  };
  return html`<details ref=${details} class="popover ${kind}" onKeyDown=${escape}>
    <summary>${summary}</summary>
    <div class="panel">${children}</div>
  </details>`;
}
