import { useLayoutEffect, useRef } from "preact/hooks";
import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { Field } from "../../components/fields.js";
import { Section } from "../../components/page.js";
import { Badge, Empty, Loaded } from "../../components/states.js";
import { inOrder } from "./timeline.js";

const MOST_SHOWN = 200;
const CHANGES = { added: t("Added"), removed: t("Removed"), changed: t("Changed"), reordered: t("Reordered") };

export function Diff({ document }) {
  const { query } = useLocation();
  const numbers = inOrder(document.versions)
    .filter((each) => ["searchable", "ready"].includes(each.status))
    .map((each) => String(each.version));
  const chosen = (name, usual) => (numbers.includes(query.get(name)) ? query.get(name) : usual);
  const pair = { old: chosen("old", numbers.at(-2)), new: chosen("new", numbers.at(-1)) };
  const load = useLoad(() => (numbers.length > 1 ? get(`documents/${document.id}/diff`, pair) : null), [pair]);
  /** @type {Ref<HTMLElement>} */
  const top = useRef(null);
  const linkedTo = useRef(query.has("old"));
  useLayoutEffect(() => {
    if (load.data && linkedTo.current) top.current?.scrollIntoView();
    if (load.data) linkedTo.current = false;
  }, [load.data]);
  if (numbers.length < 2) return null;

  const options = numbers.map((number) => [number, t("Version {number}", { number })]);
  const choice = (name, label) =>
    html`<${Field}
      label=${label}
      options=${options}
      value=${pair[name]}
      set=${(value) => go(changed({ ...pair, [name]: value }), { replace: true })}
    />`;
  const sections = (diff) =>
    diff.sections.length
      ? diff.sections.map((each) => html`<${Change} ...${each} />`)
      : html`<${Empty} icon="check" title=${t("Their text is the same")} />`;
  return html`<div ref=${top}>
    <${Section} title=${t("What changed")} actions=${[choice("old", t("From")), choice("new", t("To"))]}>
      <${Loaded} load=${load}>${sections}<//>
    <//>
  </div>`;
}

function Change({ section, change, removed, added }) {
  const side = (tag, lines, others) => {
    const kept = new Set(others.flatMap(({ text }) => text.split(/\s+/)));
    const word = (each) => (others.length && each.trim() && !kept.has(each) ? html`<b>${each}</b>` : each);
    const count = lines.length - MOST_SHOWN;
    return html`${lines.slice(0, MOST_SHOWN).map(({ text }) => html`<${tag}>${text.split(/(\s+)/).map(word)}<//>`)}
    ${count > 0 && html`<small>${t("and {count} more lines", { count })}</small>`}`;
  };
  return html`<div class="card change">
    <div class="row">
      <h3>${section.at(-1) ?? t("The opening")}</h3>
      <${Badge}>${CHANGES[change]}<//>
    </div>
    ${side("del", removed, added)} ${side("ins", added, removed)}
  </div>`;
}
