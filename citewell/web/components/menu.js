// A button that opens a list of actions. It follows the menu button pattern of WAI-ARIA.
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { Icon } from "./icon.js";

/** @typedef {{icon: IconName, label: string, href?: string, select?: () => unknown}} MenuItem */

/** @param {{label: string, items: Maybe<MenuItem>[]}} props */
export function Menu({ label, items }) {
  const id = useId();
  /** @type {Ref<HTMLButtonElement>} */
  const button = useRef(null);
  /** @type {Ref<HTMLElement>} */
  const list = useRef(null);
  // `at` is the item that has the focus, or null while the menu is closed.
  const [at, setAt] = useState(/** @type {number | null} */ (null));
  const shown = items.flatMap((item) => item || []);

  useLayoutEffect(() => {
    if (list.current && isCutOff(list.current)) list.current.classList.add("upwards");
  }, [at === null]);
  useLayoutEffect(() => {
    if (at !== null) /** @type {HTMLElement | undefined} */ (list.current?.children[at])?.focus();
  }, [at]);

  // A dialog gives the focus back to what had it, and an item is gone by then.
  const close = () => (button.current?.focus(), setAt(null));

  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const last = shown.length - 1;
    /** @type {Dict<(() => unknown) | undefined>} */
    const keys =
      at === null
        ? { ArrowDown: () => setAt(0), ArrowUp: () => setAt(last) }
        : {
            ArrowDown: () => setAt(at === last ? 0 : at + 1),
            ArrowUp: () => setAt(at === 0 ? last : at - 1),
            Home: () => setAt(0),
            End: () => setAt(last),
            Escape: close,
            " ": () => /** @type {HTMLElement} */ (event.target).click(),
          };
    if (event.key === "Tab" && at !== null) close();
    const act = keys[event.key];
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  };
  /** @param {On<HTMLElement, FocusEvent>} event */
  const onFocusOut = (event) => event.currentTarget.contains(/** @type {Node} */ (event.relatedTarget)) || setAt(null);
  /** @param {MouseEvent} event Safari gives a pressed button no focus, which would close the menu before the click. */
  const keepFocus = (event) => event.preventDefault();

  /** @param {MenuItem} item */
  const entry = ({ icon, label: name, href, select }) =>
    html`<${href ? "a" : "button"}
      type=${href ? undefined : "button"}
      class="button bare"
      role="menuitem"
      tabindex="-1"
      href=${href}
      onClick=${() => (close(), select?.())}
      ><${Icon} name=${icon} />${name}<//
    >`;
  return html`<div
    class="menu"
    aria-live="off"
    onKeyDown=${onKeyDown}
    onFocusOut=${onFocusOut}
    onMouseDown=${keepFocus}
  >
    <button
      type="button"
      class="bare"
      id=${id}
      ref=${button}
      aria-haspopup="menu"
      aria-expanded=${at !== null}
      onClick=${() => (at === null ? setAt(0) : close())}
    >
      <${Icon} name="more" />${label}
    </button>
    ${at !== null && html`<div class="panel" role="menu" aria-labelledby=${id} ref=${list}>${shown.map(entry)}</div>`}
  </div>`;
}

/**
 * Whether an element reaches below the pane that scrolls it.
 * @param {Element} element
 */
function isCutOff(element) {
  let pane = element.parentElement;
  while (pane && getComputedStyle(pane).overflowY === "visible") pane = pane.parentElement;
  return element.getBoundingClientRect().bottom > (pane?.getBoundingClientRect().bottom ?? innerHeight);
}
