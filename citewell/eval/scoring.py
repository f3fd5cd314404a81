"""Asking one question, and scoring each stage of its trace."""

import time
from collections.abc import Hashable
from functools import partial

from citewell.core.principal import Principal
from citewell.core.results import Answer
from citewell.core.trace import Trace, Traced
from citewell.eval.corpus import Corpus
from citewell.eval.metrics import answer_scores, ranking_scores, set_scores
from citewell.eval.results import Outcome, Scores
from citewell.eval.sets import Question

_LEGS = ("keywords", "vectors")
_RECALLS = {
    "parsed": "parsed.recall",
    "legs": "legs.recall",
    "fused": "fused.recall",
    "reranked": "reranked.recall@10",
    "context": "context.recall",
}


def outcome_of(question: Question, corpus: Corpus, answers: bool) -> Outcome:
    kb, principal = corpus.kb, None if question.groups is None else Principal("evaluated", question.groups)
    ask, conversation = partial(kb.ask, as_of=question.as_of, principal=principal), None
    for message in question.follows:
        conversation = ask(message, conversation_id=conversation).conversation_id
    cpu, started = time.process_time(), time.perf_counter()
    if question.follows or (answers and question.accepted is not None):
        answer = ask(question.question, conversation_id=conversation)
        trace_id = answer.trace_id
    else:
        answer, trace_id = None, kb.search(question.question, as_of=question.as_of, principal=principal).trace_id
    cost = {"cost.seconds": time.perf_counter() - started, "cost.cpu_seconds": time.process_time() - cpu}
    # Read as the admin, from whom the trace hides nothing.
    stages = _Stages(question, corpus, kb.trace(trace_id))
    scores = (
        stages.scores()
        | (stages.answer_scores(answer) if answer and answers and question.accepted is not None else {})
        | cost
    )
    return Outcome(
        id=question.id,
        question=question.question,
        type=question.type or "",
        scores={name: round(value, 4) for name, value in scores.items()},
        lost_at=_first_loss(scores),
        rank=stages.rank(),
        answer=answer.text if answer else None,
        degraded=[fallback.code for fallback in stages.trace.degraded],
    )


class _Stages:
    def __init__(self, question: Question, corpus: Corpus, trace: Trace) -> None:
        self.trace = trace
        self._question = question
        self._corpus = corpus
        self._evidence = [corpus.placed(gold) for gold in question.evidence]
        self._grades: dict[Hashable, float] = {
            (corpus.id_of(gold.doc) or gold.doc, gold.page): gold.grade for gold in self._evidence
        }
        self._paged = any(gold.page for gold in self._evidence)

    def scores(self) -> Scores:
        scores: Scores = {}
        if forbidden := {self._corpus.id_of(name) for name in self._question.forbidden}:
            seen = {found.document_id for span in self.trace.spans for found in span.candidates}
            scores["permissions.kept"] = float(forbidden.isdisjoint(seen))
        if not self._grades:
            return scores
        parsed = [(self._corpus.id_of(g.doc), g.page) for g in self._evidence if self._corpus.was_parsed(g)]
        ran = [span.stage for span in self.trace.spans]
        legs = [stage for stage in ran if stage.startswith(_LEGS)]
        by_stage = {"parsed": set_scores(parsed, self._grades)}
        by_stage |= {stage: ranking_scores(self._places(stage), self._grades) for stage in legs}
        by_stage["legs"] = set_scores([place for leg in legs for place in self._places(leg)], self._grades)
        by_stage |= {stage: ranking_scores(self._places(stage), self._grades) for stage in ("fused", "reranked")}
        by_stage |= {
            stage: set_scores(self._places(stage), self._grades) for stage in ("context", "answered") if stage in ran
        }
        return scores | {f"{stage}.{name}": value for stage, found in by_stage.items() for name, value in found.items()}

    def answer_scores(self, answer: Answer) -> Scores:
        question, abstained = self._question, answer.status in ("abstained", "needs_clarification")
        if not question.accepted:
            return {"answer.abstains_if_unanswerable": float(abstained)}
        scores = answer_scores("" if abstained else answer.text, question.accepted, question.answer_items)
        scores["given_if_answerable"] = float(not abstained)
        if answer.citations and self._grades:
            places = [self._place(cited.source.document_id, cited.source.page) for cited in answer.citations]
            scores["citation_precision"] = sum(place in self._grades for place in places) / len(places)
        return {f"answer.{name}": value for name, value in scores.items()}

    def rank(self) -> int | None:
        return next((at for at, place in enumerate(self._places("reranked"), 1) if place in self._grades), None)

    def _places(self, stage: str) -> list[Hashable]:
        kept: list[Traced] = [found for span in self.trace.spans if span.stage == stage for found in span.candidates]
        # The reranking only demotes a duplicate, so there it is still a hit.
        return [self._place(f.document_id, f.page) for f in kept if stage == "reranked" or not f.dropped]

    def _place(self, document_id: str, page: int | None) -> Hashable:
        whole = not self._paged or ((document_id, None) in self._grades and (document_id, page) not in self._grades)
        return document_id, None if whole else page


def _first_loss(scores: Scores) -> str | None:
    """The first stage without all the needed evidence. None for a question that ended well all the same."""
    if not scores.get("permissions.kept", 1):
        return "permissions"
    if not scores.get("answer.abstains_if_unanswerable", 1):
        return "abstention"
    if scores.get("answer.accuracy", scores.get("reranked.hit@10", 1)):
        return None
    held = {stage: scores.get(name, 1) for stage, name in _RECALLS.items()}
    # Evidence that a leg found was parsed, even if its words differ from the set's.
    held["parsed"] = max(held["parsed"], held["legs"])
    return next((stage for stage, share in held.items() if share < 1), "answered")
