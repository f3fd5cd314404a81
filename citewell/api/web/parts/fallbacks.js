// A result's `degraded` list.
import { session } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { language } from "../lib/preferences.js";
import { Notice } from "./states.js";

// The server's own wording is English. It names settings, which only an admin can change.
const TRANSLATED = [
  [/^quick_build/, t("Some documents are still being read, and were searched by keywords alone.")],
  [/^embedder_language/, t("This language was searched by keywords alone.")],
  [/^sentences_removed/, t("Sentences that the documents do not support were removed.")],
  [/^draft_unsupported/, t("The documents did not support the written answer, so it is quoted.")],
  [/chat_model/, t("The chat model could not be used as usual.")],
];

function worded({ code, message }) {
  const isPlain = language !== "en" || (session.get().role !== "admin" && message.includes("CITEWELL_"));
  return (isPlain && TRANSLATED.find(([pattern]) => pattern.test(code))?.[1]) || message;
}

export const Fallbacks = ({ degraded }) =>
  degraded.length > 0 &&
  html`<${Notice} tone="warn">
    <strong>${t("Made with limits")}</strong>
    ${degraded.map((fallback) => html`<p>${worded(fallback)}</p>`)}
  <//>`;
