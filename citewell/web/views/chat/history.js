// The user's past conversations, and a search of them.
import { useEffect, useState } from "preact/hooks";
import { usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { url } from "../../lib/router.js";
import { Loaded, ShowMore } from "../../components/states.js";
import { conversationsChanged } from "./conversation.js";

const TYPING_MS = 200;

export function History({ path }) {
  const [typed, setTyped] = useState("");
  const [search, setSearch] = useState("");
  useEffect(() => {
    const timer = setTimeout(setSearch, TYPING_MS, typed.trim());
    return () => clearTimeout(timer);
  }, [typed]);
  const list = usePages("conversations", "conversations", { search });
  useEffect(() => conversationsChanged.listen(list.reload), []);
  const link = ({ id, title, match }) =>
    html`<li key=${id}>
      <a
        href=${url(`/chat/${id}`, { turn: match?.run_id })}
        title=${title}
        aria-current=${path === `/chat/${id}` ? "page" : undefined}
        ><span>${title}</span>${match && html`<small>${match.excerpt}</small>`}</a
      >
    </li>`;
  const none = search ? t("No conversation has these words.") : t("Your conversations will be listed here.");
  return html`<div class="conversations">
    <h2>${t("Conversations")}</h2>
    <input
      type="search"
      maxlength="200"
      aria-label=${t("Find a conversation")}
      placeholder=${t("Find a conversation")}
      value=${typed}
      onInput=${(event) => setTyped(event.currentTarget.value)}
    />
    <${Loaded} load=${list}>
      ${({ items }) =>
        items.length
          ? html`<ul>
              ${items.map(link)}
            </ul>`
          : html`<small>${none}</small>`}
    <//>
    <${ShowMore} list=${list} />
  </div>`;
}
