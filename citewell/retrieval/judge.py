"""The reranker as a stage that may be missing: every way it can fail ends in one named fallback."""

from collections.abc import Sequence

from citewell.core.errors import CitewellError
from citewell.core.log import log
from citewell.core.trace import Trace
from citewell.models.registry import Models

_FALLBACK = "Passages are in the order of keyword and vector search."


class Judge:
    def __init__(self, models: Models, timeout: float) -> None:
        self._models = models
        self._timeout = timeout

    def scores(self, question: str, texts: Sequence[str], trace: Trace) -> list[float] | None:
        """How well each text answers, from 0 to 1. None if the reranker is off or cannot say."""
        try:
            reranker = self._models.reranker()
            if reranker is None:
                return None
            if reranker.files.reads(question):
                return reranker.score(question, texts, self._timeout)
            trace.degrade(
                "reranker_language",
                "The reranker does not read this language, so it was skipped. "
                "CITEWELL_RERANK_MODEL can name a multilingual one.",
            )
        except TimeoutError:
            trace.degrade("reranker_timeout", f"The reranker took more than {self._timeout:g} seconds. {_FALLBACK}")
        except CitewellError as error:
            trace.degrade("reranker_failed", f"{error} {_FALLBACK}")
        except Exception:
            log.exception("The reranker failed")
            trace.degrade("reranker_failed", f"The reranker failed. {_FALLBACK}")
        return None
