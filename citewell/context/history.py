"""What came before a run in its conversation, as far as its asker may still read it."""

from dataclasses import dataclass

from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.core.sources import SourceRef
from citewell.store.catalog import Transaction
from citewell.store.queries.conversations import TurnRow

RECENT = 6
"""How many turns are kept with their replies."""
EARLIER = 50
"""How many of the user's messages before those are kept."""


@dataclass(frozen=True)
class PastTurn:
    question: str
    answer: Answer | None = None
    """None if it is too old, if its run did not succeed, or if it is withheld."""
    sources: frozenset[SourceRef] = frozenset()
    """All that the answer was made from."""


def history_before(tx: Transaction, scope: Scope, conversation_id: str, run_id: str) -> list[PastTurn]:
    """Oldest first."""
    exchanges = tx.conversations.exchanges(conversation_id)
    before = exchanges[: next((at for at, exchange in enumerate(exchanges) if exchange.id == run_id), 0)]
    earlier = [*tx.conversations.imported(conversation_id), *(each.input["text"] for each in before[:-RECENT])]
    return [*map(PastTurn, earlier[-EARLIER:]), *(_turn(tx, scope, exchange) for exchange in before[-RECENT:])]


def _turn(tx: Transaction, scope: Scope, exchange: TurnRow) -> PastTurn:
    sources = frozenset(tx.runs.sources(exchange.id))
    if exchange.result and tx.may_prompt(scope, sources):
        return PastTurn(exchange.input["text"], load(Answer, exchange.result), sources)
    return PastTurn(exchange.input["text"])
