// Usage over a period: a member's own, or for an admin the tenant's, with each user's.
import { useState } from "preact/hooks";
import { currentUser, get, named } from "../../lib/api.js";
import { size } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { useLocation } from "../../lib/router.js";
import { TypedFilter } from "../../components/fields.js";
import { ScrollArea, Section } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { ByDay, Totals, countCells, countHeads } from "./counts.js";
import { Limits, LimitsDialog, hasOwnLimits } from "./limits.js";
import { PeriodField, usePeriod } from "./period.js";

const USERS = 100;

function useUsage() {
  const { query } = useLocation();
  const request = { days: usePeriod(), search: query.get("search"), limit: USERS };
  return useLoad(() => get("usage", request), [request], { keep: true });
}

export function OwnUsage() {
  const load = useUsage();
  return html`<${Loaded} load=${load}
    >${(usage) => html`<${Overview} ...${usage} lead=${t("An admin can change them.")} />`}<//
  >`;
}

export function TenantUsage() {
  const load = useUsage();
  const [setting, setSetting] = useState(/** @type {{account: Dict, title: string, path: string} | null} */ (null));
  const ofUser = (account) =>
    setSetting({ account, title: t("Limits of {name}", account), path: `users/${named(account.name)}/limits` });
  const ofTenant = (account) => setSetting({ account, title: t("Limits of the organisation"), path: "limits" });
  const { operator } = currentUser();
  const account =
    setting?.path === "limits" ? load.data?.total : load.data?.users.find(({ name }) => name === setting?.account.name);
  const body = (usage) => html`
    <${Overview}
      ...${usage}
      lead=${operator ? t("For the organisation as a whole.") : t("For the organisation as a whole. The server's operator sets them.")}
      actions=${operator && html`<button type="button" class="primary" onClick=${() => ofTenant(usage.total)}>${t("Set limits")}</button>`}
    />
    <${Section} title=${t("Users")} lead=${t("Those who cost most come first.")}>
      <${TypedFilter} name="search" label=${t("Name")} />
      ${usage.users.length ? html`<${Users} users=${usage.users} edit=${ofUser} />` : html`<${Empty} icon="search" title=${t("Nobody matches")} />`}
      ${usage.users.length === USERS && html`<small>${t("These are the first {count}. Search for any other.", { count: USERS })}</small>`}
    <//>
  `;
  return html`<${Loaded} load=${load}>${body}<//>
    ${setting && html`<${LimitsDialog} ...${setting} account=${account ?? setting.account} reload=${load.reload} onClose=${() => setSetting(null)} />`}`;
}

const Overview = ({ total, days, lead, actions }) => html`
  <${Section} title=${t("Limits")} lead=${lead} actions=${actions}
    ><${Limits} account=${total} today=${days.at(-1)}
  /><//>
  <${Section} title=${t("Usage")} actions=${html`<${PeriodField} />`}>
    <${Totals} total=${total} />
    <${ByDay} days=${days} />
  <//>
`;

const Users = ({ users, edit }) =>
  html`<${ScrollArea} label=${t("Users")}>
    <table class="usage">
      <thead>
        <tr>
          <th scope="col">${t("User")}</th>
          <th scope="col">${t("Limits")}</th>
          ${countHeads()}
          <th scope="col" class="number">${t("Storage")}</th>
        </tr>
      </thead>
      <tbody>
        ${users.map(
          (user) =>
            html`<tr key=${user.name}>
              <td><strong>${user.name}</strong></td>
              <td>
                <button type="button" class="link" title=${t("Limits of {name}", user)} onClick=${() => edit(user)}>
                  ${hasOwnLimits(user) ? t("Their own") : t("Standard")}
                </button>
              </td>
              ${countCells(user)}
              <td class="number">${size(user.storage_bytes)}</td>
            </tr>`,
        )}
      </tbody>
    </table>
  <//>`;
