// Starting runs and following their events.
import { useEffect, useState } from "preact/hooks";
import { backOff, endpoint, get, isTransient, post } from "./api.js";
import { t } from "./i18n.js";
import { recount, store } from "./store.js";

/**
 * @typedef {object} LiveRun
 * @property {string} status
 * @property {{index: number, text: string, citations: Api.Citation[], unverified?: string}[]} pieces
 * @property {{tool: string, subject?: string}[]} activity
 * @property {Api.Run["progress"]} [progress]
 * @property {{title: string, headings: string[]}} [outline]
 * @property {string} [approvalId] A task can also wait with no approval.
 * @property {number} [plans] It goes up when a task's plan has changed.
 * @property {Api.Run["result"]} [result]
 * @property {ShownError | null} [error]
 */

const RECONNECT_MS = 1500;

/** @param {string} status */
export const hasEnded = (status) => !["queued", "running", "waiting"].includes(status);

/** @type {{request: string, key: string} | null} */
let unconfirmed = null;

/**
 * A request whose reply was lost is sent again under the same key, and so starts one run.
 * @template {string} Path
 * @param {Api.Route<"post", Path>} path
 * @param {Dict} body
 * @returns {Promise<Api.Run>}
 */
export async function start(path, body) {
  const request = JSON.stringify([path, body]);
  if (unconfirmed?.request !== request) {
    unconfirmed = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const run = await post(String(path), body, { "Idempotency-Key": unconfirmed.key });
  unconfirmed = null;
  return run;
}

const woken = store("");

/**
 * Tells whoever follows a run that its wait is over, ahead of their next look.
 * @param {string} id
 */
export const wake = (id) => woken.set(id);

/**
 * Gives a task an order, which it takes before its next step. That withdraws the approval which it waits for.
 * @param {string} id
 * @param {Dict} order
 */
export const steer = (id, order) => post(`runs/${id}/orders`, order).finally(() => (recount(), wake(id)));

/** @param {string} id */
export const cancel = (id) => post(`runs/${id}/cancel`).finally(() => (recount(), wake(id)));

/** @type {Dict<(run: LiveRun, data: any) => Partial<LiveRun>>} */
const EVENTS = {
  status: (_, { status }) => (hasEnded(status) ? {} : { status, approvalId: undefined }),
  plan: ({ plans = 0 }) => ({ plans: plans + 1 }),
  progress: (_, progress) => ({ progress }),
  sentence: ({ pieces }, piece) => ({ pieces: [...pieces.slice(0, piece.index), piece] }),
  reset: ({ pieces }, { keep }) => ({ pieces: pieces.slice(0, keep) }),
  activity: ({ activity }, step) => ({ activity: [...activity, step] }),
  outline: (_, outline) => ({ outline }),
};

/**
 * A run as it goes. At its end it has a `result` or an `error`.
 * @param {string | null} id
 */
export function useRun(id, status = "queued") {
  const [run, setRun] = useState(/** @type {LiveRun} */ ({ status, pieces: [], activity: [] }));
  useEffect(() => (id ? follow(id, (update) => setRun((now) => ({ ...now, ...update(now) }))) : undefined), [id]);
  return run;
}

/**
 * @param {string} id
 * @param {(update: (run: LiveRun) => Partial<LiveRun>) => void} change
 */
function follow(id, change) {
  /** @type {EventSource} */
  let source;
  let timer = 0;
  let wanted = true;
  let seen = 0;

  const open = () => {
    source?.close();
    clearTimeout(timer);
    source = new EventSource(endpoint(`runs/${id}/events`));
    for (const [type, apply] of Object.entries(EVENTS)) {
      source.addEventListener(type, (event) => {
        // A new connection starts from the first event.
        if (Number(event.lastEventId) <= seen) return;
        seen = Number(event.lastEventId);
        const data = JSON.parse(event.data);
        change((now) => apply(now, data));
        // A browser opens few connections to a server, and a wait for a person can last a day.
        if (data.status === "waiting") look();
      });
    }
    source.addEventListener("withheld", () => change(() => ({ pieces: [], activity: [] })));
    source.addEventListener("end", look);
    // Also when a server that is stopping closes the stream with no `end`.
    source.onerror = () => (source.close(), later());
  };

  const later = () => {
    clearTimeout(timer);
    if (wanted) timer = setTimeout(look, RECONNECT_MS);
  };

  const look = async () => {
    source.close();
    try {
      const run = await get(`runs/${id}`);
      if (!wanted) return;
      if (hasEnded(run.status)) change(() => run);
      else if (run.status !== "waiting") open();
      else {
        // It may have gone on since the last look, and be waiting for another.
        const pending = (await get("approvals")).approvals.find((each) => each.run_id === id);
        if (wanted) change(() => ({ approvalId: pending?.id }));
        later();
      }
    } catch (error) {
      if (error.status === 404) change(() => ({ status: "failed", error, pieces: [] }));
      else if (isTransient(error)) backOff(error).then(() => void (wanted && look()));
      else later();
    }
  };

  open();
  const stopListening = woken.listen((which) => which === id && open());
  return () => {
    wanted = false;
    stopListening();
    source.close();
    clearTimeout(timer);
  };
}

/** @type {Dict<(counts: Dict) => string>} */
const STAGES = {
  searched: () => t("Writing the answer and checking it"),
  summarising: (counts) => t("Summarised {done} of {total} parts", counts),
  thinking: () => t("Writing the answer and checking it"),
  planning: () => t("Making a plan"),
  working: (counts) => t("Finished {done} of {total} steps", counts),
  replaying: (counts) => t("Asked {done} of {total} questions again", counts),
  calling: () => t("Working"),
  writing: (counts) => t("Written {done} of {total} sections", counts),
  reading: (counts) => t("Read {done} of {total} pages", counts),
  analysing: (counts) => t("Analysed {done} of {total} pages", counts),
  describing: (counts) => t("Described {done} of {total} figures", counts),
  searchable: () => t("Searchable by keywords"),
};

/**
 * What a run is doing, from its own count. `first` is what it does before it has reported anything.
 * @param {Pick<LiveRun, "status" | "progress">} run
 * @param {string} first
 */
export function progressText({ status, progress }, first) {
  if (status === "waiting") return t("Waiting for approval");
  if (!progress) return status === "queued" ? t("Waiting its turn") : first;
  if (STAGES[progress.stage]) return STAGES[progress.stage](progress);
  return progress.unit === "chunks" ? t("Indexed {done} of {total} passages", progress) : t("Working");
}
