// What the model has searched and read so far.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Icon } from "../../components/icon.js";

const SHOWN = 6;
/** @type {Map<string, [IconName, string]>} */
const TOOLS = new Map(
  Object.entries({
    search: ["search", t("Searching")],
    read: ["file", t("Reading")],
    list_documents: ["library", t("Listing documents")],
    versions: ["calendar", t("Comparing versions")],
    calculate: ["plus", t("Calculating")],
    sql: ["table", t("Looking in the tables")],
    find_tables: ["table", t("Finding tables")],
    chart: ["reports", t("Drawing a chart")],
    conflict: ["conflict", t("Weighing sources that disagree")],
  }),
);

export function Activity({ activity }) {
  const line = ({ tool, subject }) => {
    const [icon, doing] = TOOLS.get(tool) ?? ["tools", t("Using {name}", { name: tool.replace(/_+/g, " ") })];
    // A query names tables and fields. Its citation shows it to those who ask.
    return html`<li><${Icon} name=${icon} />${doing}${subject && tool !== "sql" && html`<q>${subject}</q>`}</li>`;
  };
  return (
    activity.length > 0 &&
    html`<ul class="activity" aria-label=${t("What Citewell is doing")}>
      ${activity.slice(-SHOWN).map(line)}
    </ul>`
  );
}
