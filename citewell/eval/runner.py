"""Evaluates a question set: it asks each question, and scores every stage of its trace."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

from citewell.context import prompts
from citewell.core.errors import InvalidInput
from citewell.core.principal import Principal
from citewell.core.results import Answer
from citewell.core.settings import Settings
from citewell.core.trace import Trace, TracedCandidate
from citewell.eval.corpus import Corpus, Progress, built_by, open_corpus, version_of
from citewell.eval.metrics import answer_scores, estimate, ranking_scores, set_scores
from citewell.eval.results import Estimate, Evaluation, QuestionOutcome, Scores
from citewell.eval.sets import (
    GLOSSARY,
    QUESTIONS,
    TASKS,
    EvalQuestion,
    Half,
    corpus_of,
    digest,
    glossary_of,
    read_questions,
)
from citewell.eval.trajectories.runner import TrialOptions, run_tasks, scheduled
from citewell.eval.trajectories.tasks import TaskSet
from citewell.models.registry import Models

_SUBQUERY_STAGES = ("keywords", "vectors")
_RECALLS = {
    "parsed": "parsed.recall",
    "legs": "legs.recall",
    "fused": "fused.recall",
    "reranked": "reranked.recall@10",
    "context": "context.recall",
}

_PRIVATE = ("home", "model_cache")
_AS_USUAL = TrialOptions()


def _outcome_of(question: EvalQuestion, corpus: Corpus, answers: bool) -> QuestionOutcome:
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
    return QuestionOutcome(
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
    def __init__(self, question: EvalQuestion, corpus: Corpus, trace: Trace) -> None:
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
        searches = [stage for stage in ran if stage.startswith(_SUBQUERY_STAGES)]
        by_stage = {"parsed": set_scores(parsed, self._grades)}
        by_stage |= {stage: ranking_scores(self._places(stage), self._grades) for stage in searches}
        by_stage["legs"] = set_scores([place for search in searches for place in self._places(search)], self._grades)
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
        kept: list[TracedCandidate] = [
            found for span in self.trace.spans if span.stage == stage for found in span.candidates
        ]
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
    # Evidence that a search found was parsed, even if its words differ from the set's.
    held["parsed"] = max(held["parsed"], held["legs"])
    return next((stage for stage, share in held.items() if share < 1), "answered")


def evaluate(
    folder: Path,
    settings: Settings,
    *,
    half: Half | None = None,
    sample: int | None = None,
    answers: bool = True,
    progress: Progress = lambda *_: None,
    trying: TrialOptions | None = _AS_USUAL,
    keep: Callable[[Evaluation], None] = lambda _: None,
) -> Evaluation:
    """Without `trying`, the tasks are left out. `keep` is given the results so far after each of their trials."""
    tasks = TaskSet(folder, half, sample) if trying and (folder / TASKS).is_file() else None
    has_trials = bool(tasks and trying and scheduled(tasks, settings, trying))
    questions = read_questions(folder, half, sample) if not tasks or (folder / QUESTIONS).exists() else []
    if not (questions or has_trials):
        lacks = f"{folder / TASKS} has no tasks for these ways" if tasks else f"{folder / QUESTIONS} has no questions"
        raise InvalidInput(f"{lacks}{f' in its {half} part' if half else ''}.", "docs/evaluation.md describes a set.")
    sources, terms = tasks.documents if tasks and not questions else [corpus_of(folder)], glossary_of(folder)
    outcomes, unread = _ask(questions, sources, terms, settings, answers, progress) if questions else ([], [])
    kinds = sorted({outcome.type for outcome in outcomes if outcome.type})
    run = Evaluation(
        set=folder.resolve().name,
        made_at=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={
            "citewell": version("citewell"),
            "questions": digest(folder / QUESTIONS),
            "glossary": digest(folder / GLOSSARY),
        }
        | ({"tasks": tasks.digest()} if tasks else {})
        | built_by(sources, settings)
        | Models(settings).fingerprints()
        | {"prompts": prompts.VERSION if settings.llm_model or settings.llm_url else "none: answers are quoted"},
        settings={
            name: str(value) for name, value in settings if name not in _PRIVATE and not name.endswith(("_key", "_url"))
        }
        | {"part": half or "all", "sample": str(sample or "all")},
        unread=unread,
        measures=_measures(outcomes),
        by_type={kind: _measures([outcome for outcome in outcomes if outcome.type == kind]) for kind in kinds},
        lost_at=dict(Counter(outcome.lost_at for outcome in outcomes if outcome.lost_at)),
        outcomes=outcomes,
    )
    if not (tasks and trying and has_trials):
        return run
    return replace(
        run, paths=run_tasks(tasks, settings, trying, progress, lambda paths: keep(replace(run, paths=paths)))
    )


def _ask(
    questions: Sequence[EvalQuestion],
    sources: list[Path],
    terms: str,
    settings: Settings,
    answers: bool,
    progress: Progress,
) -> tuple[list[QuestionOutcome], list[str]]:
    outcomes: list[QuestionOutcome] = []
    with open_corpus(sources, version_of(sources, settings), settings, progress) as corpus:
        corpus.kb.set_glossary(terms)
        for name in {name for asked in questions for name in (*asked.forbidden, *(g.doc for g in asked.evidence))}:
            corpus.id_of(name)
        # So that no question's time includes loading a model.
        (corpus.kb.ask if answers else corpus.kb.search)(f"{questions[0].question[:200]} ?")
        for question in questions:
            progress("Asking", len(outcomes), len(questions))
            outcomes.append(_outcome_of(question, corpus, answers))
    return outcomes, corpus.unread


def _measures(outcomes: Sequence[QuestionOutcome]) -> dict[str, Estimate]:
    values: defaultdict[str, list[float]] = defaultdict(list)
    # The question that went through most stages comes first, and so puts the measures in their order.
    for outcome in sorted(outcomes, key=lambda outcome: -len(outcome.scores)):
        for name, value in outcome.scores.items():
            values[name].append(value)
    return {name: estimate(found) for name, found in values.items()}
