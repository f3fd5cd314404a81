// A schedule's time: as plain choices, as the cron expression that the server keeps, and in words.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { language } from "../../lib/preferences.js";
import { Field } from "../../components/fields.js";

const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const WEEKDAY = new Intl.DateTimeFormat(locale, { weekday: "long", timeZone: "UTC" });
const WEEKDAYS = "MON TUE WED THU FRI SAT SUN".split(" ");
const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");
/** By cron's fields for the day, the month and the weekday. 1 January 2024 was a Monday. */
const DAYS = new Map([
  ["* * *", t("Every day")],
  ["* * MON-FRI", t("Every weekday")],
  ...WEEKDAYS.map(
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

/** The server puts an expression into English words only. */
function inKorean(cron) {
  const [minute, hours, days, months, weekdays] = cron.split(" ");
  const number = (name, names, first) => (names.includes(name) ? names.indexOf(name) + first : Number(name));
  const weekday = (name) => WEEKDAY.format(Date.UTC(2024, 0, number(name, WEEKDAYS, 1)));
  const ofMonth = (name) => {
    const [, day, last, nth] = /^(\w+?)(?:(L)|#(\d))?$/.exec(name) ?? [];
    return `${last ? "마지막 " : nth ? `${nth}번째 ` : ""}${weekday(day)}`;
  };
  const said = (field, one, unit) => {
    const term = (text) => {
      const [range, step] = text.split("/");
      const span =
        range === "*" ? "" : `${range.split("-").map(one).join("~")}${step && !range.includes("-") ? "부터" : ""}`;
      return `${span} ${step ? `${step}${unit}마다` : ""}`.trim();
    };
    return field.split(",").map(term).join(", ");
  };
  const onDays = said(days, (day) => ({ L: "말일", LW: "마지막 평일" })[day] ?? `${day}일`, "일");
  const on = [onDays, said(weekdays, ofMonth, "일")]
    .filter(Boolean)
    .join(days[0] === "*" || weekdays[0] === "*" ? " 중 " : " 또는 ");
  const inMonths = said(months, (name) => `${number(name, MONTHS, 1)}월`, "개월") || (onDays ? "매월" : "");
  const at = said(hours, (hour) => `${hour}시`, "시간") || "매시";
  return `${inMonths} ${on || "매일"} ${at} ${minute}분`.trim();
}

export function whenText({ cron, when, timezone }) {
  const { days, time } = choiceOf(cron);
  const said =
    days !== OWN ? t("{days} at {time}", { days: DAYS.get(days), time }) : language === "en" ? when : inKorean(cron);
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
