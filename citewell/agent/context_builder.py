"""What a chat model starts from: the evidence for the message, the conversation, lessons and the likeliest tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from citewell.agent.learning.memory import LessonMemory
from citewell.agent.state.answer import AnswerState
from citewell.agent.state.loop import AgentState
from citewell.agent.tools.base import Observation
from citewell.agent.tools.sql import SHOWN, described, joinable
from citewell.answer.evidence import EvidenceFinder, asks_nothing
from citewell.answer.figures import FigureReader
from citewell.answer.prompt_context import prompt_context
from citewell.answer.request import AnswerRequest
from citewell.context.evidence import Evidence
from citewell.context.history import PastTurn
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.llm.fallback import ModelCalls
from citewell.sql import SqlService
from citewell.store.catalog import Catalog

_LEADING = 3


@dataclass(frozen=True)
class ContextBuilder:
    """Gathers everything for the model's first prompt, and returns it as the run's state."""

    catalog: Catalog
    finder: EvidenceFinder
    figures: FigureReader
    tables: SqlService
    memory: LessonMemory
    may_query: bool

    def build(
        self,
        state: AnswerState,
        principal: Principal,
        request: AnswerRequest,
        history: Sequence[PastTurn],
        calls: ModelCalls,
    ) -> AnswerState:
        question, scope, work = request.query.text, scope_of(principal, request.query), AgentState()
        found = self.finder.for_message(principal, request, history, calls.window, calls.trace)
        store = work.evidence_store
        evidence = self.figures.read(principal, question, found.evidence, calls)
        evidence = store.take(Observation(evidence=evidence, size=len(evidence)))
        with self.catalog.read() as tx:
            context = prompt_context(tx, principal, request, history, evidence, store.add)
        work.opening = len(store.evidence)
        store.said = context.said
        store.sources.update(*(turn.sources for turn in history))
        store.has_tables = self.tables.any_in(scope)
        if store.has_tables and self.may_query and not asks_nothing(question, history):
            leading = evidence[:_LEADING]
            # Only the documents whose rows lead the evidence are worth their tables. `find_tables` gives the others.
            printed_in = {piece.found.build_id for piece in leading if _may_need_query(piece)}
            tables = self.tables.relevant(scope, question, SHOWN, [piece.found for piece in leading], printed_in)
            more = joinable(self.tables, scope, tables, request, calls.window, named_in=question)
            store.take(schemas := described(list({table.name: table for table in (*tables, *more)}.values())))
            work.schemas = schemas.text if tables else ""
        self.memory.teach(principal, request, question, work)
        return replace(state, context=context, time=found.time, work=work)


def _may_need_query(piece: Evidence) -> bool:
    """A table that fits on a page, and is whole in the evidence, is read as it is."""
    has_rows = any(passage.chunk.columns for passage in piece.passages)
    return has_rows and (piece.is_cut or not piece.found.chunk.page)
