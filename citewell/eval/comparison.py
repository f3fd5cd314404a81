"""Two evaluations, question by question."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from citewell.core.errors import InvalidInput
from citewell.eval.metrics import resampled
from citewell.eval.results import Evaluation, Scores

HEADLINES = (
    "reranked.hit@5",
    "reranked.hit@10",
    "reranked.recall@10",
    "reranked.ndcg@10",
    "answer.accuracy",
    "answer.short_accuracy",
    "answer.number_accuracy",
    "answer.citation_precision",
    "answer.abstains_if_unanswerable",
    "permissions.kept",
    "success.answer",
    "success.agent",
    "success.task",
)
"""The measures that a build is held to. Times are not among them: they follow the machine's load."""


@dataclass(frozen=True, kw_only=True)
class Change:
    old: float
    new: float
    low: float
    high: float
    """The 95% interval of the difference, by a paired bootstrap."""
    better: list[str]
    worse: list[str]
    """Ids of questions or tasks."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    questions: int
    """With the tasks."""
    differences: dict[str, tuple[str, str]]
    """The versions and settings that differ, old and new."""
    measures: dict[str, Change]
    regressions: list[str]


def compare(old: Evaluation, new: Evaluation, max_drop: float = 0.0) -> Comparison:
    """On the questions and tasks that both had. A regression is a fall of more than `max_drop`, or any leak."""
    earlier = _scores(old)
    pairs = [(asked[0], earlier[asked], scores) for asked, scores in _scores(new).items() if asked in earlier]
    if not pairs:
        raise InvalidInput("The two runs have no question or task in common.", "Compare runs of one set.")
    measures = {}
    for name in HEADLINES:
        if both := [(at, before[name], after[name]) for at, before, after in pairs if name in before and name in after]:
            low, high = resampled([after - before for _, before, after in both])
            measures[name] = Change(
                old=round(fmean(before for _, before, _ in both), 4),
                new=round(fmean(after for _, _, after in both), 4),
                low=round(low, 4),
                high=round(high, 4),
                better=[at for at, before, after in both if after > before],
                worse=[at for at, before, after in both if after < before],
            )
    was, now = ({**run.versions, **{f"setting {k}": v for k, v in run.settings.items()}} for run in (old, new))
    return Comparison(
        questions=len(pairs),
        differences={k: (was.get(k, ""), now.get(k, "")) for k in {**was, **now} if was.get(k) != now.get(k)},
        measures=measures,
        regressions=[
            name
            for name, change in measures.items()
            if (change.new < 1 if name == "permissions.kept" else round(change.old - change.new, 4) > max_drop)
        ],
    )


def _scores(run: Evaluation) -> dict[tuple[str, str], Scores]:
    """By id and wording. A task's score in a way is the share of its trials that passed."""
    found = {(outcome.id, outcome.question): dict(outcome.scores) for outcome in run.outcomes}
    passed: defaultdict[tuple[str, str, str], list[bool]] = defaultdict(list)
    for trial in run.paths.trials if run.paths else ():
        passed[trial.id, trial.request, trial.way].append(trial.passed)
    for (name, request, way), each in passed.items():
        found.setdefault((name, request), {})[f"success.{way}"] = fmean(each)
    return found
