"""Citewell answers questions from a company's documents, and cites the place on the page.

The names below are the Python interface. Anything imported from a submodule may change without notice.
"""

import os
from typing import TYPE_CHECKING

from citewell.core.blocks import Block, Box, Cell
from citewell.core.connectors import ConnectorInfo, FailedItem
from citewell.core.conversations import Conversation, Message
from citewell.core.documents import Diff, Document, FileOutcome, Synced, Upload, Version
from citewell.core.errors import (
    CitewellError,
    Forbidden,
    InvalidInput,
    NotFound,
    OverLimit,
    StateConflict,
    Unavailable,
    UnreadableFile,
)
from citewell.core.principal import Principal
from citewell.core.results import Answer, Citation, Conflict, Hit, QueryResult, SearchResult, Source
from citewell.core.runs import Run
from citewell.core.tools import Accepted, Tool, ToolCall, TransientError

if TYPE_CHECKING:
    from citewell.app.api import Citewell
    from citewell.client import Client

# ONNX Runtime reports to its maker unless this is set before it loads. Child processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Accepted",
    "Answer",
    "Block",
    "Box",
    "Cell",
    "Citation",
    "Citewell",
    "CitewellError",
    "Client",
    "Conflict",
    "ConnectorInfo",
    "Conversation",
    "Diff",
    "Document",
    "FailedItem",
    "FileOutcome",
    "Forbidden",
    "Hit",
    "InvalidInput",
    "Message",
    "NotFound",
    "OverLimit",
    "Principal",
    "QueryResult",
    "Run",
    "SearchResult",
    "Source",
    "StateConflict",
    "Synced",
    "Tool",
    "ToolCall",
    "TransientError",
    "Unavailable",
    "UnreadableFile",
    "Upload",
    "Version",
]


def __getattr__(name: str) -> object:
    # Importing the whole stack takes a second, which `citewell --help` and the parsers' processes must not pay.
    if name == "Citewell":
        from citewell.app.api import Citewell

        return Citewell
    if name == "Client":
        from citewell.client import Client

        return Client
    raise AttributeError(f"module 'citewell' has no attribute {name!r}")
