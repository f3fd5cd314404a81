// The English wording is the key. A test holds korean.js to every key that the views use.
import { language } from "./preferences.js";

const translations = language === "ko" ? (await import("./korean.js")).default : {};

export function t(text, values = {}) {
  return (translations[text] ?? text).replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? values[name].toLocaleString(language) : values[name],
  );
}
