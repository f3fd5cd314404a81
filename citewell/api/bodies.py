"""What request bodies have in common."""

from pydantic import BaseModel, ConfigDict

from citewell.core import limits


class Body(BaseModel):
    """A misspelt field is refused, since ignoring it could drop a filter or a reader without a word."""

    # Setting a length makes pydantic look at each string, and so refuse those that are not valid Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=limits.MAX_JSON_BYTES)
