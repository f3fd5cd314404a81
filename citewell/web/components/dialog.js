import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { Icon, IconButton } from "./icon.js";
import { ErrorNotice } from "./states.js";

/** @typedef {{title: string, onClose: () => unknown, fromTop?: boolean, children?: Children}} DialogProps */
/** @typedef {DialogProps & {act: () => unknown, verb?: string, danger?: boolean}} FormDialogProps */
/**
 * @template P
 * @typedef {{label: Children, icon?: IconName, look?: Maybe<string>, dialog: (props: P) => Children}
 *   & NoInfer<Omit<P, "onClose">>} DialogButtonProps
 */
/** @typedef {{label: string, icon?: IconName, verb?: string, act: () => unknown, children: Children}} ConfirmProps */

/**
 * Open for as long as it is rendered. One that is to be read `fromTop` does not begin at its first field.
 * @param {DialogProps} props
 */
export function Dialog({ title, onClose, fromTop, children }) {
  /** @type {Ref<HTMLDialogElement>} */
  const dialog = useRef(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    if (!element) return;
    element.showModal();
    /** @type {HTMLElement | null} */
    const first = element.querySelector("input, textarea, select, footer button");
    if (!fromTop) first?.focus();
    return () => element.close();
  }, []);
  return html`<dialog ref=${dialog} aria-labelledby=${id} onClose=${onClose}>
    <header>
      <h2 id=${id}>${title}</h2>
      <${IconButton} icon="close" label=${t("Close")} onClick=${onClose} />
    </header>
    ${children}
  </dialog>`;
}

export const STAY_OPEN = Symbol();

/**
 * Closes once `act` has succeeded, unless it gives `STAY_OPEN`. If it fails, all that was typed stays.
 * @param {FormDialogProps} props
 */
export function FormDialog({ title, verb = t("Save"), danger, act, onClose, fromTop, children }) {
  const action = useAction(async () => (await act()) === STAY_OPEN || onClose());
  return html`<${Dialog} title=${title} onClose=${onClose} fromTop=${fromTop}>
    <form class="stack" onSubmit=${action.submit}>
      ${children}
      <${ErrorNotice} error=${action.error} />
      <footer>
        <button type="button" onClick=${onClose}>${t("Cancel")}</button>
        <button class=${danger ? "danger" : "primary"} aria-busy=${action.busy}>${verb}</button>
      </footer>
    </form>
  <//>`;
}

/**
 * A button, and the `dialog` that it opens with the other props. With an icon and no `look`, its label is not shown.
 * @template P
 * @param {DialogButtonProps<P>} props
 */
export function DialogButton({ icon, label, look, dialog, ...props }) {
  const [isOpen, setOpen] = useState(false);
  const open = () => setOpen(true);
  const Shown = /** @type {(props: Dict) => Children} */ (dialog);
  return html`
    ${
      icon && !look
        ? html`<${IconButton} icon=${icon} label=${String(label)} onClick=${open} />`
        : html`<button type="button" class=${look} onClick=${open}>
            ${icon && html`<${Icon} name=${icon} />`}${label}
          </button>`
    }
    ${isOpen && html`<${Shown} ...${props} onClose=${() => setOpen(false)} />`}
  `;
}

/**
 * @template P
 * @param {DialogButtonProps<P>} props
 */
export const AddButton = (props) => html`<${DialogButton} icon="plus" look="primary" ...${props} />`;

/**
 * A button for what cannot be undone. `children` say what will be lost.
 * @param {ConfirmProps} props
 */
export const ConfirmButton = ({ label, verb = label, children, ...rest }) =>
  html`<${DialogButton} label=${label} dialog=${FormDialog} title=${label} verb=${verb} danger ...${rest}
    ><p>${children}</p><//
  >`;
