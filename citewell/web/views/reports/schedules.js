// The list of schedules, and one schedule with its last runs.
import { currentUser, get, patch, post, remove } from "../../lib/api.js";
import { collectionName } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { forReader } from "../../lib/messages.js";
import { go } from "../../lib/router.js";
import { AddButton, ConfirmButton, DialogButton, FormDialog } from "../../components/dialog.js";
import { Facts, Page, Section } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded, LoadedList, Notice } from "../../components/states.js";
import { FORMATS } from "./report-body.js";
import { ScheduleDialog } from "./schedule-dialog.js";
import { momentIn, whenText } from "./schedule-times.js";
import { ReportsPage } from "./tabs.js";

const LIST = "/reports/schedules";
const BUSY_MS = 1000;
const IDLE_MS = 15_000;
const WHY_STOPPED = {
  owner_disabled: t("It has stopped, because its owner was disabled."),
  owner_erased: t("It has stopped, because its owner was erased."),
  template_removed: t("It has stopped, because its template was removed or is no longer shared with its owner."),
  template_changed: t("It has stopped, because its template now asks for other values."),
  destination_removed: t("It has stopped, because its destination was removed."),
  recipient_disabled: t("It has stopped, because its recipient was disabled."),
};
const STATES = {
  making: ["info", t("Being written")],
  incomplete: ["bad", t("Not sent: a section failed")],
  sending: ["info", t("Sending")],
  waiting: ["warn", t("Waiting for approval")],
  sent: ["good", t("Was sent")],
  unknown: ["warn", t("May have arrived")],
  denied: ["bad", t("Denied")],
  failed: ["bad", t("Was not sent")],
  cancelled: ["", t("Cancelled")],
};

const titleOf = ({ template, destination }) => t("{template} to {destination}", { template, destination });
const isOwn = ({ owner }) => owner.toLowerCase() === currentUser().name.toLowerCase();
const ownerOf = ({ owner, stopped }) => (stopped === "owner_erased" ? "" : owner);
const pollOf = (schedules) =>
  schedules.some(({ last_runs }) => ["making", "sending"].includes(last_runs[0]?.state)) ? BUSY_MS : IDLE_MS;

const Standing = ({
  schedule: {
    stopped,
    last_runs: [last],
  },
}) => {
  const [tone, said] =
    stopped === "paused"
      ? ["", t("Paused")]
      : stopped
        ? ["bad", t("Stopped")]
        : (STATES[last?.state] ?? ["info", t("Scheduled")]);
  return html`<${Badge} tone=${tone}>${said}<//>`;
};

export function Schedules() {
  const load = useLoad(async () => (await get("schedules")).schedules, [], { poll: pollOf });
  const row = (schedule) => {
    const { id, timezone, next_at, stopped, last_runs } = schedule;
    const times = [
      next_at && t("Next: {when}", { when: momentIn(timezone, next_at) }),
      last_runs[0] && t("Last: {when}", { when: momentIn(timezone, last_runs[0].started_at) }),
    ];
    const lines = [[whenText(schedule), !isOwn(schedule) && ownerOf(schedule)], times, [WHY_STOPPED[stopped]]];
    return html`<li key=${id}>
      <div class="grow">
        <a href="${LIST}/${id}">${titleOf(schedule)}</a>
        ${lines.map((line) => line.some(Boolean) && html`<small>${line.filter(Boolean).join(" · ")}</small>`)}
      </div>
      <${Standing} schedule=${schedule} />
    </li>`;
  };
  return html`<${ReportsPage} current=${LIST}>
    <${Section}
      title=${t("Schedules")}
      lead=${t("A schedule makes a template's report at set times, and sends it.")}
      actions=${html`<${AddButton} label=${t("New schedule")} dialog=${ScheduleDialog} done=${load.reload} />`}
    >
      <${LoadedList} load=${load} row=${row} icon="calendar" title=${t("Nothing is scheduled yet")} />
    <//>
  <//>`;
}

