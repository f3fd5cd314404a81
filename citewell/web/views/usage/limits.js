// The limits on a user or a tenant: how near it is to each, and setting them.
import { put } from "../../lib/api.js";
import { dollars, number, size } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { FormDialog } from "../../components/dialog.js";
import { Field, useEdits } from "../../components/fields.js";
import { Badge } from "../../components/states.js";

const LIMITS = [
  { field: "storage_mb", label: t("Storage"), asked: t("Storage, in MB"), shown: (mb) => size(mb * 1e6), step: "any" },
  { field: "daily_tokens", label: t("Tokens today"), asked: t("Tokens a day"), shown: number },
  { field: "daily_dollars", label: t("Cost today"), asked: t("Dollars a day"), shown: dollars, step: "any" },
  { field: "requests_per_minute", label: t("Requests a minute"), shown: number },
  { field: "concurrent_runs", label: t("Questions at once"), shown: number },
];

export function Limits({ account: { limits, storage_bytes }, today }) {
  const usage = { storage_mb: storage_bytes / 1e6, daily_tokens: today.tokens, daily_dollars: today.dollars };
  const tile = ({ field, label, shown }) => {
    const [used, most] = [usage[field], limits[field]];
    const limit = most == null ? t("No limit") : t("At most {most}", { most: shown(most) });
    return html`<li class="card">
      <small>${label}</small>
      <strong>${used == null ? limit : shown(used)}</strong>
      ${used != null && most != null && html`<progress value=${most ? used / most : 1} aria-label=${label} />`}
      ${used != null && html`<small>${limit} ${most != null && used >= most && html`<${Badge} tone="bad">${t("Reached")}<//>`}</small>`}
    </li>`;
  };
  return html`<ul class="tiles">
    ${LIMITS.map(tile)}
  </ul>`;
}

export const hasOwnLimits = (account) => Object.values(account.own_limits).some((most) => most != null);

export function LimitsDialog({ title, path, account: { limits, own_limits }, reload, onClose }) {
  const [form, bind, save] = useEdits(own_limits, reload);
  const given = ({ field }) => [field, (form[field] ?? "") === "" ? null : Number(form[field])];
  // The limits are sent whole, so all of them have to be as they were read.
  const send = (_, expected) =>
    put(path, { ...Object.fromEntries(LIMITS.map(given)), expected: { ...own_limits, ...expected } });
  /** @param {(typeof LIMITS)[number]} limit */
  const input = ({ field, label, asked = label, step }) => {
    // The server's setting is known only while nothing stands in its place.
    const otherwise = own_limits[field] != null ? "" : limits[field] == null ? t("No limit") : number(limits[field]);
    return html`<${Field}
      type="number"
      min="0"
      step=${step}
      label=${asked}
      placeholder=${otherwise}
      ...${bind(field)}
    />`;
  };
  return html`<${FormDialog} title=${title} act=${() => save(send)} onClose=${onClose}>
    <p class="quiet">${t("An empty field follows the server's setting. 0 allows nothing.")}</p>
    <div class="pair">${LIMITS.map(input)}</div>
  <//>`;
}
