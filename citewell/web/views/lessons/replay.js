// What a corrected lesson makes of the questions that used the old one.
import { useEffect } from "preact/hooks";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { hasEnded, progressText, useRun } from "../../lib/runs.js";
import { Section } from "../../parts/page.js";
import { Badge, Failure, Notice, Working } from "../../parts/states.js";

export function Replay({ id, onEnd }) {
  const run = useRun(id);
  const ended = hasEnded(run.status);
  useEffect(() => void (ended && onEnd()), [ended]);
  const { replays, left_out: count } = run.result ?? {};
  return html`<${Section}
    title=${t("Replay")}
    lead=${t("The questions that used the old lesson, asked again with this one. Nothing was sent or changed.")}
  >
    ${!ended && html`<${Working}>${progressText(run, t("Working"))}<//>`}
    <${Failure} error=${run.error} />
    ${ended && !run.error && !replays && html`<${Notice} tone="plain" icon="stop">${t("The replay was stopped, or erased with one of its sources.")}<//>`}
    ${replays?.length === 0 && html`<${Notice} tone="plain">${t("No answer had used the old lesson.")}<//>`}
    ${replays?.map((each) => html`<${Compared} key=${each.run_id} ...${each} />`)}
    ${count > 0 && html`<small>${t("Older questions that were left out: {count}", { count })}</small>`}
  <//>`;
}

const Compared = ({ question, before, after, failure }) =>
  html`<div class="card stack">
    <div class="row">
      <h3>${question}</h3>
      ${after == null ? html`<${Badge} tone="bad">${t("Failed")}<//>` : before === after ? html`<${Badge}>${t("The same")}<//>` : html`<${Badge} tone="info">${t("Changed")}<//>`}
    </div>
    <div class="pair">
      <div>
        <small>${t("Before")}</small>
        <blockquote>${before}</blockquote>
      </div>
      <div>
        <small>${t("After")}</small>
        <blockquote class="taught">${after ?? failure}</blockquote>
      </div>
    </div>
  </div>`;
