"""What an answer run is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

from citewell.core.dates import to_date
from citewell.core.errors import InvalidInput
from citewell.core.query import Query, make_query
from citewell.core.runs import Json

Mode = Literal["auto", "quote"]


@dataclass(frozen=True, kw_only=True)
class Request:
    query: Query
    dated: bool
    """Whether the caller gave the day, which a date in the question then does not move."""
    mode: Mode
    strict: bool


def answer_input(
    question: str,
    as_of: date | str | None,
    collection: str | None,
    documents: Sequence[str] | None,
    top_k: int | None = None,
    *,
    mode: str = "auto",
    strict: bool = False,
) -> Json:
    """An answer run's input. It is checked here, so that a bad question never becomes a run."""
    query, day = make_query(question, as_of, collection, documents, top_k), to_date(as_of, "as_of")
    if mode not in get_args(Mode):
        raise InvalidInput(f"There is no mode {mode[:40]!r}.", "Use `auto` or `quote`.")
    given = {
        "text": query.text,
        "as_of": day.isoformat() if day else None,
        "collection": query.collection,
        "documents": query.documents,
        "top_k": query.top_k,
    }
    # Defaults are left out, so that a request has the same hash under its Idempotency-Key in every release.
    return given | ({"mode": mode} if mode != "auto" else {}) | ({"strict": True} if strict else {})


def request_of(given: Json) -> Request:
    filters = {name: value for name, value in given.items() if name not in ("mode", "strict")}
    return Request(
        query=make_query(**filters),
        dated=given["as_of"] is not None,
        mode=given.get("mode", "auto"),
        strict=given.get("strict", False),
    )
