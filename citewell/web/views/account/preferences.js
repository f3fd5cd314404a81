// How a user likes their answers.
import { useRef } from "preact/hooks";
import { get, put, remove } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Field } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { ErrorNotice, Loaded } from "../../components/states.js";
import { FORMATS } from "../reports/report-body.js";

const NAMES = {
  language: t("Language of answers"),
  detail: t("Length of answers"),
  report_format: t("Format of reports"),
  chart: t("Kind of chart"),
};
const VALUES = {
  english: "English",
  korean: "한국어",
  brief: t("Brief"),
  detailed: t("Detailed"),
  bar: t("Bar chart"),
  line: t("Line chart"),
  pie: t("Pie chart"),
  ...Object.fromEntries(FORMATS),
};

export function Preferences() {
  /** @type {Load<Omit<Api.Get<"preferences">, "preferences"> & {preferences: Dict[], error?: ShownError | null}>} */
  const load = useLoad(() => get("preferences"), []);
  // Arrow keys change a list several times in a moment, and the last change must be the last to arrive.
  const saving = useRef(Promise.resolve());
  const choose = (name, value) => {
    const others = (now) => now.preferences.filter((each) => each.name !== name);
    load.change((now) => ({ ...now, error: null, preferences: [...others(now), ...(value ? [{ name, value }] : [])] }));
    const save = async () =>
      void (await (value ? put(`preferences/${name}`, { value }) : remove(`preferences/${name}`)));
    const saved = saving.current.then(save).then(
      () => void (saving.current === saved && load.reload()),
      (error) => load.change((now) => ({ ...now, error })),
    );
    saving.current = saved;
  };
  const field = ([name, values], preferences) => {
    const { value, created_at, run_id } = preferences.find((each) => each.name === name) ?? {};
    const when = created_at && moment(created_at);
    return html`<div key=${name}>
      <${Field}
        label=${NAMES[name] ?? name}
        hint=${when && (run_id ? t("You said so in a chat, {when}", { when }) : t("Saved {when}", { when }))}
        options=${[["", t("No preference")], ...values.map((each) => [each, VALUES[each] ?? each])]}
        value=${value}
        set=${(next) => choose(name, next)}
      />
      ${value && html`<button type="button" class="link" aria-label=${t("Forget: {name}", { name: NAMES[name] ?? name })} onClick=${() => choose(name, "")}>${t("Forget")}</button>`}
    </div>`;
  };
  return html`<${Section}
    title=${t("Preferences")}
    lead=${t("Besides your profile, this is all that Citewell remembers of you from one conversation to the next. A chat model follows it.")}
  >
    <${Loaded} load=${load}>
      ${({ choices, preferences, error }) =>
        html`<div class="card pair preferences">${Object.entries(choices).map((each) => field(each, preferences))}</div>
          <${ErrorNotice} error=${error} retry=${load.reload} />`}
    <//>
  <//>`;
}
