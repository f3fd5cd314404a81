"""Connectors and the state of their syncs, as callers see them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from citewell.core.errors import Problem
from citewell.core.runs import Json, Progress

CONNECTOR_PREFIX = "src"
"""Of a connector's id, which is its documents' `origin`."""
MemberKind = Literal["address", "domain", "directory_id", "reader", "account"]


@dataclass(frozen=True, kw_only=True)
class SyncCounts:
    """What one sync did, in items."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: int = 0
    """Those that are excluded, or are in a format that Citewell does not read."""
    shared: int = 0
    """Those whose readers changed."""
    fetched: int = 0


@dataclass(frozen=True, kw_only=True)
class SyncStatus:
    last_sync: datetime | None = None
    """When a sync of the content last ended well."""
    counts: SyncCounts | None = None
    """Of that sync."""
    error: Problem | None = None
    """Why the latest attempt failed, if it did."""
    attempts: int = 0
    """How many attempts in a row have failed."""
    permissions_read: datetime | None = None
    warnings: list[str] = field(default_factory=list)
    """Parts of the source that could not be listed, and accounts that could not be matched with people."""


@dataclass(frozen=True, kw_only=True)
class ConnectorInfo:
    name: str
    kind: str
    url: str
    collection: str
    readers: list[str] | None
    """None if the source's own permissions decide."""
    paused: bool
    sync_minutes: float
    permission_minutes: float
    stale_hours: float
    exclude: list[str]
    settings: Json
    """The kind's other fields, without its secrets."""
    secrets: list[str]
    """The names of the secret fields that are set."""
    status: SyncStatus
    documents: int
    failed: int
    next_sync: datetime | None
    permissions_expire: datetime | None
    """From then on only admins read its documents, unless its permissions have been read again."""
    run_id: str | None
    """The sync that is under way."""
    progress: Progress | None


@dataclass(frozen=True, kw_only=True)
class FailedItem:
    id: str
    path: str
    url: str | None
    error: Problem


@dataclass(frozen=True, kw_only=True)
class ConnectorField:
    name: str
    label: str
    hint: str
    type: Literal["text", "secret", "number", "flag", "list", "mapping"]
    required: bool
    default: str | int | float | bool | None


@dataclass(frozen=True, kw_only=True)
class ConnectorKind:
    kind: str
    title: str
    has_permissions: bool
    fields: list[ConnectorField]
    install: str | None
    """The command that installs its client, if that is missing."""
