"""A data folder that is open, and its runs."""

import os
from collections.abc import Sequence
from datetime import date
from types import TracebackType
from typing import Any, Self

from citewell.core.errors import Unavailable
from citewell.core.principal import ADMIN, Principal
from citewell.core.runs import Run, result_of
from citewell.core.settings import load_settings
from citewell.core.tools import Tool
from citewell.parts import Parts

PathLike = str | os.PathLike[str]
Day = date | str | None


class Opened:
    def __init__(self, home: PathLike | None = None, *, tools: Sequence[Tool] = (), **settings: Any) -> None:
        self._open: Parts | None = Parts(load_settings(**settings, **({} if home is None else {"home": home})), tools)
        self._parts.resume()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        """Unfinished runs stop where they are, and resume when the folder is next opened."""
        parts, self._open = self._open, None
        if parts:
            parts.close()

    def run(self, run_id: str, *, principal: Principal | None = None) -> Run:
        return self._parts.runs.get(principal or ADMIN, run_id)

    def wait(self, run_id: str, *, principal: Principal | None = None) -> Run:
        """Advances a run until it ends, and raises its error if it does not succeed."""
        run = self._parts.runs.drive(principal or ADMIN, run_id)
        result_of(run)
        return run

    def cancel(self, run_id: str, *, principal: Principal | None = None) -> Run:
        return self._parts.runs.cancel(principal or ADMIN, run_id)

    @property
    def _parts(self) -> Parts:
        if self._open is None:
            raise Unavailable("This Citewell is closed.", "Open the folder again.", "closed")
        return self._open
