"""The local models, as one draft uses them. One that fails is named in the trace, and is not waited for again."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import TypeVar

from cachetools import LRUCache, cached

from citewell.core.errors import CitewellError
from citewell.core.log import log
from citewell.core.trace import Trace
from citewell.models.classifier import ExampleClassifier
from citewell.models.embedder import Embedder
from citewell.models.entailer import Entailment
from citewell.models.registry import Models
from citewell.models.reranker import relevance

T = TypeVar("T")

_FALLBACK = "Sentences that are not in the source's own words may be marked as unverified."


@cached(LRUCache(4), key=lambda name, embedder: (name, embedder and embedder.space), condition=threading.Condition())
def _classifier(name: str, embedder: Embedder | None) -> ExampleClassifier:
    return ExampleClassifier(files(__package__).joinpath(f"{name}.toml"), embedder)


@dataclass(frozen=True)
class SpeechAct:
    """About 1 for a plain remark, a report of an action, or a general definition. A claim scores 0 for each."""

    remark: float = 0.0
    action: float = 0.0
    general: float = 0.0


class Scorer:
    """The entailment model, the reranker and the sentence classifiers, with a fallback for each."""

    def __init__(self, models: Models, timeout: float, trace: Trace) -> None:
        self._models = models
        self._timeout = timeout
        self._trace = trace
        self._failed: set[str] = set()

    def entailment(self, premise: str, hypothesis: str) -> Entailment | None:
        def score() -> Entailment | None:
            entailer = self._models.entailer_for(premise, hypothesis)
            if entailer and entailer.files.reads(premise) and entailer.files.reads(hypothesis):
                return entailer.score(premise, hypothesis, self._timeout)
            if entailer:
                cause = "No checking model reads this language; CITEWELL_MULTILINGUAL_CHECK_MODEL can name one."
                self._trace.degrade("checker_language", f"{cause} {_FALLBACK}")
            else:
                self._trace.degrade("checker_off", f"The checking model is switched off. {_FALLBACK}")
            return None

        return self._tried("checking", score)

    def is_foreign(self, text: str) -> bool:
        """Whether it is in a language that the main entailment model does not read."""
        return bool(self._tried("checking", lambda: (main := self._models.entailer_for()) and not main.reads(text)))

    def speech_act(self, text: str) -> SpeechAct:
        scores = self._tried("embedding", lambda: _classifier("speech_acts", self._models.embedder()).scores(text))
        return SpeechAct(scores["remark"], scores["action"], scores["general"]) if scores else SpeechAct()

    def asserts(self, heading: str) -> float:
        """Above 0 if a heading or lead-in reads more like a claim than like a label for what follows."""
        scores = self._tried("embedding", lambda: _classifier("headings", self._models.embedder()).scores(heading))
        return scores["claim"] - scores["label"] if scores else 0.0

    def relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        """Empty without a reranker."""

        def score() -> list[float] | None:
            rerankers = self._models.rerankers_for(text, passages)
            return None if rerankers is None else relevance(text, passages, rerankers, self._timeout)

        return self._tried("reranking", score) or []

    def _tried(self, model: str, use: Callable[[], T]) -> T | None:
        if model in self._failed:
            return None
        try:
            return use()
        except TimeoutError:
            code, cause = "checker_timeout", f"The {model} model took more than {self._timeout:g} seconds."
        except CitewellError as error:
            code, cause = "checker_failed", str(error)
        except Exception:
            log.exception("A model failed", stage="checker")
            code, cause = "checker_failed", f"The {model} model failed."
        self._failed.add(model)
        self._trace.degrade(code, f"{cause} {_FALLBACK}")
        return None
