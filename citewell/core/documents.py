"""Documents, their versions and their collections, as callers see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from citewell.core.blocks import ParseWarning
from citewell.core.errors import Problem

VersionStatus = Literal["processing", "searchable", "ready", "failed", "cancelled", "withdrawn"]
"""`searchable` has its quick build live, and `ready` its full build."""


@dataclass(frozen=True, kw_only=True)
class Version:
    version: int
    status: VersionStatus
    filename: str
    sha256: str
    size: int
    pages: int | None
    effective_from: date | None
    effective_to: date | None
    warnings: list[ParseWarning]
    error: Problem | None
    run_id: str


@dataclass(frozen=True, kw_only=True)
class Document:
    id: str
    key: str
    title: str
    collection: str
    owner: str
    readers: list[str]
    authority: int
    origin: str | None
    """Stands for the folder that the document is synced from."""
    versions: list[Version]


@dataclass(frozen=True, kw_only=True)
class Upload:
    """An accepted file. Its run succeeds when the version's full build is live."""

    document_id: str
    version: int
    run_id: str


@dataclass(frozen=True, kw_only=True)
class UploadFields:
    """What may be said about a file. None keeps what the document has, or takes the default."""

    key: str | None = None
    collection: str | None = None
    readers: Sequence[str] | None = None
    effective_from: date | None = None
    effective_to: date | None = None
    authority: int | None = None
    origin: str | None = None


@dataclass(frozen=True, kw_only=True)
class Collection:
    name: str
    writers: list[str]
    owner: str | None
    """Set for a personal collection."""
    strict: bool = False
    """Whether an answer that draws on it fails instead of degrading."""


@dataclass(frozen=True, kw_only=True)
class FileOutcome:
    """What became of one file among many. With an error, nothing of it is searchable."""

    path: str
    key: str
    upload: Upload | None = None
    error: Problem | None = None


@dataclass(frozen=True, kw_only=True)
class Synced:
    """What one pass over a source did."""

    files: list[FileOutcome]
    """The files that were new or had changed."""
    removed: list[str]
    """The keys of the documents whose files were gone."""
    unchanged: int


@dataclass(frozen=True, kw_only=True)
class Wording:
    """A sentence, list item or table row of one version."""

    text: str
    page: int | None
    locator: str | None


@dataclass(frozen=True, kw_only=True)
class SectionChange:
    section: tuple[str, ...]
    change: Literal["added", "removed", "changed", "reordered"]
    removed: list[Wording]
    added: list[Wording]


@dataclass(frozen=True, kw_only=True)
class Diff:
    """The sections that differ between two versions."""

    old: int
    new: int
    sections: list[SectionChange]
