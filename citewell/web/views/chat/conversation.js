// A conversation's data, as turns: a question, how it was asked, and what came of it. One that is
// `replaced` is an earlier attempt at the turn that follows it.
import { all, get } from "../../lib/api.js";
import { start } from "../../lib/runs.js";
import { store } from "../../lib/store.js";

export const conversationsChanged = store(undefined);
export const announce = () => conversationsChanged.set(undefined);

export const NO_OPTIONS = { kind: "answer", as_of: "", collection: [], documents: [], playbook: "", review: false };

export async function loadConversation(id) {
  if (!id) return { title: "", turns: [] };
  const [{ title }, messages] = await Promise.all([
    get(`conversations/${id}`),
    all(`conversations/${id}/messages`, "messages", { replaced: true }),
  ]);
  const turns = messages.flatMap((asked, at) => {
    if (asked.role !== "user" || !asked.options) return [];
    const { kind, as_of, collection, documents, playbook, review } = asked.options;
    const options = {
      ...NO_OPTIONS,
      kind,
      as_of: as_of ?? "",
      collection: [collection ?? []].flat(),
      documents: documents ?? [],
      playbook: playbook ?? "",
      review,
    };
    const { status, answer, error, withheld, feedback, replaced } = messages[at + 1];
    return [{ id: asked.run_id, question: asked.text, options, status, answer, error, withheld, feedback, replaced }];
  });
  return { title, turns };
}

/** The attempts at each turn. */
export function attemptsOf(turns) {
  const grouped = [];
  turns.forEach((turn, at) => (turns[at - 1]?.replaced ? grouped.at(-1).push(turn) : grouped.push([turn])));
  return grouped;
}

/**
 * Gives the new turn, and the conversation that it is in.
 * @returns {Promise<[Dict, string | null]>}
 */
export async function ask(conversationId, question, options, replaces) {
  const { kind, as_of, collection, documents, playbook, review } = options;
  const run = await start("runs", {
    kind,
    question,
    conversation_id: conversationId,
    replaces,
    as_of: as_of || null,
    ...(documents.length ? { documents } : { collection }),
    ...(kind === "task" && { playbook: playbook || null, review }),
  });
  announce();
  return [{ id: run.id, question, options, status: "queued" }, run.conversation_id];
}
