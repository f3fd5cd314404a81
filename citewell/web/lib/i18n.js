// The English wording is the key. A test holds korean/ to every key that the views use.
import { language } from "./preferences.js";

const FIRST = ["common", "chat", "library"];
const LATER = ["account", "admin", "connectors", "documents", "learning", "peers", "reports", "review", "traces"];
/** @type {Dict<string>} */
const translations = {};

/** @param {string[]} subjects */
async function load(subjects) {
  if (language !== "ko") return;
  const loaded = await Promise.all(subjects.map((subject) => import(`./korean/${subject}.js`)));
  Object.assign(translations, ...loaded.map((each) => each.default));
}

await load(FIRST);

/** Those that only lazy views use. A view may translate as its module is run, so these come before it. */
export const loadOtherPhrases = () => load(LATER);

/**
 * @param {string} text
 * @param {Dict} [values] What stands in for each {name} in the text.
 */
export function t(text, values = {}) {
  return (translations[text] ?? text).replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? values[name].toLocaleString(language) : values[name],
  );
}
