import { currentUser, named, remove } from "../../lib/api.js";
import { readerNames } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { isAdmin } from "../../lib/messages.js";
import { url } from "../../lib/router.js";
import { ConfirmButton } from "../../components/dialog.js";
import { Icon } from "../../components/icon.js";
import { Section } from "../../components/page.js";
import { LoadedList } from "../../components/states.js";
import { useTemplates } from "./parameters.js";
import { ReportsPage } from "./tabs.js";

/** A member may change only a template that is for them alone. */
export const mayEdit = ({ readers }) =>
  isAdmin() || readers.join().toLowerCase() === `user:${currentUser().name}`.toLowerCase();

export function Templates() {
  const load = useTemplates();
  const row =
    (isSaved) =>
    ([name, template]) => {
      const isEditable = isSaved && mayEdit(template);
      const editor = isEditable ? `/reports/templates/${named(name)}` : url("/reports/new-template", { from: name });
      return html`<li key=${name}>
        <div class="grow">
          <a href=${editor}>${name}</a>
          <small>${[template.title, isSaved && readerNames(template.readers)].filter(Boolean).join(" · ")}</small>
        </div>
        <a class="button" href=${url("/reports", { template: name })} aria-label=${t("Use {name}", { name })}
          >${t("Use")}</a
        >
        ${
          isEditable &&
          html`<${ConfirmButton}
            icon="trash"
            label=${t("Remove {name}", { name })}
            verb=${t("Remove")}
            act=${() => remove(`templates/${named(name)}`).then(load.reload)}
            >${t("Its schedules stop. The reports that were made from it stay.")}<//
          >`
        }
      </li>`;
    };
  return html`<${ReportsPage} current="/reports/templates">
    <${Section}
      title=${t("Saved templates")}
      lead=${t("A template is the outline of a report that you make again and again.")}
      actions=${html`<a class="button primary" href="/reports/new-template"><${Icon} name="plus" />${t("New template")}</a>`}
    >
      <${LoadedList}
        load=${load}
        field="saved"
        row=${row(true)}
        icon="reports"
        title=${t("No template is saved yet")}
      />
    <//>
    ${
      load.data?.starters.length !== 0 &&
      html`<${Section} title=${t("Starters")} lead=${t("Use one as it is, or open it to make your own from it.")}>
        <ul class="list">
          ${load.data?.starters.map(row(false))}
        </ul>
      <//>`
    }
  <//>`;
}
