"""The cache of written answers. It holds only the id of the run that made one, so a deletion reaches it too."""

import hashlib
import threading
from dataclasses import dataclass
from datetime import date

from cachetools import TTLCache

from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.results import Answer
from citewell.store.catalog import Transaction

_REMEMBERED = 10_000
_SECONDS = 3_600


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
    def digest(self) -> bytes:
        return hashlib.sha256(repr(self).encode()).digest()


class AnswerCache:
    def __init__(self) -> None:
        self._runs: TTLCache[bytes, str] = TTLCache(_REMEMBERED, _SECONDS)
        self._lock = threading.Lock()

    def get(self, tx: Transaction, key: AnswerKey) -> Answer | None:
        """The answer, if all that it was made from still stands and can be read in the key's scope."""
        with self._lock:
            run_id = self._runs.get(key.digest)
        run = tx.runs.get(run_id) if run_id else None
        if run and run.result and tx.versions.all_readable(key.scope, tx.runs.sources(run.id)):
            return load(Answer, run.result)
        return None

    def put(self, key: AnswerKey, run_id: str) -> None:
        with self._lock:
            self._runs[key.digest] = run_id
