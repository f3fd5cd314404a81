// What a document's text suggests: that it is a new version of another, and from when. And merging the two.
import { useState } from "preact/hooks";
import { Problem, get, patch, post } from "../../lib/api.js";
import { collectionName, day, readersOf } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { change } from "../../lib/uploads.js";
import { DialogButton, FormDialog, STAY_OPEN } from "../../components/dialog.js";
import { Checkbox, Field, useForm } from "../../components/fields.js";
import { ErrorNotice, Notice } from "../../components/states.js";

const MOST_CHOICES = 6;

/** For a file that has just been added. */
export function UploadHint({ item, onChange }) {
  const { id, document, version, state, mergedInto } = item;
  if (mergedInto) return html`<small>${t("It is now a version of {key}.", { key: mergedInto })}</small>`;
  function onMerged(merged) {
    change(id, { documentId: merged.id, mergedInto: merged.key, limited: false });
    onChange();
  }
  return (
    state === "done" &&
    html`<${VersionHints} document=${document} version=${version} onDated=${onChange} onMerged=${onMerged} />`
  );
}

/** For the document's newest `version`. An offer that is turned down is not made again in this browser. */
export function VersionHints({ document, version, onDated, onMerged }) {
  const declinedAs = `declined ${document.id} ${version.version}`;
  const [isOver, setOver] = useState(localStorage.getItem(declinedAs) !== null);
  const load = useLoad(() => (isOver ? null : get(`documents/${document.id}/version-hints`)), [declinedAs, isOver]);
  const { likely_version_of: earlier, stated_start: start } = load.data ?? {};
  const date = useAction(async () => {
    await patch(`documents/${document.id}/versions/${version.version}`, { effective_from: start?.day });
    setOver(true);
    onDated();
  });
  const decline = (label) =>
    html`<button type="button" class="link" onClick=${() => (localStorage.setItem(declinedAs, ""), setOver(true))}>
      ${label}
    </button>`;
  if (earlier) {
    const merge = html`<${DialogButton}
      label=${t("Make it a new version")}
      look="primary"
      dialog=${MergeDialog}
      document=${document}
      suggested=${earlier.document_id}
      onMerged=${onMerged}
    />`;
    return html`<${Notice} role="status">
      <p>${t("It looks like a new version of:")}${" "}<a href="/documents/${earlier.document_id}">${earlier.key}</a></p>
      <p>
        ${earlier.may_merge ? t("While they are two documents, answers may find them in conflict.") : t("Ask whoever keeps that document to add it as a version.")}
      </p>
      <div class="row">${earlier.may_merge && merge} ${decline(t("Keep them apart"))}</div>
    <//>`;
  }
  return (
    start &&
    start.day !== version.effective_from &&
    html`<${Notice} role="status">
      <p>${t("Its text says: “{quote}”", { quote: start.quote })}</p>
      <div class="row">
        <button type="button" onClick=${date.run}>${t("Put it in force from {day}", { day: day(start.day) })}</button>
        ${decline(t("Leave as it is"))}
      </div>
      <${ErrorNotice} error=${date.error} />
    <//>`
  );
}

/** Makes the document the newest version of another: the `suggested` one, or one that is searched for. */
export function MergeDialog({ document, suggested = "", onMerged, onClose }) {
  const [{ search, chosen, from }, bind] = useForm({
    search: "",
    chosen: "",
    from: /** @type {string | null} */ (null),
  });
  const hints = useLoad(() => get(`documents/${document.id}/version-hints`), []).data;
  const likely = suggested || hints?.likely_version_of?.document_id;
  const wanted = search.trim() ? { search, limit: MOST_CHOICES } : likely ? { ids: likely } : null;
  const found = useLoad(() => wanted && get("documents", wanted), [wanted], { keep: true }).data?.documents ?? [];
  const choices = found.filter((each) => each.may_change && each.id !== document.id);
  const target = choices.find((each) => each.id === (chosen || likely));
  const start = hints?.stated_start;
  const first = document.versions.find((each) => each.status !== "withdrawn");
  const effective_from = from ?? first?.effective_from ?? (document.versions.length === 1 ? start?.day : null);
  // What was agreed to for one document does not hold for another.
  const [widensTo, setWidensTo] = useState("");
  const confirm = widensTo === target?.id;
  async function act() {
    if (!target) throw new Problem({ code: "no_choice", detail: t("Choose the earlier document.") });
    try {
      onMerged(await post(`documents/${document.id}/merge`, { into: target.id, effective_from, confirm }));
    } catch (problem) {
      if (problem.code !== "widens_readers") throw problem;
      setWidensTo(target.id);
      return STAY_OPEN;
    }
  }
  const choice = (each) =>
    html`<${Checkbox}
      key=${each.id}
      type="radio"
      name="earlier"
      label=${html`${each.key} <small>${collectionName(each.collection)}</small>`}
      value=${each === target}
      set=${() => bind("chosen").set(each.id)}
    />`;
  return html`<${FormDialog}
    title=${t("Make it a new version")}
    verb=${confirm ? t("Merge and share it") : t("Merge")}
    danger=${confirm}
    act=${act}
    onClose=${onClose}
  >
    <p>
      ${t("{name} becomes the newest version of another document. Answers that cite it keep working. This cannot be undone.", { name: document.key })}
    </p>
    ${!suggested && html`<${Field} type="search" maxlength="200" label=${t("Find the earlier document")} ...${bind("search")} />`}
    ${
      choices.length > 0 &&
      html`<fieldset>
        <legend>${t("The earlier document")}</legend>
        ${choices.map(choice)}
      </fieldset>`
    }
    ${target && html`<p>${t("It takes that document's readers: {names}.", { names: readersOf(target) })}</p>`}
    <${Field}
      type="date"
      max="9999-12-30"
      label=${t("In force from")}
      hint=${start ? t("Its text says: “{quote}”", { quote: start.quote }) : t("Without a date, it is in force from the day that it was added.")}
      ...${bind("from")}
      value=${effective_from}
    />
    ${
      confirm &&
      html`<${Notice} tone="warn" role="alert">
        ${t("More people can then read it. Now it is for: {now}. Then it is for: {then}, and its owner {owner}.", { now: readersOf(document), then: readersOf(target), owner: target?.owner })}
      <//>`
    }
  <//>`;
}
