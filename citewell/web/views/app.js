// The root: signing in, and then the navigation beside the view that the address names.
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { checkSession, delays, expired, isTransient, online, session, signIn } from "../lib/api.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { useLocation } from "../lib/router.js";
import { useStore } from "../lib/store.js";
import { IconButton } from "../components/icon.js";
import { lazy } from "../components/lazy.js";
import { Page } from "../components/page.js";
import { Empty, ErrorNotice, Loaded, Notice, Spinner, problemText } from "../components/states.js";
import { Approvals } from "./approvals.js";
import { Chat } from "./chat/chat.js";
import { HandoffNews } from "./handoffs/news.js";
import { Brand, Navigation } from "./navigation.js";
import { Search } from "./search.js";
import { SignIn, SignInAgain, SwitchUser, findSignOn, signOnFailure } from "./sign-in.js";
import { VersionPage } from "./viewer/viewer.js";

/** @type {[RegExp, (props: any) => Children][]} */
const ROUTES = [
  [/^(?:\/chat(?:\/(?<id>\w+))?)?$/, Chat],
  [/^\/search$/, Search],
  [/^\/library$/, lazy(() => import("./library/library.js"), "Library")],
  [/^\/library\/playbooks$/, lazy(() => import("./playbooks/playbooks.js"), "Playbooks")],
  [/^\/library\/playbooks\/(?<name>[^/]+)$/, lazy(() => import("./playbooks/playbook.js"), "Playbook")],
  [/^\/library\/lessons$/, lazy(() => import("./lessons/lessons.js"), "Lessons")],
  [/^\/library\/lessons\/(?<id>\w+)$/, lazy(() => import("./lessons/lesson.js"), "Lesson")],
  [/^\/documents\/(?<id>\w+)$/, lazy(() => import("./library/document.js"), "Document")],
  [/^\/documents\/(?<id>\w+)\/versions\/(?<number>\d+)$/, VersionPage],
  [/^\/reports$/, lazy(() => import("./reports/reports.js"), "Reports")],
  [/^\/reports\/templates$/, lazy(() => import("./reports/templates.js"), "Templates")],
  [
    /^\/reports\/(?:new-template|templates\/(?<name>[^/]+))$/,
    lazy(() => import("./reports/template-editor.js"), "TemplateEditor"),
  ],
  [/^\/reports\/schedules$/, lazy(() => import("./reports/schedules.js"), "Schedules")],
  [/^\/reports\/schedules\/(?<id>\w+)$/, lazy(() => import("./reports/schedules.js"), "Schedule")],
  [/^\/reports\/(?<id>\w+)$/, lazy(() => import("./reports/report.js"), "Report")],
  [/^\/approvals(?:\/(?<id>\w+))?$/, Approvals],
  [/^\/handoffs$/, lazy(() => import("./handoffs/handoffs.js"), "Handoffs")],
  [/^\/handoffs\/(?<id>\w+)$/, lazy(() => import("./handoffs/handoff.js"), "Handoff")],
  [/^\/traces\/(?<id>\w+)$/, lazy(() => import("./trace/trace.js"), "Trace")],
  [/^\/admin(?:\/(?<section>\w+))?$/, lazy(() => import("./admin/admin.js"), "Admin")],
  [/^\/account$/, lazy(() => import("./account/account.js"), "Account")],
];

const clearFragment = () => history.replaceState(null, "", location.pathname + location.search);

/** Uses the code of a sign-in link, if the address has one. Gives the code, and why it or a sign-on was refused. */
async function enter() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const code = fragment.get("code");
  await Promise.all([findSignOn(), code || checkSession()]);
  if (!code && !fragment.has("sign_on")) return {};
  if (!code) return (clearFragment(), { refusal: signOnFailure(fragment.get("sign_on")) });
  const refusal = await signIn({ code }).then(
    () => null,
    (problem) => ([401, 409].includes(problem.status) ? problem : Promise.reject(problem)),
  );
  clearFragment();
  if (refusal) await checkSession();
  return { code, refusal };
}

export function App() {
  const entering = useLoad(enter, []);
  const me = useStore(session);
  useEffect(() => {
    addEventListener("hashchange", entering.reload);
    addEventListener("focus", () => checkSession().catch(() => {}));
  }, []);
  const { code, refusal } = entering.data ?? {};
  const offered = refusal?.code === "already_signed_in";
  if (me) return html`<${Shell} />${offered && html`<${SwitchUser} code=${code} onClose=${entering.reload} />`}`;
  if (entering.error && isTransient(entering.error)) {
    return html`<main class="door">
      <div class="card stack sign-in" role="status">
        <img src="/static/icon.svg" alt="" width="44" height="44" />
        <h1>${t("Citewell opens in a moment")}</h1>
        <p>${problemText(entering.error)}</p>
        <${Spinner}>${t("Citewell tries again by itself.")}<//>
      </div>
    </main>`;
  }
  return html`<main class="door">
    <${Loaded} load=${entering}>${() => html`<${SignIn} refusal=${refusal} />`}<//>
  </main>`;
}

function Shell() {
  const { path } = useLocation();
  const [menuOpen, setMenuOpen] = useState(false);
  /** @type {Ref<HTMLElement>} */
  const main = useRef(null);
  const isOnline = useStore(online);
  const hasExpired = useStore(expired);
  useEffect(() => {
    setMenuOpen(false);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [path]);
  const skip = (event) => (event.preventDefault(), main.current?.focus());
  const closeMenu = (event) => (event.key === "Escape" || event.target.closest("nav a")) && setMenuOpen(false);
  return html`<div
    class="shell ${menuOpen ? "menu-open" : ""}"
    onClick=${closeMenu}
    onKeyDown=${(event) => event.key === "Escape" && closeMenu(event)}
  >
    <a class="skip" href="#main" onClick=${skip}>${t("Skip to the content")}</a>
    <header class="top">
      <${IconButton}
        icon=${menuOpen ? "close" : "menu"}
        label=${t("Menu")}
        aria-expanded=${menuOpen}
        onClick=${() => setMenuOpen(!menuOpen)}
      />
      <${Brand} />
    </header>
    <${Navigation} />
    <main id="main" ref=${main} tabindex="-1">
      <div role="status">
        ${!isOnline && html`<p class="offline">${t("The connection is lost. Citewell keeps trying, and what you typed is kept.")}</p>`}
        <${Delay} />
        <${HandoffNews} />
      </div>
      <${View} key=${path} path=${path.replace(/\/$/, "")} />
    </main>
    ${hasExpired && html`<${SignInAgain} />`}
  </div>`;
}

function Delay() {
  const [cause] = useStore(delays);
  return (
    cause &&
    html`<div class="delay">
      <${Notice} tone="info">${problemText(cause)} <strong>${t("Citewell tries again by itself.")}</strong><//>
    </div>`
  );
}

function View({ path }) {
  const [error, reset] = useErrorBoundary(console.error);
  if (error)
    return html`<${Page} title=${t("Something went wrong.")}><${ErrorNotice} error=${error} retry=${reset} /><//>`;
  const [pattern, Shown] = ROUTES.find(([each]) => each.test(path)) ?? [];
  if (Shown) return html`<${Shown} ...${pattern?.exec(path)?.groups} />`;
  return html`<${Page} title=${t("Not found")}>
    <${Empty} icon="question" title=${t("There is no such page")}><a href="/">${t("Go to the chat")}</a><//>
  <//>`;
}
