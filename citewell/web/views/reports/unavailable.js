// What is left of a report that lost a source, and making a report again.
import { remove } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useAction } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { go } from "../../lib/router.js";
import { start } from "../../lib/runs.js";
import { ConfirmButton } from "../../components/dialog.js";
import { ErrorNotice, Notice } from "../../components/states.js";

/** For a `destination`, it is made only from what may be read there. */
export function Remake({ id, destination, children = t("Make it again") }) {
  const action = useAction(async () => go(`/reports/${(await start(`reports/${id}/remake`, { destination })).id}`));
  return html`<button type="button" class="primary" aria-busy=${action.busy} onClick=${action.run}>${children}</button>
    <${ErrorNotice} error=${action.error} />`;
}

export function Unavailable({ id, lost_at }) {
  const erase = async () => (await remove(`reports/${id}`), go("/reports", { replace: true }));
  const said = lost_at
    ? t("This report was erased on {when}, because a source that it was made from was deleted.", {
        when: moment(lost_at),
      })
    : t("This report is withheld, because you can no longer read a source that it was made from.");
  return html`<${Notice} tone="warn">${said} ${t("It can be made again, from the sources that you can read now.")}<//>
    <div class="row">
      <${Remake} id=${id} />
      <${ConfirmButton} label=${t("Delete the report")} verb=${t("Delete")} act=${erase}
        >${t("The report is deleted for good.")}<//
      >
    </div>`;
}
