"""Operational logs. They go through `logging`, so the program that embeds Citewell decides where they end up.

They hold no question, document text or secret. An exception's message may hold any of them, so it is left out.
"""

import logging
import sys
import traceback
from pathlib import PurePath
from typing import Any

import structlog
from structlog.typing import EventDict

from citewell.core.errors import CitewellError
from citewell.core.request_context import origin

_ALWAYS = "citewell.audit"
"""A server writes its lines at any level."""


def without_message(error: BaseException) -> str:
    """Its kind and the places that it passed, and those of its causes."""
    kind = type(error).__name__
    if isinstance(error, CitewellError | OSError):
        kind += f"({error.code if isinstance(error, CitewellError) else error.errno})"
    frames = reversed(list(traceback.walk_tb(error.__traceback__)))
    places = " < ".join(f"{'/'.join(PurePath(f.f_code.co_filename).parts[-2:])}:{line}" for f, line in frames)
    cause = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    return f"{kind} at {places}" + (f", from {without_message(cause)}" if cause else "")


def _labelled(_: object, __: str, event: EventDict) -> EventDict:
    if (error := event.pop("exc_info", None)) and (error := sys.exception() if error is True else error):
        event["error"] = without_message(error)
    return {name: value for name in ("request_id", "run_id") if (value := getattr(origin(), name))} | dict(event)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """Another library's message is written without the values that it would fill in."""
        error = f" {without_message(record.exc_info[1])}" if record.exc_info and record.exc_info[1] else ""
        is_ours = record.name in ("citewell", _ALWAYS)
        said = record.getMessage() if is_ours else f"{record.name}: {record.msg}".splitlines()[0]
        return f"{self.formatTime(record)} {record.levelname} {said}{error}"


def log_to_stderr(level: str) -> None:
    """For a server or a worker. `level` is for Citewell's own lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("citewell").setLevel(level.upper())
    logging.getLogger(_ALWAYS).setLevel(logging.INFO)


class _Logger(structlog.stdlib.BoundLogger):
    def exception(self, event: str | None = None, *args: Any, **fields: Any) -> Any:
        """Not as `logging`'s own, which would add the message again."""
        return self.error(event, *args, exc_info=True, **fields)


def _logger(name: str) -> _Logger:
    renderer = structlog.processors.LogfmtRenderer(key_order=["event"])
    made: _Logger = structlog.wrap_logger(
        logging.getLogger(name),
        wrapper_class=_Logger,
        processors=[structlog.stdlib.filter_by_level, _labelled, renderer],
    )
    return made


log, always = _logger("citewell"), _logger(_ALWAYS)
logging.getLogger("citewell").addHandler(logging.NullHandler())
