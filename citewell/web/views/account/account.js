import { currentUser } from "../../lib/api.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { Page, Section } from "../../components/page.js";
import { OwnUsage } from "../usage/usage.js";
import { Keys } from "./keys.js";
import { Preferences } from "./preferences.js";
import { OwnProfile } from "./profile.js";

export function Account() {
  const me = currentUser();
  return html`<${Page} title=${t("Your account")} lead=${me.name}>
    <${OwnProfile} />
    <${Preferences} />
    <${Keys} user=${me} />
    ${
      me.role === "admin"
        ? html`<${Section} title=${t("Usage")}
            ><p><a href=${url("/admin/usage", { search: me.name })}>${t("Yours is listed with everyone's.")}</a></p><//
          >`
        : html`<${OwnUsage} />`
    }
  <//>`;
}
