"""The cache of written answers. It holds only the id of the run that made one, so a deletion reaches it too."""

import hashlib
from dataclasses import dataclass
from datetime import date

from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.store.cache import Cache
from citewell.store.catalog import Transaction


@dataclass(frozen=True, kw_only=True)
class AnswerKey:
    scope: Scope
    """Who asks, for which day, and within which filters."""
    today: date
    corpus: int
    models: tuple[str, ...]
    prompts: str
    given: str
    """The question, and all else that the model would be shown."""

    @property
    def digest(self) -> str:
        return f"answer:{hashlib.sha256(repr(self).encode()).hexdigest()}"


class AnswerCache:
    """Finds an earlier run's answer to the same prompt, and checks again that the asker may read its sources."""

    def __init__(self, runs: Cache) -> None:
        self._runs = runs

    def get(self, tx: Transaction, key: AnswerKey) -> Answer | None:
        """The answer, if all that it was made from still stands and can be read in the key's scope."""
        run_id = self._runs.get(key.digest)
        run = tx.runs.get(run_id) if run_id else None
        if run and run.result and tx.versions.all_readable(key.scope, tx.runs.sources(run.id)):
            return load(Answer, run.result)
        return None

    def put(self, key: AnswerKey, run_id: str) -> None:
        self._runs.put(key.digest, run_id)
