import { all } from "../../lib/api.js";
import { moment } from "../../lib/format.js";
import { useLoad, usePages } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { Page, Section } from "../../components/page.js";
import { Badge, LoadedList, ShowMore } from "../../components/states.js";
import { Status, partiesOf } from "./labels.js";

const poll = () => 10_000;

const row = (handoff) =>
  html`<li key=${handoff.id}>
    <div class="grow">
      <a class="clamped" href="/handoffs/${handoff.id}">${handoff.package?.goal || t("Handoff")}</a>
      <small>${partiesOf(handoff)} · ${moment(handoff.created_at)}</small>
    </div>
    ${handoff.unread && html`<${Badge} tone="info">${t("New")}<//>`}
    <${Status} status=${handoff.status} />
  </li>`;

async function loadInbox() {
  const open = await Promise.all(["offered", "accepted"].map((status) => all("handoffs", "handoffs", { status })));
  return [...(await all("handoffs", "handoffs", { unread: true })), ...open.flat().filter((each) => each.may_decide)];
}

export function Handoffs() {
  const inbox = useLoad(loadInbox, [], { poll });
  const list = usePages("handoffs", "handoffs", {}, { poll });
  return html`<${Page}
    title=${t("Handoffs")}
    lead=${t("Work that was passed on, with what is known of it so far.")}
    narrow
  >
    <${Section} title=${t("For you")}
      ><${LoadedList} load=${inbox} row=${row} icon="check" title=${t("Nothing is waiting for you")}
    /><//>
    <${Section} title=${t("All handoffs")}>
      <${LoadedList} load=${list} field="items" row=${row} icon="handoff" title=${t("No handoffs yet")}>
        ${t("Hand a question or a task over from “More” under its answer.")}
      <//>
      <${ShowMore} list=${list} />
    <//>
  <//>`;
}
