// The public API. A request that meets an ended session waits for the user to sign in again, and then goes on.
import { t } from "./i18n.js";
import { url } from "./router.js";
import { store } from "./store.js";

/** Who is signed in. It stays set when the session ends, so that the views keep their state. */
export const session = store(null);
export const expired = store(false);
export const online = store(true);
/** The refusals that are being waited out. */
export const delays = store([]);

const TRANSIENT = ["queue_full", "too_many_requests", "outage"];

export class Problem extends Error {
  constructor({ status = 0, code, detail, hint = "", retry_after }) {
    super(detail);
    Object.assign(this, { status, code, detail, hint, retry_after });
  }
}

export const endpoint = (path, query) => url(`/v1/${path}`, query);
export const named = (name) => encodeURIComponent(name);
export const csrfHeader = () => ({ "Citewell-CSRF": session.get()?.csrf_token ?? "" });

export const get = (path, query) => call("GET", endpoint(path, query));
export const post = (path, body, headers) => call("POST", endpoint(path), body, headers);
export const put = (path, body) => call("PUT", endpoint(path), body);
export const patch = (path, body) => call("PATCH", endpoint(path), body);
export const remove = (path) => call("DELETE", endpoint(path));
export const blob = (path, query) => withSession(async () => (await once("GET", endpoint(path, query))).blob());

/** Every page of a list. */
export async function all(path, field, query = {}) {
  const found = [];
  for (let cursor = ""; cursor != null;) {
    const page = await get(path, { ...query, cursor });
    found.push(...page[field]);
    cursor = page.next_cursor;
  }
  return found;
}

export async function withSession(attempt) {
  for (let refreshed = false; ;) {
    try {
      return await attempt();
    } catch (problem) {
      if (problem.code === "csrf" && !refreshed) refreshed = true;
      else if (problem.status !== 401) throw problem;
      // Another tab may have signed in meanwhile.
      if (!(await checkSession())) await signedInAgain();
    }
  }
}

/** Whether the server refused only for now, so that the same request can be sent again unasked. */
export const isTransient = (problem) => TRANSIENT.includes(problem.code);

/** Waits as long as the server asked, and a little more, or all whom it refused would come back together. */
export async function backOff(problem) {
  delays.set([...delays.get(), problem]);
  await new Promise((resolve) => setTimeout(resolve, ((problem.retry_after ?? 1) + Math.random()) * 1000));
  delays.set(delays.get().filter((each) => each !== problem));
}

export async function checkSession() {
  try {
    adopt(await (await once("GET", endpoint("session"))).json());
    return true;
  } catch (problem) {
    if (problem.status !== 401) throw problem;
    expired.set(session.get() != null);
    return false;
  }
}

export async function signIn(credentials) {
  adopt(await (await once("POST", endpoint("session"), credentials)).json());
}

export async function signOut() {
  await remove("session");
  sessionStorage.clear();
  location.assign("/");
}

export function problemOf(status, text) {
  try {
    const said = JSON.parse(text);
    if (said.code) return new Problem({ ...said, status });
  } catch {
    // A proxy answered in the server's place.
  }
  if (!status || status >= 502) return connectionLost();
  return new Problem({ status, code: "http", detail: t("The server answered with error {status}.", { status }) });
}

function connectionLost() {
  if (online.get()) {
    online.set(false);
    const timer = setInterval(async () => {
      if (!(await fetch("/readyz").catch(() => null))?.ok) return;
      clearInterval(timer);
      online.set(true);
    }, 1500);
  }
  return new Problem({ code: "offline", detail: t("Citewell cannot be reached."), hint: t("What you typed is kept.") });
}

function call(method, address, body, headers) {
  return withSession(async () => {
    const response = await once(method, address, body, headers);
    return response.status === 204 ? null : response.json();
  });
}

async function once(method, address, body, headers) {
  const response = await fetch(address, {
    method,
    body: body === undefined ? undefined : JSON.stringify(body),
    headers: { ...(body === undefined ? {} : { "Content-Type": "application/json" }), ...csrfHeader(), ...headers },
  }).catch(() => null);
  if (!response?.ok) throw problemOf(response?.status, await response?.text());
  return response;
}

function adopt(current) {
  const before = session.get();
  if (before && (before.name !== current.name || before.tenant !== current.tenant)) {
    // Nothing that one person saw, typed or had waiting may pass to the next.
    sessionStorage.clear();
    location.assign("/");
    throw new Problem({ code: "other_user", detail: t("Someone else has signed in.") });
  }
  if (JSON.stringify(before) !== JSON.stringify(current)) session.set(current);
  expired.set(false);
}

function signedInAgain() {
  return new Promise((resolve) => {
    const stop = expired.listen((still) => still || (stop(), resolve()));
  });
}
