"""A chat model's opinion of each trial, and how far it agrees with what is known. It decides nothing."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from pydantic import Field

from citewell.context import prompts
from citewell.context.untrusted import render
from citewell.core.settings import Settings
from citewell.eval.results import Agreement, Judged, Trial
from citewell.eval.sets import JsonRow, Texts, read_rows
from citewell.llm import ChatFailure, ChatModels, ChatRequest, ChatTurn

_LABELS = "labels.jsonl"
_SCHEMA = {"type": "object", "properties": {"good": {"type": "boolean"}}, "required": ["good"]}
_STEPS_SHOWN, _ANSWER_CHARS = 30, 2_000


class Labelled(JsonRow):
    request: str
    path: Texts = Field(default_factory=list)
    answer: str = ""
    good: bool


class TrajectoryJudge:
    def __init__(self, settings: Settings, model: str | None, folder: Path) -> None:
        """`model` is another name for `LLM_MODEL`."""
        self._labels = list(read_rows(folder / _LABELS, Labelled)) if (folder / _LABELS).exists() else []
        self._models = ChatModels(settings.model_copy(update={"llm_model": model or settings.llm_model}))
        self._seconds = settings.llm_deadline
        self.close = self._models.close

    def opinion(self, request: str, path: Sequence[object], answer: str) -> bool | None:
        """It sees what a reviewer would, and not what the task expects. None if it gave no verdict."""
        if (model := self._models.get("strong") or self._models.get("light")) is None:
            return None
        shown = [
            render("question", request),
            render("step", "\n".join(map(str, path[:_STEPS_SHOWN])) or "None."),
            render("earlier_answer", answer[:_ANSWER_CHARS]),
            prompts.JUDGE.task,
        ]
        turns = (ChatTurn("user", "\n\n".join(shown)),)
        asked = ChatRequest(
            rules=prompts.JUDGE.rules, turns=turns, max_tokens=prompts.JUDGE.reply_tokens, schema=_SCHEMA
        )
        try:
            good = json.loads(model.ask(asked, deadline=time.monotonic() + self._seconds).text)["good"]
        except (ChatFailure, ValueError, LookupError, TypeError):
            return None
        return good if isinstance(good, bool) else None

    def summed_up(self, trials: Sequence[Trial]) -> Judged:
        labelled = [(self.opinion(each.request, each.path, each.answer), each.good) for each in self._labels]
        judged = [each for each in trials if each.judged_good is not None]
        model = self._models.get("strong") or self._models.get("light")
        return Judged(
            model=model.name if model else "none",
            good={
                way: round(fmean(bool(each.judged_good) for each in judged if each.way == way), 4)
                for way in dict.fromkeys(each.way for each in judged)
            },
            unjudged=len(trials) - len(judged) + sum(said is None for said, _ in labelled),
            with_outcomes=agreement([(each.judged_good, each.passed) for each in judged]),
            with_labels=agreement(labelled),
        )


def agreement(verdicts: Sequence[tuple[bool | None, bool]]) -> Agreement | None:
    """Of the judge's verdict and the known one."""
    pairs = [(said, known) for said, known in verdicts if said is not None]
    if not pairs:
        return None
    share = fmean(said == known for said, known in pairs)
    called, are = (fmean(side) for side in zip(*pairs, strict=True))
    by_chance = called * are + (1 - called) * (1 - are)
    return Agreement(
        count=len(pairs),
        share=round(share, 4),
        kappa=round((share - by_chance) / (1 - by_chance), 4) if by_chance < 1 else None,
        false_passes=pairs.count((True, False)),
        false_fails=pairs.count((False, True)),
    )
