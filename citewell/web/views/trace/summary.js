// A trace in plain words: what was found, what was used, and what was doubted.
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { forReader } from "../../lib/messages.js";
import { Facts } from "../../components/page.js";
import { OVERRULED, pathsOf } from "./passages.js";

const NAMED = 5;

/** A trace that was stored before there were five verdicts has two. */
export const verdictOf = ({ verdict, supported }) => verdict ?? (supported ? "supported" : "refuted");

function passages(paths) {
  const keys = [...new Set(paths.map(({ key }) => key.replace(/^attached\/\d+\//, "")))];
  const more = keys.length > NAMED && t("{count} more", { count: keys.length - NAMED });
  const values = { count: paths.length, names: [...keys.slice(0, NAMED), more].filter(Boolean).join(", ") };
  return paths.length === 1 ? t("1 passage, in {names}.", values) : t("{count} passages, in {names}.", values);
}

export function Summary({ question, spans, drafts }) {
  const paths = pathsOf(spans);
  const has = (stage) => spans.some((span) => span.stage === stage);
  const some = (test, otherwise) => (paths.some(test) ? passages(paths.filter(test)) : otherwise);
  const verdicts = drafts.calls.flatMap((call) => call.verdicts);
  const judged = (...names) => verdicts.filter((each) => names.includes(verdictOf(each)));
  const sentences = (name) =>
    judged(name).map(({ sentence, detail }) => html`<p><q>${sentence}</q> <small>${forReader(detail)}</small></p>`);
  const checked = [
    [judged("supported").length, (count) => t("Sentences that the sources confirm: {count}.", { count })],
    [judged("derived").length, (count) => t("Sentences worked out from their figures: {count}.", { count })],
  ].flatMap(([count, worded]) => (count ? [worded(count)] : []));
  const searched = drafts.searched.length ? [...new Set(drafts.searched)] : [question];
  const isReused = spans.some(({ stage, note }) => stage === "cache" && note === "hit");
  // What a tool finds goes straight to the model, and is in no `prompt` span.
  const wasRead = ({ ranks, dropped }) => ranks.prompt || ranks.answered || (ranks.context && dropped !== "window");
  const lackedRoom = (path) => ["budget", "window"].includes(path.dropped) && !wasRead(path);
  const facts = [
    [
      t("Reused"),
      isReused && t("This answer was written and checked earlier, for the same question and the same evidence."),
    ],
    [t("Searched for"), searched.map((query) => html`<p><q>${query}</q></p>`)],
    [t("Found"), some(() => true, t("Nothing in the documents that you may read."))],
    [t("Read by the model"), !isReused && has("prompt") && some(wasRead)],
    [t("Left out for lack of room"), some(lackedRoom)],
    [t("Cited"), has("answered") && !isReused && some(({ ranks }) => ranks.answered, t("No passage."))],
    [t("Overruled"), some(({ dropped }) => dropped in OVERRULED)],
    [t("Checked"), checked.join(" ")],
    [t("Not verified"), sentences("unverified")],
    [t("Rewritten or removed"), sentences("refuted")],
  ];
  return html`<section class="card summary" aria-label=${t("In short")}><${Facts} facts=${facts} /></section>`;
}
