// The public API. A request that meets an ended session waits for the user to sign in again, and then goes on.
import { t } from "./i18n.js";
import { url } from "./router.js";
import { store } from "./store.js";

/** Who is signed in. It stays set when the session ends, so that the views keep their state. */
export const session = store(/** @type {Api.Session | null} */ (null));
export const expired = store(false);
/** Whether the last session ended because its user was disabled. */
export const disabled = store(false);
export const online = store(true);
/** The refusals that are being waited out. */
export const delays = store(/** @type {ShownError[]} */ ([]));

const LAST_USER = "user";
export const REFUSED_FILES = "refused-files";
const TRANSIENT = ["queue_full", "too_many_requests", "outage"];

export class Problem extends Error {
  /** @param {ShownError} problem */
  constructor({ status = 0, code = "", detail, hint = "", retry_after }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.detail = detail;
    this.hint = hint;
    this.retry_after = retry_after;
  }
}

/** The signed-in user, for the views, which are shown only once there is one. */
export function currentUser() {
  const user = session.get();
  if (!user) throw new Error("Nobody is signed in.");
  return user;
}

/** @type {(path: string, query?: Dict) => string} */
export const endpoint = (path, query) => url(`/v1/${path}`, query);
/** @param {string} name */
export const named = (name) => encodeURIComponent(name);
export const csrfHeader = () => ({ "Citewell-CSRF": session.get()?.csrf_token ?? "" });

/** @type {<Path extends string>(path: Api.Route<"get", Path>, query?: Dict) => Promise<Api.Response<"get", Path>>} */
export const get = (path, query) => call("GET", endpoint(path, query));
/** @type {<Path extends string>(path: Api.Route<"post", Path>, body?: unknown, headers?: Dict<string>) => Promise<Api.Response<"post", Path>>} */
export const post = (path, body, headers) => call("POST", endpoint(path), body, headers);
/** @type {<Path extends string>(path: Api.Route<"put", Path>, body: unknown) => Promise<Api.Response<"put", Path>>} */
export const put = (path, body) => call("PUT", endpoint(path), body);
/** @type {<Path extends string>(path: Api.Route<"patch", Path>, body: unknown) => Promise<Api.Response<"patch", Path>>} */
export const patch = (path, body) => call("PATCH", endpoint(path), body);
/** @type {<Path extends string>(path: Api.Route<"delete", Path>, query?: Dict) => Promise<Api.Response<"delete", Path>>} */
export const remove = (path, query) => call("DELETE", endpoint(path, query));
/** @type {(path: string, query?: Dict) => Promise<Blob>} */
export const blob = (path, query) => withSession(async () => (await once("GET", endpoint(path, query))).blob());

/**
 * Every page of a list.
 * @template {string} Path
 * @template {keyof Api.Get<Path>} Field
 * @param {Api.Route<"get", Path>} path
 * @param {Field} field
 * @returns {Promise<Api.Item<Path, Field>[]>}
 */
export async function all(path, field, query = {}) {
  const found = [];
  for (let cursor = ""; cursor != null;) {
    const page = await get(String(path), { ...query, cursor });
    found.push(...page[field]);
    cursor = page.next_cursor;
  }
  return found;
}

/**
 * @template T
 * @param {() => Promise<T>} attempt
 */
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

/**
 * Whether the server refused only for now, so that the same request can be sent again unasked.
 * @param {ShownError} problem
 */
export const isTransient = (problem) => TRANSIENT.includes(problem.code ?? "");

/**
 * Waits as long as the server asked, and a little more, or all whom it refused would come back together.
 * @param {ShownError} problem
 */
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
    // Only a valid session is rate-limited, so the app can open for whom this tab last had, until it may ask again.
    if (problem.status === 429 && !session.get()) session.set(JSON.parse(sessionStorage.getItem(LAST_USER) ?? "null"));
    if (problem.status !== 401) throw problem;
    sessionStorage.removeItem(LAST_USER);
    disabled.set(problem.code === "user_disabled");
    expired.set(session.get() != null);
    return false;
  }
}

/** @param {{key?: string, code?: string, replace?: boolean}} credentials */
export async function signIn(credentials) {
  adopt(await (await once("POST", endpoint("session"), credentials)).json());
}

export async function signOut() {
  await remove("session");
  localStorage.removeItem(REFUSED_FILES);
  sessionStorage.clear();
  location.assign("/");
}

/**
 * @param {number | undefined} status
 * @param {string} [text]
 */
export function problemOf(status, text = "") {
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

/**
 * @param {Parameters<typeof once>} request
 * @returns {Promise<any>}
 */
function call(...request) {
  return withSession(async () => {
    const response = await once(...request);
    return response.status === 204 ? null : response.json();
  });
}

/**
 * @param {string} method
 * @param {string} address
 * @param {unknown} [body]
 * @param {Dict<string>} [headers]
 */
async function once(method, address, body, headers) {
  const response = await fetch(address, {
    method,
    body: body === undefined ? undefined : JSON.stringify(body),
    headers: { ...(body === undefined ? {} : { "Content-Type": "application/json" }), ...csrfHeader(), ...headers },
  }).catch(() => null);
  if (!response?.ok) throw problemOf(response?.status, await response?.text());
  return response;
}

/** @param {Api.Session} current */
function adopt(current) {
  const before = session.get();
  if (before && (before.name !== current.name || before.tenant !== current.tenant)) {
    // Nothing that one person saw, typed or had waiting may pass to the next.
    sessionStorage.clear();
    location.assign("/");
    throw new Problem({ code: "other_user", detail: t("Someone else has signed in.") });
  }
  if (JSON.stringify(before) !== JSON.stringify(current)) session.set(current);
  sessionStorage.setItem(LAST_USER, JSON.stringify({ ...current, csrf_token: "" }));
  disabled.set(false);
  expired.set(false);
}

/** @returns {Promise<void>} */
function signedInAgain() {
  return new Promise((resolve) => {
    const stop = expired.listen((still) => still || (stop(), resolve()));
  });
}
