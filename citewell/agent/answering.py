"""The fixed answer workflow, as a run of two steps: gather the evidence, then answer from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from citewell.agent.quoting import Quoter, nothing_found
from citewell.context.evidence import REACH, Evidence, EvidenceBuilder
from citewell.context.matching import Asked
from citewell.context.subjects import Subjects
from citewell.core.dates import to_date
from citewell.core.principal import Principal
from citewell.core.query import Query, make_query, scope_of
from citewell.core.records import dump, load, new_id
from citewell.core.results import Answer
from citewell.core.runs import Json, Progress
from citewell.core.trace import Trace, traced
from citewell.models.registry import Models
from citewell.retrieval.retriever import Retriever
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction


@dataclass(frozen=True, kw_only=True)
class _Gathered:
    asked: Asked
    evidence: list[Evidence]
    reranked: bool
    has_documents: bool
    trace: Trace

    def sources(self) -> set[tuple[str, int]]:
        return {(passage.document_id, passage.version) for piece in self.evidence for passage in piece.passages}


def answer_input(
    question: str,
    as_of: date | str | None,
    collection: str | None,
    documents: Sequence[str] | None,
    top_k: int | None = None,
) -> Json:
    """An answer run's input. It is checked here, so that a bad question never becomes a run."""
    query, day = make_query(question, as_of, collection, documents, top_k), to_date(as_of, "as_of")
    return {
        "text": query.text,
        "as_of": day.isoformat() if day else None,
        "collection": query.collection,
        "documents": query.documents,
        "top_k": query.top_k,
    }


class AnswerWorkflow(Workflow):
    kind = "answer"
    threads = 4

    def __init__(self, catalog: Catalog, models: Models, retriever: Retriever, quoter: Quoter, budget: int) -> None:
        self._catalog = catalog
        self._models = models
        self._retriever = retriever
        self._quoter = quoter
        self._budget = budget

    def advance(self, step: Step) -> None:
        query = make_query(**step.run.input)
        gathered = load(_Gathered, step.run.checkpoint) if step.run.checkpoint else None
        with self._catalog.read() as tx:
            stands = gathered is not None and _still_readable(tx, step.principal, gathered)
        if gathered and stands:
            self._answer(step, gathered)
        else:
            self._gather(step, query)

    def _gather(self, step: Step, query: Query) -> None:
        trace, scope = Trace(id=new_id("trc"), question=query.text), scope_of(step.principal, query)
        ranking = self._retriever.rank(step.principal, query, trace)
        with trace.span("context") as span, self._catalog.read() as tx:
            builder = EvidenceBuilder(
                lambda passage: tx.passages.around(scope, passage, REACH), self._models.tokens().count, self._budget
            )
            subjects = Subjects(ranking.plan, [found.passage for found in ranking.passages], cache(tx.vocabulary.card))
            evidence = builder.build(ranking.passages[: query.top_k], span, subjects.mismatch)
            has_documents = bool(evidence) or tx.passages.any_in(scope)
        gathered = _Gathered(
            asked=Asked.of(ranking.plan),
            evidence=evidence,
            reranked=ranking.reranked,
            has_documents=has_documents,
            trace=trace,
        )
        with step.commit(gathered, Progress(stage="searched", done=1, total=2, unit="steps")) as tx:
            tx.runs.forget_sources(step.run.id)
            tx.runs.add_sources(step.run.id, gathered.sources())

    def _answer(self, step: Step, gathered: _Gathered) -> None:
        trace = gathered.trace
        with trace.span("answered") as span:
            if gathered.evidence:
                quoted = self._quoter.answer(gathered.asked, gathered.evidence, gathered.reranked, trace)
            else:
                quoted = nothing_found(gathered.has_documents)
            span.candidates = [traced(excerpt.passage) for excerpt in quoted.excerpts]
            span.note = "" if quoted.citations else quoted.text
        answer = Answer(
            status="answered" if quoted.citations else "abstained",
            text=quoted.text,
            citations=quoted.citations,
            conflicts=[],
            degraded=trace.degraded,
            conversation_id=step.run.conversation_id or "",
            trace_id=trace.id,
        )
        with step.finish(dump(answer)) as tx:
            tx.traces.add(step.principal, trace)


def _still_readable(tx: Transaction, principal: Principal, gathered: _Gathered) -> bool:
    return tx.versions.readable(scope_of(principal), gathered.sources()) == gathered.sources()
