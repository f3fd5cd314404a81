// The number of days that a page of figures covers. It is kept in the address.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { changed, go, useLocation } from "../../lib/router.js";
import { Field } from "../../components/fields.js";

const PERIODS = [7, 30, 90, 365].map((count) => [String(count), t("The last {count} days", { count })]);

export function usePeriod() {
  const wanted = useLocation().query.get("days");
  return PERIODS.find(([count]) => count === wanted)?.[0] ?? "30";
}

export function PeriodField() {
  const choose = (days) => go(changed({ days }), { replace: true });
  return html`<${Field} label=${t("Period")} options=${PERIODS} value=${usePeriod()} set=${choose} />`;
}
