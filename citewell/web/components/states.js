// What a view shows while it loads, when it fails, and when it has nothing.
import { isTransient } from "../lib/api.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { forReader, isAdmin } from "../lib/messages.js";
import { language } from "../lib/preferences.js";
import { Icon } from "./icon.js";

// The server words its errors in English. In another language, these say first what kind of error it is.
/** @type {Dict<string>} */
const BY_CODE = {
  invalid_key: t("This key is not valid."),
  invalid_link: t("This link has been used, or has expired."),
  user_disabled: t("Your account is disabled. Ask an admin."),
  only_way_in: t("This is your only way to sign in."),
  last_admin: t("There has to be another admin first."),
  bad_name: t("That name cannot be used."),
  user_exists: t("That name is taken."),
  question_too_long: t("The question is too long."),
  damaged_file: t("The file could not be read."),
  locked_file: t("The file is locked with a password."),
  changed_meanwhile: t("Someone else changed this meanwhile, so nothing was saved."),
  empty_file: t("The file is empty."),
};
/** @type {Record<number, string>} */
const BY_STATUS = {
  403: t("You are not allowed to do this."),
  404: t("This does not exist, or you may not see it."),
  409: t("This cannot be done now."),
  413: t("This is too large."),
  415: t("This kind of file is not supported."),
  422: t("Please check what you entered."),
  429: t("A limit has been reached."),
  503: t("The server cannot do this just now."),
};

/**
 * A hint names commands and fields between backticks.
 * @param {string} hint
 */
export const withCode = (hint) =>
  hint.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? html`<code>${piece}</code>` : piece));

const ASK_ADMIN = t("Try again later. If it lasts, tell an admin.");
const SPLIT = t("Split the file, or ask an admin to raise the limit.");
const SIMPLIFY = t("The tables could not be queried. Try a simpler question, or tell an admin.");
/**
 * What an employee is told in place of a hint that is meant for an operator.
 * @type {Dict<string>}
 */
const ADVICE = { file_too_large: SPLIT, parse_timeout: SPLIT, parse_memory: SPLIT };
/** @type {Dict<string>} */
const CAUSES = {
  no_mail_server: t("Mail is not set up. Ask an admin."),
  strict_refused: t("This must be answered with every check, and that is not possible just now. Try again later."),
  sql_failed: SIMPLIFY,
  sql_timeout: SIMPLIFY,
  sql_memory: SIMPLIFY,
};

/**
 * The server's faults name its parts, and a refused request that points to the API's description names a field.
 * @param {ShownError} error
 * @param {string} kind
 */
function forEmployee({ status = 0, code = "", detail = "", hint = "" }, kind) {
  if (CAUSES[code]) return [CAUSES[code]];
  if (code === "outage") return [kind];
  if (status >= 500 && code !== "queue_full") return [`${kind} ${ASK_ADMIN}`];
  const cause = hint.includes("/openapi.json") ? "" : forReader(detail);
  return cause ? [cause, ADVICE[code] ?? forReader(hint)] : [kind];
}

/** @param {ShownError} error */
export function problemText(error) {
  const kind = BY_CODE[error.code ?? ""] ?? BY_STATUS[error.status ?? 0] ?? t("Something went wrong.");
  const [cause, hint] =
    isAdmin() || !error.status ? [error.detail ?? error.message, error.hint] : forEmployee(error, kind);
  const said = [cause, hint ? withCode(` ${hint}`) : ""];
  return language === "en" || !error.status || hint === undefined ? said : [kind, " (", said, ")"];
}

/** @param {{tone?: Tone, icon?: IconName, role?: string, children?: Children}} props */
export const Notice = ({ tone = "info", icon, role, children }) =>
  html`<div class="notice ${tone}" role=${role}>
    <${Icon} name=${icon ?? (tone === "info" ? "info" : tone === "good" ? "check" : "alert")} />
    <div>${children}</div>
  </div>`;

/** @param {{error: Maybe<ShownError>, retry?: () => unknown}} props */
export const ErrorNotice = ({ error, retry }) =>
  error &&
  html`<${Notice} tone="bad" role="alert">
    ${problemText(error)}${" "}
    ${retry && ![403, 404].includes(error.status ?? 0) && html`<button type="button" class="link" onClick=${retry}>${t("Try again")}</button>`}
  <//>`;

/** @param {{children?: Children}} props */
export const Spinner = ({ children }) =>
  html`<p class="working" role="status"><span class="spinner" />${children ?? t("Loading")}</p>`;

/** @typedef {{icon: IconName, title: string, children?: Children}} EmptyProps */

/** @param {EmptyProps} props */
export const Empty = ({ icon, title, children }) =>
  html`<div class="empty">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    ${children && html`<p>${children}</p>`}
  </div>`;

/**
 * `children` is a function of the data.
 * @template T
 * @param {{load: Load<T>, children: (data: NoInfer<Exclude<T, undefined>>) => Children}} props
 */
export function Loaded({ load, children }) {
  // The notice above the page gives the cause, and the request is sent again by itself.
  if (load.error && isTransient(load.error)) return html`<div class="loading"><${Spinner}>${t("Waiting")}<//></div>`;
  if (load.error) return html`<${ErrorNotice} error=${load.error} retry=${load.reload} />`;
  return load.data === undefined
    ? html`<div class="loading"><${Spinner} /></div>`
    : children(/** @type {Exclude<T, undefined>} */ (load.data));
}

/** @param {{list: {data?: {hasMore: boolean}, more: () => void}}} props */
export const ShowMore = ({ list }) =>
  list.data?.hasMore && html`<button type="button" class="more" onClick=${list.more}>${t("Show more")}</button>`;

/** @param {{tone?: Tone, children: Children}} props */
export const Badge = ({ tone = "", children }) => html`<span class="badge ${tone}">${children}</span>`;

/**
 * What `load` gives, or its `field`, a `row` each. The other props are for `Empty`.
 * @template {Dict} T
 * @param {EmptyProps & {load: Load<T>, field?: keyof NoInfer<T>, row: (item: any) => Children}} props
 */
export const LoadedList = ({ load, field, row, ...empty }) =>
  html`<${Loaded} load=${load}>
    ${(data) => {
      /** @type {any} */
      const items = field ? data[field] : data;
      return items.length
        ? html`<ul class="list">
            ${items.map(row)}
          </ul>`
        : html`<${Empty} ...${empty} />`;
    }}
  <//>`;
