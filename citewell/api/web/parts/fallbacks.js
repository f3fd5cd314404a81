// A result's `degraded` list.
import { session } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { language } from "../lib/preferences.js";
import { lessonUrl } from "./source-link.js";
import { Notice } from "./states.js";

// The server's own wording is English. It names settings, which only an admin can change.
const TRANSLATED = [
  [/^quick_build/, t("Some documents are still being read, and were searched by keywords alone.")],
  [/^embedder_language/, t("This language was searched by keywords alone.")],
  [/^sentences_removed/, t("Sentences that the documents do not support were removed.")],
  [/^draft_unsupported/, t("The documents did not support the written answer, so it is quoted.")],
  [/^handoff_unanswered/, t("The other agent has not answered yet. Its answer will be in the handoff.")],
  [/^task_incomplete/, t("Not every step of the task was done. Its plan says why.")],
  [/chat_model/, t("The chat model could not be used as usual.")],
];

function worded({ code, message }) {
  const isPlain = language !== "en" || (session.get().role !== "admin" && message.includes("CITEWELL_"));
  return (isPlain && TRANSLATED.find(([pattern]) => pattern.test(code))?.[1]) || message;
}

/** A report's notes have no codes, so the lesson is known by its id. */
const wrongLessonIn = ({ code, message }) =>
  ["lesson_quarantined", ""].includes(code) && /\bles_\w+/.exec(message)?.[0];

/** It belongs before the text that it casts doubt on. */
export function WrongLessons({ degraded }) {
  const lessons = degraded.map(wrongLessonIn).filter(Boolean);
  return (
    lessons.length > 0 &&
    html`<${Notice} tone="bad">
      <strong>${t("Do not rely on this.")}</strong> ${t("It used a lesson that has since been found wrong.")}
      ${lessons.map((id) => html` <a href=${lessonUrl(id)}>${t("See the lesson")}</a>`)}
    <//>`
  );
}

export function Fallbacks({ degraded }) {
  const limits = degraded.filter((each) => !wrongLessonIn(each));
  return (
    limits.length > 0 &&
    html`<${Notice} tone="warn">
      <strong>${t("Made with limits")}</strong>
      ${limits.map((fallback) => html`<p>${worded(fallback)}</p>`)}
    <//>`
  );
}
