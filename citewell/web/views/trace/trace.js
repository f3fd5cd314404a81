// Why this answer: a plain account, and then what became of each passage, each stage's time and what the model wrote.
import { get } from "../../lib/api.js";
import { duration } from "../../lib/format.js";
import { useLoad } from "../../lib/hooks.js";
import { html } from "../../lib/html.js";
import { t } from "../../lib/i18n.js";
import { forReader, isAdmin } from "../../lib/messages.js";
import { useLocation } from "../../lib/router.js";
import { Fallbacks, WrongLessons } from "../../components/fallbacks.js";
import { Page, Section } from "../../components/page.js";
import { Badge, ErrorNotice, Loaded } from "../../components/states.js";
import { WithEvidence } from "../viewer/evidence.js";
import { ModelTraces } from "./model-traces.js";
import { Passages } from "./passages.js";
import { Summary, verdictOf } from "./summary.js";
import { Waterfall } from "./waterfall.js";

const VERDICTS = {
  supported: ["good", t("Supported")],
  derived: ["good", t("Worked out")],
  conversational: ["", t("No claim")],
  unverified: ["warn", t("Not verified")],
  refuted: ["bad", t("Removed")],
};

export function Trace({ id }) {
  const { query } = useLocation();
  const load = useLoad(() => get(`traces/${id}`), [id]);
  const [, document, version, chunk] = /^(\w+)\.(\d+)\.(\d+)$/.exec(query.get("cite") ?? "") ?? [];
  const passage = useLoad(
    () => (document ? get(`documents/${document}/versions/${version}/chunks/${chunk}`) : null),
    [document, version, chunk],
  );
  const back = /^\w+$/.test(query.get("chat") ?? "") && [`/chat/${query.get("chat")}`, t("Back to the conversation")];
  const runId = isAdmin() && /^\w+$/.exec(query.get("run") ?? "")?.[0];
  const body = ({ question, spans, degraded, drafts }) => html`
    <${WrongLessons} degraded=${degraded} />
    <${Summary} question=${question} spans=${spans} drafts=${drafts} />
    <${Fallbacks} degraded=${degraded} />
    <${Section} title=${t("The passages")} lead=${t("Each one's rank at each stage, and where it was dropped.")}>
      <${ErrorNotice} error=${passage.error} />
      <${Passages} spans=${spans} />
    <//>
    <${Section} title=${t("The stages")}><${Waterfall} spans=${spans} /><//>
    ${drafts.calls.length > 0 && html`<${Section} title=${t("What the model wrote")}>${drafts.calls.map((call) => html`<${Call} ...${call} />`)}<//>`}
    ${runId && html`<${ModelTraces} runId=${runId} />`}
  `;
  return html`<${WithEvidence}
    citation=${passage.data && { kind: "passage", quote: passage.data.text, source: passage.data.source }}
  >
    <${Page} title=${t("Why this answer")} lead=${load.data?.question} back=${back}
      ><${Loaded} load=${load}>${body}<//><//
    >
  <//>`;
}

const Call = ({ model, prompt, draft, failure, milliseconds, input_tokens, output_tokens, verdicts }) =>
  html`<div class="card stack">
    <div class="row">
      <h3>${model}</h3>
      <small
        >${[isAdmin() && prompt, duration(milliseconds), t("{count} tokens", { count: input_tokens + output_tokens })].filter(Boolean).join(" · ")}</small
      >
      ${failure && html`<${Badge} tone="bad">${isAdmin() ? failure : t("Failed")}<//>`}
    </div>
    ${
      draft &&
      html`<details open=${!verdicts.length}>
        <summary>${t("Its reply, unchecked")}</summary>
        <pre>${draft}</pre>
      </details>`
    }
    ${verdicts.map((checked) => {
      const [tone, name] = VERDICTS[verdictOf(checked)];
      return html`<div class="verdict">
        <${Badge} tone=${tone}>${name}<//>
        <div>${checked.sentence} <small>${forReader(checked.detail)}</small></div>
      </div>`;
    })}
  </div>`;
