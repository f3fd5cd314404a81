// The files on their way in. They go on while the user moves between views.
import {
  Problem,
  backOff,
  csrfHeader,
  endpoint,
  get,
  isTransient,
  online,
  post,
  problemOf,
  session,
  withSession,
} from "./api.js";
import { size } from "./format.js";
import { t } from "./i18n.js";
import { store } from "./store.js";

const AT_ONCE = 2;
const WATCHED_AT_ONCE = 30;
const WATCH_MS = 800;

/** Each is `{id, file, fields, place, state, sent, error, documentId, number, datesKept, limited, version}`. */
export const uploads = store([]);
let lastId = 0;
let watching = false;
let refusals = 0;

const inState = (...states) => uploads.get().filter((each) => states.includes(each.state));
const change = (id, changes) => uploads.set(uploads.get().map((u) => (u.id === id ? { ...u, ...changes } : u)));

/** `place` names the view that shows them. */
export function upload(files, fields, place) {
  const added = files.map(({ file, key }) => ({ id: ++lastId, file, fields: { key, ...fields }, place }));
  uploads.set([...uploads.get(), ...added.map((each) => ({ ...each, state: "waiting" }))]);
  advance();
}

export const dismiss = (unwanted) => uploads.set(uploads.get().filter((each) => !unwanted(each)));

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

/** The files behind it would be refused too, so they all wait. */
async function holdBack({ id }, refusal) {
  refusals++;
  change(id, { state: "waiting" });
  await backOff(refusal);
  refusals--;
}

/** A file that can no longer be read looks the same as a lost connection, so it is not tried for ever. */
const lost = ({ tries = 0 }, error) =>
  tries < 2 ? { state: "waiting", tries: tries + 1 } : { state: "failed", error };

async function send({ id, file, fields }) {
  const most = session.get().max_file_bytes;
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
    for (const { id, documentId, number } of found ? watched : []) {
      const version = found.documents.find((each) => each.id === documentId)?.versions[number - 1];
      if (!version || version.status === "withdrawn") dismiss((each) => each.id === id);
      else change(id, { version, error: version.error, state: STATES[version.status] ?? "building" });
    }
    await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
  }
  watching = false;
}

const STATES = { ready: "done", failed: "failed", cancelled: "failed" };

online.listen((back) => back && advance());
addEventListener("beforeunload", (event) => inState("waiting", "sending").length && event.preventDefault());
