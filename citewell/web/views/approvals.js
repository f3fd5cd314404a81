import { useRef } from "preact/hooks";
import { get } from "../lib/api.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/i18n.js";
import { Approval, ApprovalCard } from "../components/approval.js";
import { Page } from "../components/page.js";
import { Empty, Loaded } from "../components/states.js";

export const Approvals = ({ id }) =>
  html`<${Page} title=${t("Approvals")} lead=${t("Nothing here happens until a person agrees to it.")} narrow>
    ${id ? html`<${Approval} id=${id} />` : html`<${Pending} />`}
  <//>`;

function Pending() {
  // A card keeps its place once it is decided, so that the next one never moves under the pointer.
  const seen = useRef(new Map());
  const refresh = async () => {
    const { approvals } = await get("approvals");
    const settled = [...seen.current.values()].filter(
      ({ id, status }) => status === "pending" && !approvals.some((each) => each.id === id),
    );
    for (const { id } of settled)
      await get(`approvals/${id}`).then(
        (now) => approvals.push(now),
        () => seen.current.delete(id),
      );
    for (const approval of approvals) seen.current.set(approval.id, approval);
    return [...seen.current.values()];
  };
  const load = useLoad(refresh, [], { poll: () => 5000 });
  return html`<${Loaded} load=${load}>
    ${(approvals) =>
      approvals.length
        ? approvals.map((approval) => html`<${ApprovalCard} key=${approval.id} approval=${approval} />`)
        : html`<${Empty} icon="approvals" title=${t("Nothing is waiting for you")}
            >${t("When a task wants to send or change something, it asks here first.")}<//
          >`}
  <//>`;
}
