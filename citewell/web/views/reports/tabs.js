import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Page, Tabs } from "../../components/page.js";

const TABS = [
  ["/reports", t("Reports")],
  ["/reports/templates", t("Templates")],
  ["/reports/schedules", t("Schedules")],
];

/** @param {{current: string, children: Children}} props */
export const ReportsPage = ({ current, children }) =>
  html`<${Page} title=${t("Reports")} lead=${t("A report goes on being written while you do something else.")} narrow>
    <${Tabs} label=${t("Reports")} tabs=${TABS} current=${current} />
    ${children}
  <//>`;
