"""Evaluating a whole set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from citewell.context import prompts
from citewell.core.errors import InvalidInput
from citewell.core.settings import Settings
from citewell.eval.corpus import Progress, built_by, open_corpus, version_of
from citewell.eval.metrics import estimate
from citewell.eval.paths.running import Trying, run_tasks, scheduled
from citewell.eval.paths.tasks import TaskSet
from citewell.eval.results import Estimate, Evaluation, Outcome
from citewell.eval.scoring import outcome_of
from citewell.eval.sets import (
    GLOSSARY,
    QUESTIONS,
    TASKS,
    Half,
    Question,
    corpus_of,
    digest,
    glossary_of,
    read_questions,
)
from citewell.models.registry import Models

_PRIVATE = ("home", "model_cache")
_AS_USUAL = Trying()


def evaluate(
    folder: Path,
    settings: Settings,
    *,
    half: Half | None = None,
    sample: int | None = None,
    answers: bool = True,
    progress: Progress = lambda *_: None,
    trying: Trying | None = _AS_USUAL,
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
    questions: Sequence[Question],
    sources: list[Path],
    terms: str,
    settings: Settings,
    answers: bool,
    progress: Progress,
) -> tuple[list[Outcome], list[str]]:
    outcomes: list[Outcome] = []
    with open_corpus(sources, version_of(sources, settings), settings, progress) as corpus:
        corpus.kb.set_glossary(terms)
        for name in {name for asked in questions for name in (*asked.forbidden, *(g.doc for g in asked.evidence))}:
            corpus.id_of(name)
        # So that no question's time includes loading a model.
        (corpus.kb.ask if answers else corpus.kb.search)(f"{questions[0].question[:200]} ?")
        for question in questions:
            progress("Asking", len(outcomes), len(questions))
            outcomes.append(outcome_of(question, corpus, answers))
    return outcomes, corpus.unread


def _measures(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    values: defaultdict[str, list[float]] = defaultdict(list)
    # The question that went through most stages comes first, and so puts the measures in their order.
    for outcome in sorted(outcomes, key=lambda outcome: -len(outcome.scores)):
        for name, value in outcome.scores.items():
            values[name].append(value)
    return {name: estimate(found) for name, found in values.items()}
