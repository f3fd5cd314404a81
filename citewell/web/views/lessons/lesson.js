import { useEffect } from "preact/hooks";
import { currentUser, get } from "../../lib/api.js";
import { moment, readerNames } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { hasEnded, progressText, useRun } from "../../lib/runs.js";
import { Facts, Page, Section } from "../../components/page.js";
import { RunLink } from "../../components/run-link.js";
import { lessonUrl, sourceLinks } from "../../components/source-link.js";
import { Badge, ErrorNotice, Loaded, Notice, Spinner } from "../../components/states.js";
import { KINDS, Status, weightOf } from "./labels.js";
import { Review } from "./review.js";

export function Lesson({ id }) {
  const load = useLoad(() => get(`lessons/${id}`), [id]);
  const isAdmin = currentUser().role === "admin";
  const body = (lesson) => html`
    <div class="card stack">
      <div class="row"><${Status} lesson=${lesson} /><small>${KINDS[lesson.kind]}</small></div>
      <blockquote class="taught">${lesson.text}</blockquote>
      ${lesson.status === "quarantined" && html`<${Notice} tone="bad"><strong>${t("No model is shown it, and all that used it is marked.")}</strong> ${lesson.reason}<//>`}
      ${
        lesson.status === "rejected" &&
        lesson.reason &&
        html`<${Notice} tone="plain"
          ><strong>${t("Reason")}</strong>
          <p>${lesson.reason}</p><//
        >`
      }
      ${lesson.fading.length > 0 && html`<${Notice} tone="warn"><strong>${t("Why it is fading")}</strong>${lesson.fading.map((cause) => html`<p>${cause}</p>`)}<//>`}
      ${isAdmin && html`<${Review} lesson=${lesson} reload=${load.reload} />`}
    </div>
    ${isAdmin && lesson.replay_id && html`<${Replay} id=${lesson.replay_id} onEnd=${load.reload} />`}
    <${Facts} facts=${factsOf(lesson)} />
  `;
  return html`<${Page} title=${t("Lesson")} back=${["/library/lessons", t("Lessons")]} narrow
    ><${Loaded} load=${load}>${body}<//><//
  >`;
}

const folded = (summary, content) =>
  html`<details>
    <summary>${summary}</summary>
    ${content}
  </details>`;

const factsOf = (lesson) => [
  [
    t("Weight"),
    lesson.status === "live" &&
      html`<div class="meter"><progress value=${lesson.weight} aria-label=${t("Weight")} /></div>
        <small>${weightOf(lesson)}</small>`,
  ],
  [t("Corrects"), lesson.corrects && html`<a href=${lessonUrl(lesson.corrects)}>${t("The earlier lesson")}</a>`],
  [t("Question"), lesson.question],
  [t("Source run"), html`<${RunLink} id=${lesson.run_id} />`],
  [t("Sources"), sourceLinks(lesson.sources)],
  [t("Readers"), readerNames(lesson.readers)],
  [t("Proposed"), `${lesson.proposed_by} · ${moment(lesson.created_at)}`],
  [t("Last confirmed"), lesson.confirmed_at && moment(lesson.confirmed_at)],
  [
    t("Used by"),
    lesson.used_by.length > 0 &&
      folded(
        t("Runs: {count}", { count: lesson.used_by.length }),
        lesson.used_by.map((id) => html`<div><${RunLink} id=${id} /></div>`),
      ),
  ],
  [
    t("Made with"),
    folded(
      t("Versions"),
      Object.entries(lesson.versions).map(([name, value]) => html`<div><code>${name}: ${value}</code></div>`),
    ),
  ],
];

/** What a corrected lesson makes of the questions that used the old one. */
function Replay({ id, onEnd }) {
  const run = useRun(id);
  const ended = hasEnded(run.status);
  useEffect(() => void (ended && onEnd()), [ended]);
  const { replays, left_out: count } = run.result ?? {};
  return html`<${Section}
    title=${t("Replay")}
    lead=${t("The questions that used the old lesson, asked again with this one. Nothing was sent or changed.")}
  >
    ${!ended && html`<${Spinner}>${progressText(run, t("Working"))}<//>`}
    <${ErrorNotice} error=${run.error} />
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
