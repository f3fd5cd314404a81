// Each passage's way from candidate to citation.
import { useState } from "preact/hooks";
import { get } from "../../lib/api.js";
import { placeOf } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { CiteLink } from "../../components/citations.js";
import { ScrollArea } from "../../components/page.js";
import { Badge, Empty } from "../../components/states.js";

const SHOWN = 10;

/** Each step, with what it means for a passage to get no further than the step before. */
const STEPS = [
  ["keywords", t("Keywords")],
  ["vectors", t("Meaning")],
  ["fused", t("Merged"), t("Ranked too low to be merged")],
  ["reranked", t("Reranked"), t("Not reranked")],
  ["context", t("Evidence"), t("Ranked too low to be evidence")],
  ["prompt", t("Shown to the model")],
  ["answered", t("Cited"), t("Evidence, but not cited")],
];
const DROPS = {
  duplicate: t("Repeats a better passage"),
  rank: t("Ranked too low to be evidence"),
  budget: t("No room in the evidence"),
  window: t("No room in the model's window"),
  restricted: t("Restricted, and not needed"),
  other_version: t("Not in force on that day"),
  other_period: t("About another period"),
  other_subject: t("About another subject"),
  other_code: t("About another code"),
};
export const OVERRULED = {
  in_force: t("Overruled by a version in force"),
  shared: t("Overruled by a shared document"),
  authority: t("Overruled by higher authority"),
  date: t("Overruled by a later document"),
};

export function pathsOf(spans, steps = STEPS) {
  const paths = new Map();
  for (const { stage, candidates } of spans) {
    const step = stage.split("_")[0];
    candidates.forEach((candidate, at) => {
      const cite = [candidate.document_id, candidate.version, candidate.chunk].join(".");
      const path = paths.get(cite) ?? paths.set(cite, { ...candidate, cite, ranks: {}, dropped: null }).get(cite);
      if (candidate.dropped) path.dropped = candidate.dropped;
      else if (step === "context") path.dropped = null;
      if (!candidate.dropped || step === "reranked") path.ranks[step] = Math.min(path.ranks[step] ?? Infinity, at + 1);
    });
  }
  for (const path of paths.values()) path.reached = steps.findLastIndex(([step]) => path.ranks[step]);
  const rank = (path) => path.ranks[steps[path.reached]?.[0]] ?? 0;
  return [...paths.values()].sort((a, b) => b.reached - a.reached || rank(a) - rank(b));
}

function outcomeOf({ dropped, ranks, reached }, steps) {
  if (ranks.answered) return [OVERRULED[dropped] ? "warn" : "good", t("Cited")];
  if (dropped) return ["", DROPS[dropped] ?? OVERRULED[dropped] ?? dropped];
  return ["", steps.slice(reached + 1).find(([, , missed]) => missed)?.[2] ?? t("Ranked")];
}

export function Passages({ spans }) {
  const [all, setAll] = useState(false);
  const steps = STEPS.filter(([step]) => spans.some(({ stage }) => stage.split("_")[0] === step));
  const paths = pathsOf(spans, steps);
  if (!paths.length) return html`<${Empty} icon="nothing" title=${t("No passage that you may read was considered")} />`;
  const columns = steps.filter(([step]) => step !== "answered");
  const row = (path) => {
    const [tone, outcome] = outcomeOf(path, steps);
    const said = () =>
      html`<${Badge} tone=${tone}>${outcome}<//>${tone === "warn" && html`<small>${OVERRULED[path.dropped]}</small>`}`;
    return html`<tr key=${path.cite}>
      <td>
        <${CiteLink} cite=${path.cite}>${path.key}<//><${Excerpt} ...${path} />
        <div class="instead">${said()}</div>
      </td>
      ${columns.map(([step]) => html`<td class="step">${path.ranks[step] ? html`<span class="rank ${tone}">${path.ranks[step]}</span>` : html`<span class="quiet">–</span>`}</td>`)}
      <td class="optional">${said()}</td>
    </tr>`;
  };
  return html`
    <${ScrollArea} label=${t("The passages")}>
      <table class="paths">
        <thead>
          <tr>
            <th scope="col">${t("Passage")}</th>
            ${columns.map(([, name]) => html`<th scope="col" class="step">${name}</th>`)}
            <th scope="col" class="optional">${t("Outcome")}</th>
          </tr>
        </thead>
        <tbody>
          ${(all ? paths : paths.slice(0, SHOWN)).map(row)}
        </tbody>
      </table>
    <//>
    ${!all && paths.length > SHOWN && html`<button type="button" class="more" onClick=${() => setAll(true)}>${t("Show all {count}", { count: paths.length })}</button>`}
  `;
}

/** A trace holds no document's words, so they are fetched with the reader's own permission. */
function Excerpt({ document_id, version, chunk }) {
  const { data } = useLoad(() => get(`documents/${document_id}/versions/${version}/chunks/${chunk}`), []);
  const where = [t("version {number}", { number: version }), data && placeOf(data.source), data?.text.slice(0, 120)];
  return html`<small class="opening">${where.filter(Boolean).join(" · ")}</small>`;
}
