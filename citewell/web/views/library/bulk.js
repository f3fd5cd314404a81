// Selecting many documents, and sharing, moving, dating or deleting them as one run.
import { useEffect, useState } from "preact/hooks";
import { Problem, get, post } from "../../lib/api.js";
import { shifted } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { cancel, hasEnded, useRun } from "../../lib/runs.js";
import { store, useStore } from "../../lib/store.js";
import { Dependents } from "../../components/dependents.js";
import { DialogButton, FormDialog } from "../../components/dialog.js";
import { Field, Readers, useForm } from "../../components/fields.js";
import { IconButton } from "../../components/icon.js";
import { ErrorNotice, Loaded, Notice, problemText } from "../../components/states.js";
import { MoveFields, moveChanges } from "./move.js";
import { Meter } from "./version-status.js";

/** The last change that this tab started. It goes on while the user looks at other pages. */
const started = store(/** @type {{id: string, deletes: boolean} | null} */ (null));

/** Starts the run, which `BulkProgress` then shows. */
export async function changeMany(request) {
  started.set({ id: (await post("documents/bulk", request)).id, deletes: Boolean(request.delete) });
}

/** Some documents, or all that the filter matches. It outlasts turning the page, but not another filter. */
export function useSelection(filter) {
  const key = JSON.stringify(filter);
  const nothing = { key, ids: /** @type {string[]} */ ([]), isAll: false };
  const [held, hold] = useState(nothing);
  const { ids, isAll } = held.key === key ? held : nothing;
  useEffect(() => hold(nothing), [key]);
  return {
    ids,
    isAll,
    chosen: isAll ? { filter } : { ids },
    has: (id) => isAll || ids.includes(id),
    set(some, on, onPage) {
      const others = (isAll ? onPage : ids).filter((id) => !some.includes(id));
      hold({ ...nothing, ids: on ? [...others, ...some] : others });
    },
    selectAll: () => hold({ ...nothing, isAll: true }),
    clear: () => hold(nothing),
  };
}

export function SelectionBar({ selection, total, collections }) {
  const count = selection.isAll ? total : selection.ids.length;
  if (!count) return null;
  const action = (label, dialog) =>
    html`<${DialogButton} label=${label} dialog=${dialog} selection=${selection} collections=${collections} />`;
  return html`<section class="selection heading" aria-label=${t("Selected documents")}>
    <div class="row">
      <strong role="status">${t("{count} selected", { count })}</strong>
      ${count < total && html`<button type="button" class="link" onClick=${selection.selectAll}>${t("Select all {total} that match", { total })}</button>`}
      <${IconButton} icon="close" label=${t("Clear the selection")} onClick=${selection.clear} />
    </div>
    <div class="row">
      ${action(t("Share"), ShareMany)} ${action(t("Move"), MoveMany)} ${action(t("Dates"), DateMany)}
      ${action(t("Delete"), DeleteMany)}
    </div>
  </section>`;
}

/** Counts the documents first, and changes none if another number of them matches by the time it is saved. */
function BulkDialog({ selection, change, onClose, children = null, ...rest }) {
  const { chosen } = selection;
  const load = useLoad(() => post("documents/bulk/preview", chosen), [chosen]);
  async function act() {
    if (![change.delete, ...Object.values({ ...change.edit, ...change.dates })].some((each) => each !== undefined))
      throw new Problem({ code: "no_change", detail: t("Nothing has been changed yet.") });
    const { count } = load.data ?? (await post("documents/bulk/preview", chosen));
    await changeMany({ ...chosen, ...change, expected_count: count }).catch((problem) => {
      load.reload();
      throw problem;
    });
    selection.clear();
  }
  const reach = ({ count, left_out, dependents }) =>
    html`<p>
        <strong>${t("Documents: {count}.", { count })}</strong>${" "}
        ${left_out > 0 && t("Left out, since they are private or not yours to change: {count}.", { count: left_out })}
      </p>
      ${change.delete && html`<${Dependents} ...${dependents} />`}`;
  return html`<${FormDialog} title="" act=${act} onClose=${onClose} ...${rest}>
    <${Loaded} load=${load}>${reach}<//>
    ${children}
  <//>`;
}

const WAYS = [
  ["add_readers", t("Add readers")],
  ["remove_readers", t("Remove readers")],
  ["readers", t("Replace the readers")],
];

