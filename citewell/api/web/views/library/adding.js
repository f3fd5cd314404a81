// What is asked before files go in: where to, for whom, and from when.
import { session } from "../../lib/api.js";
import { collectionName, size } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { upload } from "../../lib/uploads.js";
import { FormDialog } from "../../parts/dialog.js";
import { Field, Readers, useForm } from "../../parts/fields.js";

export const AuthorityField = (bound) =>
  session.get().role === "admin" &&
  html`<${Field}
    type="number"
    step="1"
    label=${t("Authority")}
    hint=${t("When documents disagree, the higher number wins.")}
    ...${bound}
  />`;

export function Adding({ files, collections, onClose }) {
  const { name, role, default_collection: usual, personal_collection: own } = session.get();
  const usualReaders = (collection) => (collection === own ? [] : ["everyone"]);
  const [values, bind] = useForm({ collection: usual, readers: null, effective_from: "", authority: "" });
  const { readers: chosen, ...fields } = values;
  const readers = chosen ?? usualReaders(values.collection);
  // Unless readers were chosen here, a new version keeps its document's. A form cannot hold an empty list.
  const sharing = chosen ? { readers: chosen.length ? chosen : `user:${name}` } : { default_readers: readers };
  // Only a collection's writers are told who its writers are.
  const writable = collections.filter((each) => !each.owner && (role === "admin" || each.writers.length));
  const names = [...new Set([usual, own, ...writable.map((each) => each.name)])];
  const title = files.length === 1 ? t("Add a file") : t("Add {count} files", { count: files.length });
  const listed = files
    .slice(0, 3)
    .map((each) => each.key)
    .join(", ");
  return html`<${FormDialog}
    title=${title}
    verb=${t("Add")}
    act=${() => upload(files, { ...fields, ...sharing }, "library")}
    onClose=${onClose}
  >
    <p class="quiet">
      ${listed}${files.length > 3 && ", …"} (${size(files.reduce((sum, each) => sum + each.file.size, 0))})
    </p>
    <${Field}
      label=${t("Collection")}
      options=${names.map((each) => [each, collectionName(each)])}
      ...${bind("collection")}
    />
    <${Readers}
      label=${t("Who may read")}
      hint=${t("A file whose name is in the collection already becomes a new version. It keeps its readers, unless you change them here.")}
      ...${bind("readers")}
      value=${readers}
    />
    <div class="pair">
      <${Field} type="date" label=${t("In force from")} hint=${t("Optional")} ...${bind("effective_from")} />
      <${AuthorityField} ...${bind("authority")} />
    </div>
  <//>`;
}
