import { currentUser, get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Page } from "../../components/page.js";
import { playbookUrl } from "../../components/source-link.js";
import { Badge, LoadedList } from "../../components/states.js";
import { LibraryTabs } from "../library/tabs.js";
import { AddFolder } from "./upload-dialog.js";

export function Playbooks() {
  const load = useLoad(() => get("playbooks"), []);
  const isAdmin = currentUser().role === "admin";
  const row = ({ name, description, version, manual }) =>
    html`<li key=${name}>
      <div class="grow"><a href=${playbookUrl(name)}>${name}</a><small>${description}</small></div>
      ${manual && html`<${Badge} tone="info">${t("Only when chosen")}<//>`}
      <${Badge}>${t("Version {number}", { number: version })}<//>
    </li>`;
  return html`<${Page}
    title=${t("Playbooks")}
    lead=${t("How your company does a kind of work. A task follows the one that fits, or the one that you choose.")}
    actions=${isAdmin && html`<${AddFolder} reload=${load.reload} />`}
  >
    <${LibraryTabs} current="/library/playbooks" />
    <${LoadedList} load=${load} field="playbooks" row=${row} icon="plan" title=${t("No playbooks yet")}>
      ${isAdmin ? t("Add a folder that has a SKILL.md, or a folder of such folders.") : t("An admin can add them.")}
    <//>
  <//>`;
}
