"""What requests have in common."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, ConfigDict

from citewell.core import limits

Limit = Annotated[int, Query(ge=1, le=1_000)]
Serial = Annotated[int, Query(ge=0, lt=2**63)]
"""A cursor that is a number."""


class RequestBody(BaseModel):
    """A misspelt field is refused, since ignoring it could drop a filter or a reader without a word."""

    # Setting a length makes pydantic look at each string, and so refuse those that are not valid Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=limits.MAX_JSON_BYTES)


def sent(body: RequestBody | None) -> dict[str, Any]:
    """Only the fields that the request has."""
    return body.model_dump(exclude_unset=True) if body else {}
