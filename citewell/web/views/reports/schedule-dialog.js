import { get, patch, post } from "../../lib/api.js";
import { readerName } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { isAdmin } from "../../lib/messages.js";
import { Dialog, FormDialog } from "../../components/dialog.js";
import { Field, useForm } from "../../components/fields.js";
import { CollectionFilter } from "../../components/filters.js";
import { ErrorNotice, Notice } from "../../components/states.js";
import { ParameterFields, useTemplates, valuesFor } from "./parameters.js";
import { FORMATS } from "./report-body.js";
import { TimeFields, choiceOf, cronOf, ownZone } from "./schedule-times.js";

/**
 * Makes a schedule, or changes `schedule`. With `takesOver`, saving makes the admin its owner.
 * @param {{schedule?: Api.Get<"schedules/ID">, takesOver?: boolean, done: (saved: any) => unknown, onClose: () => void}} props
 */
export function ScheduleDialog({ schedule, takesOver = false, done, onClose }) {
  const templates = useTemplates();
  const destinations = useLoad(async () => (await get("destinations")).destinations, []);
  const [values, bind] = useForm({
    template: schedule?.template ?? "",
    parameters: schedule?.parameters ?? {},
    destination: schedule?.destination ?? "",
    format: schedule?.format ?? "pdf",
    collection: schedule?.collection ?? [],
    timezone: schedule?.timezone ?? ownZone(),
    when: choiceOf(schedule?.cron ?? "0 8 * * MON"),
  });
  const title = takesOver ? t("Take the schedule over") : schedule ? t("Edit the schedule") : t("New schedule");
  // One dialog cannot give way to another: closing the first would close this component.
  const error = templates.error ?? destinations.error;
  if (!error && !(templates.data && destinations.data)) return null;
  if (!templates.data || !destinations.data?.length) {
    const advice = html`<${Notice}>
      ${t("An admin has to allow a destination first.")}${" "}
      ${isAdmin() && html`<a href="/admin/destinations">${t("Destinations")}</a>`}
    <//>`;
    return html`<${Dialog} title=${title} onClose=${onClose}>
      ${error ? html`<${ErrorNotice} error=${error} />` : advice}
    <//>`;
  }

  const { all, saved, starters } = templates.data;
  const names = [...new Set([...[...saved, ...starters].map(([name]) => name), values.template])].filter((name) =>
    all.has(name),
  );
  const places = destinations.data.map(({ name, audience }) => [name, `${name} · ${readerName(audience)}`]);
  // Nothing is chosen for the user, not even in place of something that was removed: the report would go there.
  const template = all.has(values.template) ? values.template : "";
  const destination = places.some(([name]) => name === values.destination) ? values.destination : "";
  const unchosen = [["", t("Choose one")]];
  const defaults = all.get(template)?.parameters ?? {};
  const act = async () => {
    const { when, parameters, ...chosen } = values;
    const body = { ...chosen, cron: cronOf(when), parameters: valuesFor(defaults, parameters) };
    done(
      await (schedule ? patch(`schedules/${schedule.id}`, { ...body, take_over: takesOver }) : post("schedules", body)),
    );
  };
  return html`<${FormDialog} title=${title} act=${act} onClose=${onClose}>
    <${Field}
      label=${t("Template")}
      required
      options=${[...unchosen, ...names.map((name) => [name, name])]}
      ...${bind("template")}
      value=${template}
    />
    <${ParameterFields} defaults=${defaults} ...${bind("parameters")} />
    <div class="pair">
      <${Field}
        label=${t("Destination")}
        required
        options=${[...unchosen, ...places]}
        ...${bind("destination")}
        value=${destination}
      />
      <${Field} label=${t("Format")} options=${FORMATS} ...${bind("format")} />
    </div>
    <${TimeFields} ...${bind("when")} zone=${bind("timezone")} />
    <div class="row"><${CollectionFilter} ...${bind("collection")} /></div>
    <small>
      ${t("Each report is made from what both you and its recipients may read at that time. You are not asked again, but an admin has to approve a report with restricted sources.")}
    </small>
  <//>`;
}
