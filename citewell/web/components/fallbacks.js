// A result's `degraded` list.
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { forReader, isAdmin } from "../lib/messages.js";
import { language } from "../lib/preferences.js";
import { lessonUrl } from "./source-link.js";
import { Notice } from "./states.js";

// What each code means to the reader. The server's own wording is English, and says what an admin can do about it.
/** @type {[RegExp, string][]} */
const MEANINGS = [
  [/^quick_build/, t("Some documents are still being read, and were searched by keywords alone.")],
  [/^stale_index/, t("Some documents were searched by keywords alone.")],
  [/^embedder_language/, t("This language was searched by keywords alone.")],
  [/^(embedder|reranker|reader)_/, t("The search was less thorough than usual.")],
  [/^(checker|judge)_/, t("The answer was checked less thoroughly than usual.")],
  [/^sentences_removed/, t("Sentences that could not be confirmed were removed.")],
  [/^draft_unsupported/, t("The written answer could not be confirmed against the documents.")],
  [/^reply_cut_off/, t("The answer was cut off before its end.")],
  [/^partial_summary/, t("The summary covers only a part of the document.")],
  [/^handoff_unanswered/, t("The other agent has not answered yet. Its answer will be in the handoff.")],
  [/^task_incomplete/, t("Not every step of the task was done. Its plan says why.")],
  [/^outcome_unknown/, t("Whether an action happened is not known. An admin can find out.")],
  [/^(budget_|no_progress|too_many_mistakes)/, t("The work stopped early. The answer has what was found by then.")],
  [/^figure_|vision_model/, t("A figure could not be looked at.")],
  [/_over_budget$/, t("Today's allowance for the chat model is used up.")],
  [/chat_model/, t("The chat model could not be used as usual.")],
];
const OTHERWISE = t("A part of Citewell could not be used as usual.");

/** @param {Api.Degradation} degradation */
function worded({ code, message }) {
  if (isAdmin() && language === "en") return message;
  const meaning = MEANINGS.find(([pattern]) => pattern.test(code))?.[1];
  // A report's notes have no codes.
  return meaning ?? (((isAdmin() || !code) && forReader(message)) || OTHERWISE);
}

/**
 * A report's notes have no codes, so the lesson is known by its id.
 * @param {Api.Degradation} degradation
 */
const wrongLessonIn = ({ code, message }) =>
  ["lesson_quarantined", ""].includes(code) && /\bles_\w+/.exec(message)?.[0];

/**
 * It belongs before the text that it casts doubt on.
 * @param {{degraded: Api.Degradation[]}} props
 */
export function WrongLessons({ degraded }) {
  const lessons = degraded.flatMap((each) => wrongLessonIn(each) || []);
  return (
    lessons.length > 0 &&
    html`<${Notice} tone="bad">
      <strong>${t("Do not rely on this.")}</strong> ${t("It used a lesson that has since been found wrong.")}
      ${lessons.map((id) => html` <a href=${lessonUrl(id)}>${t("See the lesson")}</a>`)}
    <//>`
  );
}

/** @param {{degraded: Api.Degradation[]}} props */
export function Fallbacks({ degraded }) {
  const limits = [...new Set(degraded.filter((each) => !wrongLessonIn(each)).map(worded))];
  return (
    limits.length > 0 &&
    html`<${Notice} tone="warn">
      <strong>${t("Made with limits")}</strong>
      ${limits.map((limit) => html`<p>${limit}</p>`)}
    <//>`
  );
}
