"""The conversation behind a transcript, for clients that send one with each question instead of an id."""

from collections.abc import Sequence

from citewell.context.history import EARLIER
from citewell.core import limits
from citewell.core.principal import Principal
from citewell.core.query import tidied
from citewell.store.catalog import Catalog
from citewell.store.queries.conversations import TurnRow

_CONVERSATIONS_TRIED = 20


class Transcripts:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def conversation_of(self, principal: Principal, questions: Sequence[str], last_reply: str) -> str:
        """The principal's own that ends as the transcript does, or else a new one that has heard its questions.

        A transcript's replies are never believed: the client could have written anything there.
        """
        questions = [tidied(question[: limits.MAX_QUESTION_CHARS]) for question in questions]
        with self._catalog.read() as tx:
            for conversation in tx.conversations.latest(principal, None, _CONVERSATIONS_TRIED):
                exchanges = tx.conversations.exchanges(conversation.id, limit=len(questions) + 1)
                if _ends_alike(exchanges, questions, last_reply):
                    return conversation.id
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            conversation_id = tx.conversations.start(principal, questions[0][: limits.MAX_NAME_CHARS])
            tx.conversations.set_imported(conversation_id, questions[-EARLIER:])
        return conversation_id


def _ends_alike(exchanges: Sequence[TurnRow], questions: Sequence[str], last_reply: str) -> bool:
    asked = [exchange.input["text"] for exchange in exchanges]
    result = exchanges[-1].result if exchanges else None
    return result is not None and asked == questions[-len(asked) :] and result["text"].strip() in last_reply
