// A schedule's time: as plain choices, as the cron expression that the server keeps, and in words.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { language } from "../../lib/preferences.js";
import { Field } from "../../components/fields.js";

const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const WEEKDAY = new Intl.DateTimeFormat(locale, { weekday: "long", timeZone: "UTC" });
/** By cron's fields for the day, the month and the weekday. 1 January 2024 was a Monday. */
const DAYS = new Map([
  ["* * *", t("Every day")],
  ["* * MON-FRI", t("Every weekday")],
  ...["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"].map(
    (day, at) =>
      /** @type {const} */ ([`* * ${day}`, t("Every {day}", { day: WEEKDAY.format(Date.UTC(2024, 0, at + 1)) })]),
  ),
  ["1 * *", t("On the first of each month")],
  ["L * *", t("On the last day of each month")],
  ["1 1,4,7,10 *", t("On the first of each quarter")],
]);
const OWN = "cron";

export const ownZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** `days` is one of the plain choices, or says that only `cron` can express it. */
export function choiceOf(cron) {
  const [, minute, hour, days] = /^(\d+) (\d+) (.*)/.exec(cron) ?? [];
  if (!DAYS.has(days)) return { days: OWN, time: "08:00", cron };
  return { days, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`, cron };
}

export function cronOf({ days, time, cron }) {
  const [hour, minute] = time.split(":").map(Number);
  return days === OWN ? cron : `${minute} ${hour} ${days}`;
}

export function whenText({ cron, when, timezone }) {
  const { days, time } = choiceOf(cron);
  const said = days !== OWN ? t("{days} at {time}", { days: DAYS.get(days), time }) : language === "en" ? when : cron;
  return timezone === ownZone() ? said : `${said} (${timezone})`;
}

/** On the schedule's own clock, so that it agrees with `whenText`. */
export const momentIn = (timeZone, iso) =>
  new Date(iso).toLocaleString(locale, {
    timeZone,
    ...{ weekday: "short", year: "numeric", month: "short", day: "numeric" },
    ...{ hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
  });

export function TimeFields({ value, set, zone }) {
  const bind = (name) => ({
    value: value[name],
    set: (next) => set({ ...value, cron: value.time ? cronOf(value) : value.cron, [name]: next }),
  });
  const zones = [...new Set([...Intl.supportedValuesOf("timeZone"), "UTC", zone.value])].sort();
  return html`<div class="pair">
      <${Field} label=${t("Repeat")} options=${[...DAYS, [OWN, t("By a cron expression")]]} ...${bind("days")} />
      ${
        value.days === OWN
          ? html`<${Field}
              label=${t("Cron expression")}
              hint=${t("Minute, hour, day, month and weekday")}
              required
              ...${bind("cron")}
            />`
          : html`<${Field} label=${t("Time of day")} type="time" required ...${bind("time")} />`
      }
    </div>
    <${Field}
      label=${t("Time zone")}
      options=${zones.map((name) => [name, name.replaceAll("_", " ")])}
      value=${zone.value}
      set=${zone.set}
    />`;
}
