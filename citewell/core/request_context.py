"""Whom this thread is working for. It labels logs, spans, queues and costs, and never decides a permission."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class RequestContext:
    request_id: str | None = None
    tenant: str = ""
    owner: str = ""
    run_id: str | None = None
    means: str | None = None
    """How the caller came to act as this user, if not as themselves."""


_CURRENT = ContextVar("origin", default=RequestContext())  # noqa: B039
origin = _CURRENT.get


@contextmanager
def working_for(**changes: str | None) -> Iterator[None]:
    token = _CURRENT.set(replace(origin(), **changes))  # type: ignore[arg-type]
    try:
        yield
    finally:
        _CURRENT.reset(token)
