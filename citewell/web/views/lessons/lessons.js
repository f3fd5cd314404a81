import { get } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { Field } from "../../components/fields.js";
import { Page } from "../../components/page.js";
import { lessonUrl } from "../../components/source-link.js";
import { LoadedList } from "../../components/states.js";
import { LibraryTabs } from "../library/tabs.js";
import { KINDS, STATUSES, Status, weightOf } from "./labels.js";

const CHOICES = [["", t("Any")], ...Object.entries(STATUSES).map(([status, [, name]]) => [status, name])];
const awaitingFirst = (a, b) => Number(b.status === "proposed") - Number(a.status === "proposed");

export function Lessons() {
  const status = useLocation().query.get("status");
  const load = useLoad(async () => (await get("lessons", { status })).lessons.sort(awaitingFirst), [status], {
    poll: (lessons) => lessons.some((each) => each.status === "replaying") && 3000,
  });
  const row = (lesson) =>
    html`<li key=${lesson.id}>
      <div class="grow">
        <a class="clamped" href=${lessonUrl(lesson.id)}>${lesson.text}</a>
        <small
          >${[KINDS[lesson.kind], lesson.proposed_by, moment(lesson.created_at), lesson.status === "live" && weightOf(lesson)].filter(Boolean).join(" · ")}</small
        >
        ${lesson.fading.length > 0 && html`<small>${lesson.fading.join(" ")}</small>`}
      </div>
      <${Status} lesson=${lesson} />
    </li>`;
  const filter = html`<${Field}
    label=${t("Status")}
    options=${CHOICES}
    value=${status}
    set=${(next) => go(changed({ status: next }), { replace: true })}
  />`;
  return html`<${Page}
    title=${t("Lessons")}
    lead=${t("What was learnt from earlier runs. None is used until an admin approves it.")}
  >
    <${LibraryTabs} current="/library/lessons" />
    <div class="row">${filter}</div>
    <${LoadedList} load=${load} row=${row} icon="lesson" title=${status ? t("No lesson matches") : t("No lessons yet")}>
      ${t("Propose one from “More” under an answer.")}
    <//>
  <//>`;
}
