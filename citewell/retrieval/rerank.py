"""Reranking: a cross-encoder scores the best window of each candidate, and that is combined with its fused rank."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

from citewell.core.errors import CitewellError
from citewell.core.limiter import FULL, ConcurrencyLimiter, python_turn
from citewell.core.log import log
from citewell.core.request_context import origin
from citewell.core.trace import Trace
from citewell.models.reader import Extract
from citewell.models.registry import Models
from citewell.models.reranker import relevance
from citewell.retrieval.duplicates import Deduplicator
from citewell.retrieval.glossary import glossed
from citewell.retrieval.planner import QueryPlan
from citewell.retrieval.ranking import Ranked
from citewell.retrieval.scoring import priors_of, spread, weighed
from citewell.retrieval.subqueries import weighted_terms
from citewell.retrieval.windows import by_rarity, clipped, size, window

_QUESTION_TOKENS = 64
_AT_LEAST = 4
_IF_EASY = 0.5
_FOREIGN = 2


@dataclass(frozen=True, kw_only=True)
class SearchProfile:
    """How much the models read for one question, as the setting `PROFILE` chooses."""

    tokens: int
    """What the reranker reads in all, the question counted once a candidate. Its cost follows this."""
    window: int
    """The most tokens of one candidate."""
    reads_answers: bool
    """Whether the reader checks a quoted answer."""


PROFILES = {
    "fast": SearchProfile(tokens=700, window=70, reads_answers=False),
    "balanced": SearchProfile(tokens=1_200, window=120, reads_answers=True),
    "best": SearchProfile(tokens=9_000, window=300, reads_answers=True),
}


class RerankService:
    """Calls the reranker and the reader. If one fails, it records a fallback in the trace and returns None."""

    def __init__(self, models: Models, timeout: float, queue: ConcurrencyLimiter | None = None) -> None:
        self._queue = queue
        self._models = models
        self._timeout = timeout

    def scores(self, question: str, texts: Sequence[str], trace: Trace) -> list[float] | None:
        """The log odds that each text answers, on one scale for every language and reranker.

        None if the reranker is off or cannot say.
        """
        with self._falling_back("reranker", "Passages are in the order of keyword and vector search.", trace):
            if self._models.reranker() is None:
                return None
            if (rerankers := self._models.rerankers_for(question, texts)) is not None:
                with self._turn():
                    return relevance(question, texts, rerankers, self._timeout)
            trace.degrade(
                "reranker_language",
                "No reranker reads this language, so none was used. CITEWELL_MULTILINGUAL_RERANK_MODEL can name one.",
            )
        return None

    def extract(self, question: str, text: str, trace: Trace) -> Extract | None:
        """Where the text answers. None if the reader is off, does not know the language, or fails."""
        with self._falling_back("reader", "The quote was not checked for whether it answers.", trace):
            reader = self._models.reader()
            if reader and reader.files.understands_question(question) and reader.files.understands_passage(text):
                with self._turn():
                    return reader.read(question, text)
        return None

    def _turn(self) -> AbstractContextManager[None]:
        return self._queue.turn(origin().tenant) if self._queue else nullcontext()

    @contextmanager
    def _falling_back(self, stage: str, fallback: str, trace: Trace) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            trace.degrade(f"{stage}_timeout", f"The {stage} took more than {self._timeout:g} seconds. {fallback}")
        except CitewellError as error:
            trace.degrade(f"{stage}_{'busy' if error.code == FULL else 'failed'}", f"{error} {fallback}")
        except Exception:
            log.exception("A model failed", stage=stage)
            trace.degrade(f"{stage}_failed", f"The {stage} failed. {fallback}")


class RerankStage:
    """Chooses the candidates that fit the profile's token budget, has them scored, and gives the final order."""

    def __init__(self, reranker: RerankService, profile: SearchProfile) -> None:
        self._reranker = reranker
        self._profile = profile

    def order(self, plan: QueryPlan, fused: list[Ranked], leaders: list[int], trace: Trace) -> list[Ranked]:
        """`leaders` are the subqueries' first hits. They are read early, as only one search may find an exact code."""
        with trace.span("reranked") as span:
            with python_turn():
                seen = Deduplicator()
                repeated = {found.passage.id for found in fused if seen.again(found.passage.chunk)}
                priors = priors_of(plan, fused, repeated)
                queue = [found for found, _ in spread(plan, fused, priors) if found.passage.id not in repeated]
                queue[_AT_LEAST:] = sorted(queue[_AT_LEAST:], key=lambda found: found.passage.id not in leaders)
                question = clipped(plan.reranked_for, _QUESTION_TOKENS)
                subqueries_agree = len(leaders) > 1 and len(set(leaders)) == 1
                windows = self._windows(plan, size(question), queue, easy=subqueries_agree)
            scores = self._reranker.scores(question, list(windows.values()), trace)
            if scores is not None:
                fused = weighed(plan, fused, priors, dict(zip(windows, scores, strict=True)))
            span.candidates = [found.traced("duplicate" if found.passage.id in repeated else None) for found in fused]
            span.note = f"candidates read: {len(windows) if scores else 0}"
        return fused

    def _windows(self, plan: QueryPlan, question_size: int, queue: list[Ranked], *, easy: bool) -> dict[int, str]:
        """Of as many candidates as the budget holds. An easy question gets only part of it."""
        asked = dict.fromkeys(weighted_terms(plan, plan.source_names), 0.7) | weighted_terms(plan, plan.topic)
        weights = by_rarity(asked, [found.passage.chunk.text for found in queue[:30]])
        windows, left = dict[int, str](), self._profile.tokens * (_IF_EASY if easy else 1)
        for found in queue:
            titled = found.passage.document_id not in plan.focus.documents
            # The question's words cannot pick the sentences of another language, so more of them are read.
            wider = _FOREIGN if found.is_foreign else 1
            text = window(found.summary or found.passage.chunk, weights, self._profile.window * wider, titled=titled)
            text = glossed(text, plan.expansions_in(found.passage.document_id))
            left -= question_size + size(text) / wider
            if left < 0 and len(windows) >= _AT_LEAST:
                break
            windows[found.passage.id] = text
        return windows
