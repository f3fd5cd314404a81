import { useState } from "preact/hooks";
import { currentUser, signOut } from "../../lib/api.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { language, setLanguage, setTheme, theme } from "../../lib/preferences.js";
import { Field } from "../../components/fields.js";
import { Popover } from "../../components/popover.js";
import { ErrorNotice } from "../../components/states.js";

const LANGUAGES = Object.entries({ en: "English", ko: "한국어" });
const THEMES = Object.entries({ system: t("As the system"), light: t("Light"), dark: t("Dark") });

export const LanguageField = () =>
  html`<${Field} label=${t("Language")} options=${LANGUAGES} value=${language} set=${setLanguage} />`;

export function AccountMenu() {
  const { name, groups } = currentUser();
  const [chosen, choose] = useState(theme());
  const leave = useAction(signOut);
  const summary = html`<span class="avatar" aria-hidden="true">${[...name][0].toUpperCase()}</span
    ><span>${name}</span>`;
  return html`<${Popover} kind="account" summary=${summary}>
    ${groups.length > 0 && html`<small>${t("Groups")}: ${groups.join(", ")}</small>`}
    <a class="button" href="/account">${t("Your account")}</a>
    <${LanguageField} />
    <${Field} label=${t("Theme")} options=${THEMES} value=${chosen} set=${(next) => (setTheme(next), choose(next))} />
    <${ErrorNotice} error=${leave.error} />
    <button type="button" onClick=${leave.run}>${t("Sign out")}</button>
  <//>`;
}
