// Dates, sizes and places, in the reader's language.
import { t } from "./i18n.js";
import { language } from "./preferences.js";

const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const DAY = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} iso */
export const day = (iso) => DAY.format(new Date(iso));
/** @param {string} iso */
export const moment = (iso) => MOMENT.format(new Date(iso));

/** @param {number} value */
export const number = (value) => value.toLocaleString(locale);
/** @param {number} value */
export const dollars = (value) =>
  `$${value.toLocaleString(locale, { minimumFractionDigits: 2, maximumFractionDigits: value < 1 ? 4 : 2 })}`;

/** @param {number} bytes */
export function size(bytes) {
  const [amount, unit] = bytes < 1e6 ? [bytes && Math.max(bytes / 1e3, 0.1), "kB"] : [bytes / 1e6, "MB"];
  return `${amount.toLocaleString(locale, { maximumFractionDigits: 1 })} ${unit}`;
}

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** @type {Dict<string>} */
const UNITS = { line: t("line"), paragraph: t("paragraph"), row: t("row"), slide: t("slide"), table: t("table") };

/** @param {{page?: number | null, locator?: string | null}} source */
export function placeOf({ page, locator }) {
  if (page) return t("page {page}", { page });
  if (language === "en" || !locator) return locator ?? "";
  return locator.replace(/\b(line|paragraph|row|slide|table)s? (?=\d)/g, (_, unit) => `${UNITS[unit]} `);
}

/**
 * The API's end dates are exclusive. People read the last day.
 * @param {string} iso
 * @param {number} days
 */
export const shifted = (iso, days) => new Date(Date.parse(iso) + days * 864e5).toISOString().slice(0, 10);

/** @param {Api.Version} version */
export function inForce({ effective_from: from, in_force_until: until, status }) {
  if (!["searchable", "ready"].includes(status)) return t("Not in force");
  if (until && until <= (from ?? "0001-01-01")) return t("Never in force");
  const days = { from: from && day(from), to: until && day(shifted(until, -1)) };
  if (from && until) return t("In force {from} to {to}", days);
  if (from) return t("In force from {from}", days);
  return until ? t("In force until {to}", days) : t("In force, with no dates set");
}

/** @param {string} reader */
export function readerName(reader) {
  if (reader === "everyone") return t("Everyone");
  if (reader.startsWith("source:")) return t("Set at the source ({name})", { name: reader.slice(7).split("/")[0] });
  return reader.startsWith("group:") ? t("{name} (group)", { name: reader.slice(6) }) : reader.slice(5);
}

/** @param {string[]} readers */
export const readerNames = (readers) => [...new Set(readers.map(readerName))].join(", ") || t("Only admins");

/** @param {{readers: string[]}} document */
export const readersOf = ({ readers }) => (readers.length ? readerNames(readers) : t("Its owner and admins"));

/** @param {string} name */
export const collectionName = (name) =>
  name.startsWith("personal:") ? t("Personal ({name})", { name: name.slice(9) }) : name;
