import { currentUser } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Page, Tabs } from "../../components/page.js";
import { Empty } from "../../components/states.js";
import { Connections } from "../connections/connections.js";
import { Connectors } from "../connectors/connectors.js";
import { TenantUsage } from "../usage/usage.js";
import { Audit } from "./audit.js";
import { Cases } from "./cases.js";
import { Collections } from "./collections.js";
import { Conflicts } from "./conflicts.js";
import { Databases } from "./databases.js";
import { Destinations } from "./destinations.js";
import { Failures } from "./failures.js";
import { Feedback } from "./feedback.js";
import { Glossary } from "./glossary.js";
import { Instructions } from "./instructions.js";
import { Model } from "./model.js";
import { Overview } from "./overview.js";
import { People } from "./people.js";
import { Unanswered } from "./unanswered.js";

/** @type {[string, string, () => Children][]} */
const SECTIONS = [
  ["overview", t("Overview"), Overview],
  ["people", t("People"), People],
  ["usage", t("Usage"), TenantUsage],
  ["audit", t("Audit"), Audit],
  ["collections", t("Collections"), Collections],
  ["connectors", t("Connectors"), Connectors],
  ["databases", t("Databases"), Databases],
  ["glossary", t("Glossary"), Glossary],
  ["instructions", t("Instructions"), Instructions],
  ["model", t("Model"), Model],
  ["destinations", t("Destinations"), Destinations],
  ["connections", t("Connections"), Connections],
  ["failures", t("Failures"), Failures],
  ["unanswered", t("Unanswered"), Unanswered],
  ["feedback", t("Feedback"), Feedback],
  ["cases", t("Cases"), Cases],
  ["conflicts", t("Conflicts"), Conflicts],
];

export function Admin({ section = "overview" }) {
  const Shown = SECTIONS.find(([name]) => name === section)?.[2];
  if (currentUser().role !== "admin") {
    return html`<${Page} title=${t("Admin")}
      ><${Empty} icon="approvals" title=${t("These pages are for admins")}
    /><//>`;
  }
  return html`<${Page} title=${t("Admin")}>
    <${Tabs}
      label=${t("Admin")}
      tabs=${SECTIONS.map(([name, label]) => [`/admin/${name}`, label])}
      current="/admin/${section}"
    />
    ${Shown ? html`<${Shown} />` : html`<${Empty} icon="question" title=${t("There is no such page")} />`}
  <//>`;
}
