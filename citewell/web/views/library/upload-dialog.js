// What is asked before files go in: where to, for whom, and from when.
import { useState } from "preact/hooks";
import { currentUser, post } from "../../lib/api.js";
import { collectionName, readersOf, size } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { upload } from "../../lib/uploads.js";
import { FormDialog } from "../../components/dialog.js";
import { Checkbox, Field, Readers, useForm } from "../../components/fields.js";
import { Badge, ErrorNotice, Spinner } from "../../components/states.js";
import { readersGivenBy, writableNames } from "./move.js";

export const AuthorityField = (bound) =>
  currentUser().role === "admin" &&
  html`<${Field}
    type="number"
    step="1"
    label=${t("Authority")}
    hint=${t("When documents disagree, the higher number wins.")}
    ...${bound}
  />`;

const PREVIEWED_AT_ONCE = 200;
const SHOWN = 50;

/** @type {WeakMap<File, Promise<string | undefined>>} */
const hashes = new WeakMap();

/** A browser hashes only on a page that is served over HTTPS or from this machine. */
async function sha256(file) {
  if (!crypto.subtle || file.size > currentUser().max_file_bytes) return undefined;
  const digest = await crypto.subtle.digest("SHA-256", await file.arrayBuffer());
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** What the server would make of each file. Its hash shows if it is a renamed copy of a restricted one. */
async function preview(files, collection, readers) {
  const found = [];
  for (let at = 0; at < files.length; at += PREVIEWED_AT_ONCE) {
    const some = files.slice(at, at + PREVIEWED_AT_ONCE);
    const asked = { keys: some.map(({ key }) => key), sha256: {}, collection, default_readers: readers };
    for (const { file, key } of some) {
      if (!hashes.has(file))
        hashes.set(
          file,
          sha256(file).catch(() => undefined),
        );
      asked.sha256[key] = await hashes.get(file);
    }
    found.push(...(await post("documents/preview", asked)).files);
  }
  return found;
}

/** Whether the file's readers come from a document that is there already, and not from this dialog. */
const hasOwnReaders = (plan) => !plan.is_new || plan.readers_limited;

function labelFor(plans) {
  if (plans.some((plan) => plan.readers_limited)) return t("Who may read the other new documents");
  return plans.some(hasOwnReaders) ? t("Who may read the new documents") : t("Who may read");
}

export function UploadDialog({ files, collections, onClose }) {
  const { name, default_collection: usual, personal_collection: own } = currentUser();
  const [values, bind] = useForm({ collection: usual, readers: null, effective_from: "", authority: "", all: false });
  const { readers: chosen, all: forAll, ...fields } = values;
  const { collection } = fields;
  // The files that are to be versions of a document with another key, each with that key.
  const [rekeyed, setRekeyed] = useState({});
  const keys = files.map(({ key }) => rekeyed[key] ?? key);
  const keyed = files.map(({ file }, at) => ({ file, key: keys[at] }));
  const ofCollection = readersGivenBy(collections, collection);
  const forNew = ofCollection ?? chosen ?? (collection === own ? [] : ["everyone"]);
  const load = useLoad(() => preview(keyed, collection, forNew), [keys, collection, forNew], { keep: true });
  const plans = load.data ?? [];
  const anyNew = plans.some((plan) => plan.is_new);
  // Replacing readers starts from the ones that there are, or from nobody, and never from everyone.
  const present = plans.length === 1 ? plans[0].readers : null;
  const readers = forAll ? (chosen ?? present ?? []) : forNew;
  // A form cannot hold an empty list.
  const sharing = forAll ? { readers: readers.length ? readers : `user:${name}` } : { default_readers: readers };
  const add = () => upload(keyed, { ...fields, ...sharing, keep_dates: true }, "library");
  const names = writableNames(collections);
  const taken = new Set(keys);
  const rows = plans.map((plan, at) => ({
    plan,
    given: files[at].key,
    readers: forAll ? readers : plan.readers,
    // Two files of one upload must not become versions of each other.
    others: plan.namesakes.filter((each) => each.collection === collection && each.may_change && !taken.has(each.key)),
    rekey: (key) => setRekeyed({ ...rekeyed, [files[at].key]: key }),
    rekeyedTo: rekeyed[files[at].key],
    isLimited: plan.readers_limited && !forAll,
  }));
  return html`<${FormDialog}
    title=${files.length === 1 ? t("Add a file") : t("Add {count} files", { count: files.length })}
    verb=${t("Add")}
    act=${add}
    onClose=${onClose}
  >
    <${Plans} rows=${rows} />
    ${load.error ? html`<${ErrorNotice} error=${load.error} retry=${load.reload} />` : !load.data && html`<${Spinner} />`}
    <small>${size(files.reduce((sum, each) => sum + each.file.size, 0))}</small>
    <${Field}
      label=${t("Collection")}
      hint=${ofCollection && t("It gives new documents their readers.")}
      options=${names.map((each) => [each, collectionName(each)])}
      value=${collection}
      set=${(next) => (setRekeyed({}), bind("collection").set(next))}
    />
    ${
      (forAll || ofCollection || plans.some(hasOwnReaders)) &&
      html`<${Checkbox}
        label=${files.length === 1 ? t("Choose other readers for it") : t("Give all the files the same readers, in place of those shown")}
        value=${forAll}
        set=${(on) => (bind("all").set(on), bind("readers").set(null))}
      />`
    }
    ${
      (forAll || (!ofCollection && (plans.some((plan) => !hasOwnReaders(plan)) || (anyNew && chosen)))) &&
      html`<${Readers} label=${forAll ? t("Who may read") : labelFor(plans)} ...${bind("readers")} value=${readers} />`
    }
    ${!forAll && plans.some((plan) => plan.is_new && plan.readers?.length && !plan.readers_limited) && html`<small>${t("A file that turns out to have much of a restricted document's text is kept to that document's readers.")}</small>`}
    <div class="pair">
      <${Field}
        type="date"
        label=${t("In force from")}
        hint=${plans.some((plan) => !plan.is_new) ? t("Optional. A file that has not changed keeps its dates.") : t("Optional")}
        ...${bind("effective_from")}
      />
      <${AuthorityField} ...${bind("authority")} />
    </div>
  <//>`;
}

/** In a long list, the files that need a look come first. */
function Plans({ rows }) {
  const [most, setMost] = useState(SHOWN);
  const urgency = ({ plan }) => (plan.readers_limited ? 0 : plan.readers?.includes("everyone") ? 2 : 1);
  const shown = rows.length > SHOWN ? rows.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, most) : rows;
  return html`<ul class="tray plans" tabindex="0" aria-label=${t("Files")}>
      ${shown.map((row) => html`<${Plan} key=${row.given} ...${row} />`)}
    </ul>
    ${rows.length > most && html`<button type="button" class="more" onClick=${() => setMost(most + SHOWN)}>${t("Show more")}</button>`}`;
}

const Plan = ({ plan, given, readers, others, rekey, rekeyedTo, isLimited }) =>
  html`<li>
    <div class="grow">
      ${given}
      <small>${t("Readers")}: ${readers ? readersOf({ readers }) : t("Those that it has now")}</small>
      ${isLimited && html`<small>${t("A restricted document has its name or its content, so it is not opened to more people.")}</small>`}
      ${(rekeyedTo ? [{ key: rekeyedTo }] : others).map(
        ({ key }) =>
          html`<${Checkbox}
            key=${key}
            label=${t("Add it as a new version of {key}", { key })}
            value=${Boolean(rekeyedTo)}
            set=${(on) => rekey(on ? key : undefined)}
          />`,
      )}
    </div>
    <${Badge} tone=${plan.is_new ? "good" : "info"}>${plan.is_new ? t("New document") : t("New version")}<//>
  </li>`;
