"""What came before a run in its conversation, as far as its asker may still read it."""

from dataclasses import dataclass, field, replace
from functools import reduce

from citewell.context.conversation.memory import Memory, Turn, asked_in
from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.models.analyzer import terms
from citewell.store.catalog import Transaction
from citewell.store.queries.conversations import Exchange

RECENT = 4
"""How many turns stay whole. Those before them are compacted."""


@dataclass(frozen=True)
class History:
    memory: Memory = field(default_factory=Memory)
    turns: tuple[Turn, ...] = ()
    sources: frozenset[tuple[str, int]] = frozenset()
    """All that its answers and references were made from."""

    @property
    def last(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if asked_in(turn.question)), None)

    @property
    def previous_question(self) -> str:
        """The last question, whole. A follow-up that failed or is withheld was never made whole, and is passed over."""
        known = [turn.understood for turn in self.turns if turn.answer or not turn.follows]
        return next(filter(None, map(asked_in, reversed([self.memory.last_question, *known]))), "")

    def hearing(self, message: str) -> "History":
        """With the goal, prohibitions and identifiers of the recent turns too, so that they outlast a dropped turn."""
        return replace(
            self, memory=reduce(Memory.hearing, [*(turn.question for turn in self.turns), message], self.memory)
        )

    def topic(self) -> "History":
        """For a follow-up: back to the last whole question. Earlier answers would only add to its sources."""
        starts = [at for at, turn in enumerate(self.turns) if asked_in(turn.question) and not turn.follows]
        if not starts:
            return self
        turns = self.turns[starts[-1] :]
        return History(
            replace(self.memory, done=()), turns, frozenset[tuple[str, int]]().union(*(t.sources for t in turns))
        )

    def unseen(self) -> "History":
        """For a follow-up that no model reads. It draws on a document only through a question that a model reworded."""
        own = set(terms(" ".join([self.memory.last_question, *(turn.question for turn in self.turns)])))
        borrowed = (
            word for turn in self.turns for word in terms(turn.understood) if word not in own and not word.isdigit()
        )
        return self if any(borrowed) else self.own_words()

    def own_words(self) -> "History":
        """For a whole question, which needs no earlier answer, and so is not withheld along with one."""
        standing = Memory(
            goal=self.memory.goal, prohibitions=self.memory.prohibitions, preferences=self.memory.preferences
        )
        return History(standing, ())


def history_before(tx: Transaction, scope: Scope, conversation_id: str, run_id: str) -> tuple[History, Memory]:
    """The history, and the memory to store, which unlike the history's keeps what is withheld for now."""
    stored = load(Memory, tx.conversations.memory(conversation_id) or {})
    exchanges = tx.conversations.exchanges(conversation_id, after=stored.through)
    place = next((at for at, exchange in enumerate(exchanges) if exchange.id == run_id), 0)
    turns = [_turn(tx, exchange) for exchange in exchanges[:place]]
    stored = reduce(Memory.after, turns[:-RECENT], stored)
    recent = [
        turn if tx.may_prompt(scope, turn.sources) else replace(turn, answer=None, sources=frozenset())
        for turn in turns[-RECENT:]
    ]
    made_from = {done: tx.runs.sources(done.run_id) for done in stored.done}
    done = tuple(each for each, sources in made_from.items() if tx.may_prompt(scope, sources))
    sources = frozenset[tuple[str, int]]().union(
        *(turn.sources for turn in recent), *(made_from[each] for each in done)
    )
    return History(replace(stored, done=done), tuple(recent), sources), stored


def _turn(tx: Transaction, exchange: Exchange) -> Turn:
    answer = load(Answer, exchange.result) if exchange.result else None
    failure = (
        exchange.error["code"] if exchange.error else "withheld" if exchange.status == "succeeded" else exchange.status
    )
    return Turn(
        run_id=exchange.id,
        sequence=exchange.sequence,
        question=exchange.input["text"],
        answer=answer,
        failure="" if answer else failure,
        sources=frozenset(tx.runs.sources(exchange.id) if answer else ()),
    )
