// The templates that can be chosen, and the values that one is filled in with.
import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { language } from "../../lib/preferences.js";
import { Field } from "../../components/fields.js";

const isInOwnLanguage = (name) => /\p{sc=Hangul}/u.test(name) === (language === "ko");

/** The `saved` ones, the `starters` in the reader's language, and `all` that can be named. */
export const useTemplates = () =>
  useLoad(async () => {
    const { templates, starters } = await get("templates");
    const offered = Object.entries(starters).filter(
      ([name]) => isInOwnLanguage(name) && !Object.hasOwn(templates, name),
    );
    return {
      saved: Object.entries(templates),
      starters: offered,
      all: new Map(Object.entries({ ...starters, ...templates })),
    };
  }, []);

/** A number stays one for SQL, unless the template's own default is text or it would lose a digit. */
export const typed = (value, usual) =>
  typeof usual !== "string" && String(Number(value)) === String(value).trim() ? Number(value) : value;

const valueOf = (given, name, usual) => (Object.hasOwn(given, name) ? given[name] : usual) ?? "";

/** For each of a template's `defaults`, what was `given` or else the default. */
export const valuesFor = (defaults, given) =>
  Object.fromEntries(
    Object.entries(defaults).map(([name, usual]) => [name, typed(valueOf(given, name, usual), usual)]),
  );

export const ParameterFields = ({ defaults, value, set }) =>
  Object.entries(defaults).map(
    ([name, usual]) =>
      html`<${Field}
        key=${name}
        label=${name}
        required
        value=${valueOf(value, name, usual)}
        set=${(next) => set({ ...value, [name]: next })}
      />`,
  );
