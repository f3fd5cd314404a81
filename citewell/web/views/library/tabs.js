import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Tabs } from "../../components/page.js";

const TABS = [
  ["/library", t("Documents")],
  ["/library/playbooks", t("Playbooks")],
  ["/library/lessons", t("Lessons")],
];

export const LibraryTabs = ({ current }) => html`<${Tabs} label=${t("Library")} tabs=${TABS} current=${current} />`;
