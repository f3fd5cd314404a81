"""Finding the evidence that a chat model reads: first for the user's message, and then for the model's own queries."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from citewell.answer.extractive.messages import is_courtesy
from citewell.answer.extractive.questions import questions_in
from citewell.answer.request import AnswerRequest
from citewell.answer.time_filter import TimeAsked, time_asked, when_of
from citewell.context.evidence import Evidence, with_standings
from citewell.context.expansion import REACH, EvidenceBudget, EvidenceExpander, in_order
from citewell.context.history import PastTurn
from citewell.core import limits
from citewell.core.chunks import Passage
from citewell.core.limiter import python_turn
from citewell.core.principal import EVERYONE, Principal
from citewell.core.query import Query, Scope, scope_of
from citewell.core.trace import Trace, TraceSpan, traced
from citewell.models.registry import Models
from citewell.retrieval.ranking import Ranked
from citewell.retrieval.retriever import Retriever
from citewell.retrieval.version_filter import TimeReference
from citewell.store.catalog import Catalog, Transaction

SOURCES = 12
"""The sources that the first prompt holds, unless the request has a `top_k`."""
SOURCES_A_SEARCH = 6
_RULES_AND_TOOLS, _WINDOW_SHARE, _LEAST_TOKENS = 2_000, 0.42, 400
"""Evidence gets this share of what those leave. The rest is for the conversation and the reply."""
_MOST_NAMED = 3
_FILE_NAME = re.compile(r"(?<![\w./-])[\w/-][\w./-]{0,120}\.[A-Za-z]{2,5}\b")
_MOST_CHUNKS = 200
_ON_THE_SUBJECT = -7.0
"""In the reranker's log odds."""


@dataclass(frozen=True)
class EvidenceSet:
    evidence: list[Evidence]
    time: TimeAsked | None = None


