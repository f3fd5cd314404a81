import { useEffect } from "preact/hooks";
import { currentUser, get } from "../lib/api.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { useLocation } from "../lib/router.js";
import { countsChanged } from "../lib/store.js";
import { Icon } from "../components/icon.js";
import { AccountMenu } from "./account/menu.js";
import { History } from "./chat/history.js";

const POLL_MS = 20_000;

export const Brand = () => html`<a class="brand" href="/"><img src="/static/icon.svg" alt="" />Citewell</a>`;

export function usePendingItems(list, query) {
  const load = useLoad(async () => (list ? (await get(list, query))[list] : []), [list], { poll: () => POLL_MS });
  useEffect(() => countsChanged.listen(load.reload), []);
  return load.data ?? [];
}

export function Navigation() {
  const { path } = useLocation();
  const isAdmin = currentUser().role === "admin";
  const approvals = usePendingItems("approvals");
  const handoffs = usePendingItems("handoffs", { status: "offered" }).filter((each) => each.may_decide);
  const lessons = usePendingItems(isAdmin && "lessons", { status: "proposed" });
  const item = (href, pattern, icon, name, count) =>
    html`<li>
      <a href=${href} aria-current=${pattern.test(path) ? "page" : undefined}>
        <${Icon} name=${icon} />${name}${count > 0 && html`<span class="count">${count}</span>`}
      </a>
    </li>`;
  return html`<nav class="navigation" aria-label=${t("Main")}>
    <${Brand} />
    <ul>
      ${item("/", /^\/(chat\/?)?$/, "plus", t("New chat"))} ${item("/search", /^\/search/, "search", t("Search"))}
      ${item("/library", /^\/(library|documents)/, "library", t("Library"))}
      ${lessons.length > 0 && item("/library/lessons?status=proposed", /^$/, "lesson", t("Lessons to review"), lessons.length)}
      ${item("/reports", /^\/reports/, "reports", t("Reports"))}
      ${item("/approvals", /^\/approvals/, "approvals", t("Approvals"), approvals.length)}
      ${item("/handoffs", /^\/handoffs/, "handoff", t("Handoffs"), handoffs.length)}
      ${isAdmin && item("/admin", /^\/admin/, "admin", t("Admin"))}
    </ul>
    <${History} path=${path} />
    <${AccountMenu} />
  </nav>`;
}
