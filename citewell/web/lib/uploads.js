// The files on their way in. They go on while the user moves between views.
import {
  Problem,
  REFUSED_FILES,
  backOff,
  csrfHeader,
  currentUser,
  endpoint,
  get,
  isTransient,
  online,
  post,
  problemOf,
  withSession,
} from "./api.js";
import { size } from "./format.js";
import { t } from "./i18n.js";
import { store } from "./store.js";

const AT_ONCE = 2;
const WATCHED_AT_ONCE = 30;
const WATCH_MS = 800;

/**
 * @typedef {object} Upload
 * @property {number} id
 * @property {File | null} file A refused file that was listed before the page was reloaded has none.
 * @property {Dict} fields
 * @property {string} place The view that shows it.
 * @property {"waiting" | "sending" | "building" | "done" | "failed"} state
 * @property {number} [sent] The share of its bytes that have gone.
 * @property {number} [tries]
 * @property {ShownError | null} [error]
 * @property {string} [documentId]
 * @property {number} [number]
 * @property {boolean} [datesKept]
 * @property {boolean} [limited]
 * @property {Api.Version | null} [version]
 * @property {Api.Document} [document]
 * @property {string} [mergedInto] The key of the document that it has since been made a version of.
 */

export const uploads = store(/** @type {Upload[]} */ ([]));
let lastId = 0;
let watching = false;
let refusals = 0;

/** @param {Upload["state"][]} states */
const inState = (...states) => uploads.get().filter((each) => states.includes(each.state));
/** @type {(id: number, changes: Partial<Upload>) => void} */
export const change = (id, changes) => uploads.set(uploads.get().map((u) => (u.id === id ? { ...u, ...changes } : u)));

/**
 * @param {PickedFile[]} files
 * @param {Dict} fields
 * @param {string} place
 */
export function upload(files, fields, place) {
  /** @type {Upload[]} */
  const added = files.map(({ file, key }) => ({
    id: ++lastId,
    file,
    fields: { key, ...fields },
    place,
    state: "waiting",
  }));
  uploads.set([...uploads.get(), ...added]);
  advance();
}

let isRestored = false;

/** Lists again the library's refused files, which this browser keeps until they are dismissed or the user signs out. */
export function restoreRefused() {
  if (isRestored) return;
  isRestored = true;
  const [user, stored] = [currentUser(), () => JSON.parse(localStorage.getItem(REFUSED_FILES) ?? "{}")];
  const owner = JSON.stringify([user.tenant, user.name]);
  /** @type {() => string[]} */
  const kept = () => (stored().owner === owner ? stored().files : []);
  let listed = kept();
  uploads.set([...listed.map((each) => ({ ...JSON.parse(each), id: ++lastId })), ...uploads.get()]);
  uploads.listen(() => {
    // Neither the file nor its password is stored.
    const refused = inState("failed")
      .filter((each) => each.place === "library")
      .map(({ fields: { key }, place, state, error, documentId, number }) =>
        JSON.stringify({ file: null, fields: { key }, place, state, error: { ...error }, documentId, number }),
      );
    if (String(refused) === String(listed)) return;
    // Another tab may have changed the list, so only this tab's changes are made to it.
    const [before, now] = [new Set(listed), new Set(refused)];
    const files = new Set([
      ...kept().filter((each) => now.has(each) || !before.has(each)),
      ...refused.filter((each) => !before.has(each)),
    ]);
    listed = refused;
    localStorage.setItem(REFUSED_FILES, JSON.stringify({ owner, files: [...files] }));
  });
}

/** @param {(upload: Upload) => unknown} unwanted */
export const dismiss = (unwanted) => uploads.set(uploads.get().filter((each) => !unwanted(each)));

/**
 * @param {Upload} upload
 * @param {string} [password]
 */
export async function retry({ id, documentId, number, fields }, password) {
  if (!documentId || password) {
    change(id, { state: "waiting", error: null, version: null, fields: { ...fields, password } });
    return advance();
  }
  await post(`documents/${documentId}/versions/${number}/retry`);
  change(id, { state: "building", error: null, version: null });
  watch();
}

function advance() {
  if (!online.get() || refusals) return;
  for (const next of inState("waiting").slice(0, AT_ONCE - inState("sending").length)) {
    change(next.id, { state: "sending", sent: 0 });
    withSession(() => send(next))
      .then(
        (accepted) =>
          change(next.id, {
            state: "building",
            documentId: accepted.document_id,
            number: accepted.version,
            datesKept: accepted.dates_kept,
            limited: accepted.readers_limited,
          }),
        (error) =>
          isTransient(error)
            ? holdBack(next, error)
            : change(next.id, error.code === "offline" ? lost(next, error) : { state: "failed", error }),
      )
      .finally(() => (advance(), watch()));
  }
}

/**
 * The files behind it would be refused too, so they all wait.
 * @param {Upload} upload
 * @param {ShownError} refusal
 */
async function holdBack({ id }, refusal) {
  refusals++;
  change(id, { state: "waiting" });
  await backOff(refusal);
  refusals--;
}

/**
 * A file that can no longer be read looks the same as a lost connection, so it is not tried for ever.
 * @type {(upload: Upload, error: ShownError) => Partial<Upload>}
 */
const lost = ({ tries = 0 }, error) =>
  tries < 2 ? { state: "waiting", tries: tries + 1 } : { state: "failed", error };

/**
 * @param {Upload} upload
 * @returns {Promise<Api.Response<"post", "documents">>}
 */
async function send({ id, file, fields }) {
  if (!file) throw new Problem({ code: "no_file", detail: t("Add the file again.") });
  const most = currentUser().max_file_bytes;
  if (file.size > most) {
    const detail = t("The file is larger than the limit of {size}.", { size: size(most) });
    throw new Problem({ code: "over_limit", detail });
  }
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) if (each != null && each !== "") form.append(name, each);
  }
  form.append("file", file, file.name);
  // `fetch` tells nothing of an upload's progress.
  const request = new XMLHttpRequest();
  request.open("POST", endpoint("documents"));
  for (const header of Object.entries(csrfHeader())) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => change(id, { sent: loaded / total });
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(form);
  });
  if (request.status !== 202) throw problemOf(request.status, request.responseText);
  return JSON.parse(request.responseText);
}

async function watch() {
  if (watching) return;
  watching = true;
  while (inState("building").length) {
    const watched = inState("building").slice(0, WATCHED_AT_ONCE);
    const found = await get("documents", { ids: watched.map((each) => each.documentId) }).catch((error) =>
      isTransient(error) ? backOff(error) : null,
    );
    for (const { id, documentId, number, fields } of watched) {
      if (!found) break;
      const document = found.documents.find((each) => each.id === documentId);
      const version = document?.versions.find((each) => each.version === number);
      if (!version || version.status === "withdrawn") dismiss((each) => each.id === id);
      else {
        const state = STATES[version.status] ?? "building";
        // Only its text shows that a file is a restricted one which was renamed and changed.
        const run =
          state === "done" && number === 1 && !document?.readers.includes("everyone") && fields.default_readers
            ? await get(`runs/${version.run_id}`).catch(() => null)
            : null;
        change(id, {
          document,
          version,
          error: version.error,
          state,
          ...(run?.result?.readers_limited && { limited: true }),
        });
      }
    }
    await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
  }
  watching = false;
}

/** @type {Dict<Upload["state"] | undefined>} */
const STATES = { ready: "done", failed: "failed", cancelled: "failed" };

online.listen((back) => back && advance());
addEventListener("beforeunload", (event) => inState("waiting", "sending").length && event.preventDefault());