class EvidenceFinder:
    """Searches, and expands the hits into as much evidence as the model's context window has room for."""

    def __init__(self, catalog: Catalog, models: Models, retriever: Retriever, tokens: int) -> None:
        self._catalog = catalog
        self._models = models
        self._retriever = retriever
        self._tokens = tokens

    def _budget(self, window: int, share: int = 1) -> int:
        """With a `share`, that fraction of what the window allows."""
        return min(self._tokens, max(int((window - _RULES_AND_TOOLS) * _WINDOW_SHARE / share), _LEAST_TOKENS))

    def for_message(
        self, principal: Principal, request: AnswerRequest, history: Sequence[PastTurn], window: int, trace: Trace
    ) -> EvidenceSet:
        """The documents that it names, and then the hits for it, for each of its questions, and for it in context."""
        query, when, first_span = request.query, when_of(request), len(trace.spans)
        searches = [(query, when)]
        if when and self._has_other_versions(principal, query, when):
            # "I joined in 2022" names a time, and is about today's rule. The model sees both, with their dates.
            searches.append((query, None))
        parts = [replace(request, query=replace(query, text=part)) for part in questions_in(query.text)]
        searches += [(part.query, when_of(part)) for part in parts if len(parts) > 1]
        if before := next((turn.question for turn in reversed(history) if not is_courtesy(turn.question)), ""):
            together = f"{before[: limits.MAX_QUESTION_CHARS // 8]} {query.text}"
            searches.append((replace(query, text=together.replace("?", "")), None))
        budget = EvidenceBudget(self._budget(window), query.top_k or SOURCES)
        searches = [] if asks_nothing(query.text, history) else searches
        evidence = self._find(principal, request, searches, budget, trace, reads_named=True)
        with self._catalog.read() as tx:
            return EvidenceSet(
                evidence, time_asked(tx, when, (piece.found for piece in evidence), trace.spans[first_span:])
            )

    def for_query(self, principal: Principal, request: AnswerRequest, window: int, trace: Trace) -> list[Evidence]:
        trace.drafts.searched.append(request.query.text)
        budget = EvidenceBudget(
            min(self._budget(window, 3), self._tokens // 2), request.query.top_k or SOURCES_A_SEARCH
        )
        return self._find(principal, request, [(request.query, when_of(request))], budget, trace, reads_named=False)

    def _find(
        self,
        principal: Principal,
        request: AnswerRequest,
        searches: Sequence[tuple[Query, TimeReference | None]],
        budget: EvidenceBudget,
        trace: Trace,
        *,
        reads_named: bool,
    ) -> list[Evidence]:
        with python_turn():
            rankings = [self._retriever.rank(principal, query, trace, when) for query, when in searches]
            in_turn = filter(None, chain.from_iterable(zip_longest(*(ranking.passages for ranking in rankings))))
            ranked = list({found.passage.id: found for found in in_turn}.values())
            scopes = {found.passage.id: ranking.scope for ranking in rankings for found in ranking.passages}
            with trace.span("context") as span, self._catalog.read() as tx:
                scope = scope_of(principal, request.query)
                named = self._named(tx, scope, request.query, budget.tokens * 3 // 4, span) if reads_named else []
                whole = {passage.id for piece in named for passage in piece.passages}
                ranked = [found for found in ranked if found.passage.id not in whole]
                expander = EvidenceExpander(
                    lambda hit: {
                        at: passage
                        for at, passage in tx.passages.around(scopes[hit.id], hit, REACH).items()
                        if passage.id not in whole
                    },
                    self._models.tokens().count,
                    replace(budget, tokens=budget.tokens - sum(piece.tokens for piece in named)),
                )
                hits = expander.expand(_needed(tx, scope, ranked, span) if request.may_be_sent else ranked, span)
                return with_standings(tx, [*named, *hits])

    def _named(self, tx: Transaction, scope: Scope, query: Query, room: int, span: TraceSpan) -> list[Evidence]:
        """The few documents that a request is limited to, or names by their files: whole, or else their openings."""
        by_name = (tx.passages.document_named(scope, name) for name in _FILE_NAME.findall(query.text)[:_MOST_NAMED])
        chosen = query.documents if query.documents and len(query.documents) <= _MOST_NAMED else ()
        documents, evidence = list(dict.fromkeys(filter(None, [*chosen, *by_name]))), []
        for document_id in documents:
            passages = tx.passages.of_version(scope, document_id, positions=range(_MOST_CHUNKS))
            whole = in_order(passages, self._models.tokens().count, room // len(documents))
            is_long = whole and (whole[-1].is_cut or len(passages) == _MOST_CHUNKS)
            # A long document's hits need the room more than its opening does.
            evidence += (
                in_order(passages, self._models.tokens().count, room // len(documents) // 4) if is_long else whole
            )
        span.candidates += [traced(piece.found) for piece in evidence]
        return evidence

    def read(self, passages: Sequence[Passage], window: int) -> list[Evidence]:
        """As many of them as one tool's result holds."""
        return in_order(passages, self._models.tokens().count, self._budget(window, 3))

    def _has_other_versions(self, principal: Principal, query: Query, when: TimeReference) -> bool:
        first, last = sorted((when.day, query.as_of))
        with self._catalog.read() as tx:
            return tx.passages.any_later(replace(scope_of(principal, query), day=first, last_day=last))


def asks_nothing(message: str, history: Sequence[PastTurn]) -> bool:
    """Whether it only greets or thanks. After a question, "ok" is an answer. The model can still search."""
    reply = history[-1].answer if history else None
    was_asked = reply and (reply.status == "needs_clarification" or reply.text.endswith("?"))
    return is_courtesy(message) and not (was_asked and not is_courtesy(history[-1].question))


def _needed(tx: Transaction, scope: Scope, ranked: Sequence[Ranked], span: TraceSpan) -> list[Ranked]:
    """Restricted text limits where a result can be sent, so such a run reads none that is off its subject."""
    everyone = Scope(tenant=scope.tenant, readers=(EVERYONE,), day=scope.day)
    open_to_all = tx.versions.readable(everyone, {found.passage.origin for found in ranked})
    is_judged = any(found.relevance is not None for found in ranked)

    def is_needed(rank: int, found: Ranked) -> bool:
        bears = found.relevance is not None and found.relevance >= _ON_THE_SUBJECT if is_judged else rank < _MOST_NAMED
        return bears or found.passage.origin in open_to_all

    span.candidates += [found.traced("restricted") for at, found in enumerate(ranked) if not is_needed(at, found)]
    return [found for at, found in enumerate(ranked) if is_needed(at, found)]
