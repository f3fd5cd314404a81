import { duration } from "../../lib/format.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { forReader } from "../../lib/messages.js";

const STAGES = {
  understood: t("Understand the question"),
  spelling: t("Check the spelling"),
  plan: t("Plan the search"),
  embed: t("Embed the question"),
  keywords: t("Search by keywords"),
  keywords_chosen: t("Keywords in chosen documents"),
  keywords_sources: t("Keywords from the glossary"),
  keywords_glossary: t("Keywords in financial documents"),
  keywords_statement: t("Find a financial statement"),
  keywords_file_name: t("Search by file name"),
  keywords_file: t("Keywords in the named file"),
  vectors_file: t("Meaning in the named file"),
  vectors: t("Search by meaning"),
  vectors_chosen: t("Meaning in chosen documents"),
  permitted: t("Check permissions"),
  dated: t("Choose the versions"),
  fused: t("Merge the results"),
  reranked: t("Rerank"),
  context: t("Choose the evidence"),
  figure: t("Read figures"),
  quoted: t("Find the quote"),
  conflicts: t("Look for conflicts"),
  route: t("Choose how to answer"),
  cache: t("Look in the cache"),
  prompt: t("Build the prompt"),
  written: t("Write and check"),
  playbook: t("Choose a playbook"),
  vetted: t("Check the plan"),
  tools: t("Use tools"),
  answered: t("Cite"),
};

export function Waterfall({ spans }) {
  let clock = 0;
  const bars = spans.map((span) => {
    const start = span.started == null ? clock : span.started * 1000;
    clock = start + span.milliseconds;
    return { ...span, start, end: clock };
  });
  const first = Math.min(...bars.map((bar) => bar.start));
  const total = Math.max(...bars.map((bar) => bar.end - first), 1);
  const share = (milliseconds) => `${(milliseconds / total) * 100}%`;
  return html`<ol class="card waterfall">
    ${bars.map(
      ({ stage, note, start, milliseconds }) =>
        html`<li>
          <span>${STAGES[stage] ?? stage}</span>
          <span class="lane"><span style=${{ left: share(start - first), width: share(milliseconds) }} /></span>
          <span class="number quiet">${duration(milliseconds)}</span>
          ${note && html`<small>${forReader(note)}</small>`}
        </li>`,
    )}
    <li><strong>${t("In all")}</strong><span /><strong class="number">${duration(total)}</strong></li>
  </ol>`;
}