export function Schedule({ id }) {
  const load = useLoad(() => get(`schedules/${id}`), [id], { poll: (schedule) => pollOf([schedule]) });
  const schedule = load.data;
  const pause = useAction((paused) => patch(`schedules/${id}`, { paused }).then(load.reload));
  const erase = async () => (await remove(`schedules/${id}`), go(LIST, { replace: true }));
  const actions = schedule && [
    isOwn(schedule) &&
      [null, "paused"].includes(schedule.stopped) &&
      html`<${DialogButton}
        label=${t("Run now")}
        dialog=${FormDialog}
        title=${t("Run now")}
        verb=${t("Send")}
        act=${() => post(`schedules/${id}/run`).then(load.reload)}
        ><p>${t("A report is made now and sent to {destination}.", { destination: schedule.destination })}</p><//
      >`,
    (!schedule.stopped || isOwn(schedule)) &&
      html`<button type="button" aria-busy=${pause.busy} onClick=${() => pause.run(!schedule.stopped)}>
        ${schedule.stopped ? t("Resume") : t("Pause")}
      </button>`,
    html`<${DialogButton}
      label=${isOwn(schedule) ? t("Edit") : t("Take over")}
      dialog=${ScheduleDialog}
      schedule=${schedule}
      takesOver=${!isOwn(schedule)}
      done=${() => (pause.reset(), load.reload())}
    />`,
    html`<${ConfirmButton} icon="trash" label=${t("Remove the schedule")} verb=${t("Remove")} act=${erase}
      >${t("Nothing more is sent. The reports that it made stay.")}<//
    >`,
  ];
  return html`<${Page}
    title=${schedule ? titleOf(schedule) : t("Schedules")}
    back=${[LIST, t("Schedules")]}
    actions=${actions}
    narrow
  >
    <${ErrorNotice} error=${pause.error} />
    <${Loaded} load=${load}
      >${(loaded) => html`<${ScheduleFacts} schedule=${loaded} /><${LastRuns} schedule=${loaded} />`}<//
    >
  <//>`;
}

function ScheduleFacts({ schedule }) {
  const { stopped, next_at, timezone, parameters, collection, format } = schedule;
  const facts = [
    [t("Repeat"), whenText(schedule)],
    [t("Next run"), stopped === "paused" ? t("Paused") : next_at && momentIn(timezone, next_at)],
    ...Object.entries(parameters).map(([name, value]) => [name, String(value)]),
    [t("Format"), Object.fromEntries(FORMATS)[format]],
    [t("Look only in"), collection.map(collectionName).join(", ")],
    [t("Owner"), ownerOf(schedule)],
  ];
  return html`${WHY_STOPPED[stopped] && html`<${Notice} tone="warn" role="status">${WHY_STOPPED[stopped]}<//>`}
    <div class="card"><${Facts} facts=${facts} /></div>`;
}

function LastRuns({ schedule: { last_runs, timezone } }) {
  const row = ({ run_id, report_id, started_at, due_at, missed, state, detail }) => {
    const [tone, said] = STATES[state] ?? STATES.failed;
    const when = momentIn(timezone, started_at);
    const notes = [
      momentIn(timezone, due_at) !== when && t("It was due on {when}.", { when: momentIn(timezone, due_at) }),
      missed > 0 && t("Earlier times that were missed: {count}.", { count: missed }),
      forReader(detail),
    ].filter(Boolean);
    return html`<li key=${run_id}>
      <div class="grow">
        ${report_id || state === "making" ? html`<a href="/reports/${report_id ?? run_id}">${when}</a>` : html`<span>${when}</span>`}
        ${notes.length > 0 && html`<small>${notes.join(" ")}</small>`}
      </div>
      <${Badge} tone=${tone}>${said}<//>
    </li>`;
  };
  return html`<${Section} title=${t("Last runs")}>
    ${
      last_runs.length
        ? html`<ul class="list">
            ${last_runs.map(row)}
          </ul>`
        : html`<p class="quiet">${t("It has not run yet.")}</p>`
    }
  <//>`;
}