function ShareMany({ selection, onClose }) {
  const [{ way, readers }, bind] = useForm({ way: "add_readers", readers: /** @type {string[]} */ ([]) });
  const edit = readers.length || way === "readers" ? { [way]: readers } : {};
  const hints = {
    add_readers: t("They can then read every version of these documents."),
    remove_readers: t("Only these entries go. Someone may still read through another group, or as one of everyone."),
    readers: t("Its owner and admins always may."),
  };
  return html`<${BulkDialog} title=${t("Share")} selection=${selection} change=${{ edit }} onClose=${onClose}>
    <${Field} label=${t("What to do")} options=${WAYS} ...${bind("way")} />
    <${Readers} label=${t("Readers")} hint=${hints[way]} ...${bind("readers")} />
  <//>`;
}

function MoveMany({ selection, collections, onClose }) {
  const [values, bind] = useForm({ collection: "", owner: "", takesReaders: false });
  const edit = moveChanges(
    { ...values, collection: values.collection || undefined, owner: values.owner.trim() || undefined },
    collections,
  );
  return html`<${BulkDialog} title=${t("Move")} selection=${selection} change=${{ edit }} onClose=${onClose}>
    <${MoveFields} bind=${bind} collections=${collections} />
  <//>`;
}

function DateMany({ selection, onClose }) {
  const [{ from, last }, bind] = useForm({ from: "", last: "" });
  const dates = { effective_from: from || undefined, effective_to: last ? shifted(last, 1) : undefined };
  return html`<${BulkDialog} title=${t("Set the dates")} selection=${selection} change=${{ dates }} onClose=${onClose}>
    <div class="pair">
      <${Field} type="date" max="9999-12-30" label=${t("In force from")} ...${bind("from")} />
      <${Field} type="date" min=${from} max="9999-12-30" label=${t("Last day in force")} ...${bind("last")} />
    </div>
    <small>${t("They are for each document's newest version. A date that you leave empty stays as it is.")}</small>
  <//>`;
}

const DeleteMany = ({ selection, onClose }) =>
  html`<${BulkDialog}
    title=${t("Delete")}
    verb=${t("Delete")}
    danger
    selection=${selection}
    change=${{ delete: true }}
    onClose=${onClose}
  >
    <p>${t("They are deleted for good, with all their versions and the answers that were made from them.")}</p>
  <//>`;

export function BulkProgress({ onEnd }) {
  const run = useStore(started);
  return run && html`<${Followed} key=${run.id} id=${run.id} deletes=${run.deletes} onEnd=${onEnd} />`;
}

function Followed({ id, deletes, onEnd }) {
  const { status, progress, result, error } = useRun(id);
  const isOver = hasEnded(status);
  useEffect(() => void (isOver && onEnd()), [isOver]);
  const counted = (count) =>
    deletes ? t("Documents deleted: {count}.", { count }) : t("Documents changed: {count}.", { count });
  const label = progress ? t("{done} of {total} documents done", progress) : t("Working");
  return html`<section class="card stack" aria-label=${t("Change to many documents")}>
    <div class="heading">
      ${
        isOver
          ? html`<strong role="status"
                >${result ? counted(result.changed) : t("It was stopped. What it had changed stays changed.")}</strong
              >
              <${IconButton} icon="close" label=${t("Close")} onClick=${() => started.set(null)} />`
          : html`<${Meter} value=${progress && progress.done / progress.total} label=${label} />
              <button type="button" onClick=${() => cancel(id)}>${t("Stop")}</button>`
      }
    </div>
    <${ErrorNotice} error=${error} />
    ${result?.refused > 0 && html`<${Refusals} count=${result?.refused} refusals=${result?.refusals} />`}
  </section>`;
}

function Refusals({ count, refusals }) {
  const ids = refusals.map((each) => each.document_id);
  const named = useLoad(() => get("documents", { ids }), [ids]).data?.documents ?? [];
  const row = ({ document_id: id, error }) =>
    html`<li key=${id}>
      <div class="grow">
        <a href="/documents/${id}">${named.find((each) => each.id === id)?.key ?? t("Document")}</a>
        <small>${problemText(error)}</small>
      </div>
    </li>`;
  return html`<${Notice} tone="warn">${t("Left as they were: {count}.", { count })}<//>
    <ul class="tray" tabindex="0">
      ${refusals.map(row)}
    </ul>`;
}
