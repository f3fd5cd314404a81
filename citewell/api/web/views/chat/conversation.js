// A conversation's data, as turns: a question, how it was asked, and what came of it.
import { all, get } from "../../lib/api.js";
import { start } from "../../lib/runs.js";
import { store } from "../../lib/store.js";

export const conversationsChanged = store();
export const announce = () => conversationsChanged.set();

export const NO_OPTIONS = { kind: "answer", as_of: "", collection: [], documents: [], playbook: "", review: false };

export async function loadConversation(id) {
  if (!id) return { title: "", turns: [] };
  const [{ title }, messages] = await Promise.all([
    get(`conversations/${id}`),
    all(`conversations/${id}/messages`, "messages"),
  ]);
  const turns = messages.flatMap((asked, at) => {
    if (asked.role !== "user") return [];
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
    const { status, answer, error, withheld, feedback } = messages[at + 1];
    return [{ id: asked.run_id, question: asked.text, options, status, answer, error, withheld, feedback }];
  });
  return { title, turns };
}

/** Gives the new turn, and the conversation that it is in. */
export async function ask(conversationId, question, options) {
  const { kind, as_of, collection, documents, playbook, review } = options;
  const run = await start("runs", {
    kind,
    question,
    conversation_id: conversationId,
    as_of: as_of || null,
    ...(documents.length ? { documents } : { collection }),
    ...(kind === "task" && { playbook: playbook || null, review }),
  });
  announce();
  return [{ id: run.id, question, options, status: "queued" }, run.conversation_id];
}
