// The language and theme, which belong to the browser and not to the account.
const preferred = navigator.languages.map((tag) => tag.slice(0, 2)).find((code) => ["en", "ko"].includes(code));

export const language = localStorage.getItem("language") ?? preferred ?? "en";

/** @param {string} code */
export function setLanguage(code) {
  localStorage.setItem("language", code);
  location.reload();
}

export const theme = () => localStorage.getItem("theme") ?? "system";

/** @param {string} name */
export function setTheme(name) {
  localStorage.setItem("theme", name);
  document.documentElement.dataset.theme = name;
}

document.documentElement.lang = language;
document.documentElement.dataset.theme = theme();
