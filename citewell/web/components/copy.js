import { useState } from "preact/hooks";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { IconButton } from "./icon.js";

/**
 * `markup` gives the same as HTML, for programs that keep tables and bold when it is pasted.
 * @param {{text: string, markup?: () => string, label?: string}} props
 */
export function Copy({ text, markup, label = t("Copy") }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    const forms = { "text/plain": text, ...(markup && { "text/html": markup() }) };
    // Over plain HTTP, a page has only the older way.
    if (navigator.clipboard) await navigator.clipboard.write([new ClipboardItem(forms)]);
    else {
      /** @param {ClipboardEvent} event */
      const fill = (event) => {
        event.preventDefault();
        for (const form of Object.entries(forms)) event.clipboardData?.setData(...form);
      };
      document.addEventListener("copy", fill, { once: true });
      document.execCommand("copy");
    }
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return html`<${IconButton}
    icon=${copied ? "check" : "copy"}
    label=${copied ? t("Copied") : label}
    onClick=${copy}
  />`;
}

/**
 * A credential that the server will not show again.
 * @param {{label: string, value: string}} props
 */
export const Secret = ({ label, value }) =>
  html`<div class="field">
    <span class="label">${label}</span>
    <div class="secret"><code>${value}</code><${Copy} text=${value} label=${t("Copy {name}", { name: label })} /></div>
  </div>`;
