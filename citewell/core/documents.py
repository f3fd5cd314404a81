"""Documents, their versions and their collections, as callers see them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal

from citewell.core.blocks import Block, ParseWarning
from citewell.core.errors import Problem
from citewell.core.runs import Json, Progress

VersionStatus = Literal["processing", "searchable", "ready", "failed", "cancelled", "withdrawn"]
"""`searchable` has its quick build live, and `ready` its full build."""


def is_attachment(key: str) -> bool:
    """Whether the web app made this key for a file attached to a conversation: a random number, and the file's name."""
    return re.fullmatch(r"attached/\d{5,10}/[^/]+", key) is not None


@dataclass(frozen=True)
class FormerVersion:
    document_id: str
    version: int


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
    uploaded_at: datetime | None = None
    in_force: bool = False
    """Whether it is the version that answers today."""
    in_force_until: date | None = None
    """The day on which it ends, or a later version takes over. None if that is not set."""
    progress: Progress | None = None
    """While it is being built."""
    formerly: list[FormerVersion] = field(default_factory=list)
    """What it was called in documents that were merged into this one. Older answers cite it so."""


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
    """Stands for the connector or folder that the document is synced from."""
    versions: list[Version]
    may_change: bool = False
    """Whether the caller may share it, delete it and add versions."""
    source_url: str | None = None
    """Where it is at the source that a connector syncs it from."""
    custom_title: str | None = None
    """A title that someone gave it. Without one, `title` is that of the version in force."""


@dataclass(frozen=True, kw_only=True)
class DocumentEdit:
    """What to change about a document. What is left out stays."""

    key: str | None = None
    title: str | None = None
    """An empty one goes back to the title of the version in force."""
    collection: str | None = None
    owner: str | None = None
    readers: Sequence[str] | None = None
    add_readers: Sequence[str] = ()
    remove_readers: Sequence[str] = ()
    authority: int | None = None
    origin: str | None = None
    """Only the source that a document is synced from may rename or move it, and names itself here."""


@dataclass(frozen=True, kw_only=True)
class DocumentQuery:
    """Which documents to list. What is left out does not narrow it."""

    collection: str | None = None
    key: str | None = None
    search: str = ""
    """Words that are all in the key, a title or a version's file name."""
    folder: str = ""
    """The start of a key, up to a slash. It takes in the folders below it."""
    reader: str | None = None
    """One that is among its readers or is its owner, such as `group:hr`. A bare name is a group's or a user's."""
    owner: str | None = None
    in_force: bool | None = None
    """Whether one of its versions answers today."""
    status: Sequence[VersionStatus] = ()
    """Of the newest version."""
    ids: Sequence[str] = ()
    sort: Literal["id", "key", "newest"] = "id"

    @property
    def matches_all(self) -> bool:
        named = self.collection, self.search.strip(), self.folder.rstrip("/"), self.reader, self.owner
        return not any((*named, self.status, self.ids)) and self.key is None and self.in_force is None


@dataclass(frozen=True)
class Folder:
    path: str
    documents: int
    """With those in the folders below it."""


@dataclass(frozen=True, kw_only=True)
class BulkChange:
    """One change to many documents: an edit, dates for each one's newest version, or their deletion."""

    edit: DocumentEdit | None = None
    dates: dict[Literal["effective_from", "effective_to"], date | None] = field(default_factory=dict)
    delete: bool = False


@dataclass(frozen=True, kw_only=True)
class Dependents:
    """What was made from a document or a version, cited or not, and is erased with it."""

    reports: int
    others_reports: int
    """Those of `reports` that belong to other people."""
    own_titles: list[str]
    """Of the caller's own reports among them."""
    answers: int
    lessons: int
    handoffs: int


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What a change to many documents would reach."""

    count: int
    left_out: int
    """Those that match, but that the caller may not change or that are someone's private files."""
    dependents: Dependents
    """What would be erased if they were deleted."""


@dataclass(frozen=True, kw_only=True)
class RefusedDocument:
    document_id: str
    error: Problem


@dataclass(frozen=True, kw_only=True)
class BulkResult:
    changed: int = 0
    refused: int = 0
    refusals: list[RefusedDocument] = field(default_factory=list)
    """The first hundred."""


@dataclass(frozen=True, kw_only=True)
class EarlierDocument:
    document_id: str
    key: str
    title: str
    collection: str
    overlap: float
    """The share of their wording that the two have in common, from 0 to 1."""
    may_merge: bool


@dataclass(frozen=True, kw_only=True)
class StatedStart:
    day: date
    quote: str
    """The sentence that says so."""


@dataclass(frozen=True, kw_only=True)
class VersionHints:
    """What a document's text suggests. Nothing is changed until someone takes it up."""

    likely_version_of: EarlierDocument | None = None
    stated_start: StatedStart | None = None


@dataclass(frozen=True, kw_only=True)
class Upload:
    """An accepted file. Its run succeeds when the version's full build is live."""

    document_id: str
    version: int
    run_id: str
    dates_kept: bool = False
    """Whether the file was there already, and kept its own dates instead of those that were given."""
    readers_limited: bool = False
    """Whether it is new and has fewer readers than the default, since it is like a restricted document."""

    def after(self, result: Json) -> "Upload":
        """With what its run found, which is the first to see the file's text."""
        return replace(self, readers_limited=self.readers_limited or "readers_limited" in result)


@dataclass(frozen=True, kw_only=True)
class Namesake:
    """A document that has a file of the same name."""

    document_id: str
    key: str
    collection: str
    may_change: bool


@dataclass(frozen=True, kw_only=True)
class UploadPreview:
    """What uploading a file under this key would do."""

    key: str
    is_new: bool
    """False if it becomes a version of the document that has the key."""
    readers: list[str] | None
    """None for a document that the caller may add to but not read."""
    readers_limited: bool = False
    namesakes: list[Namesake] = field(default_factory=list)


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
    keep_dates: bool = False
    """Whether the dates are only for a new or changed file, as when they are given to many files at once."""


@dataclass(frozen=True, kw_only=True)
class Collection:
    name: str
    writers: list[str]
    owner: str | None
    """Set for a personal collection."""
    strict: bool = False
    """Whether an answer that draws on it fails instead of degrading."""
    readers: list[str] | None = None
    """Given to each new document that is added without readers."""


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
class ShownBlock:
    position: int
    block: Block
    cited: bool = False
    """Whether it is at the place that was asked for."""
    cited_lines: list[int] = field(default_factory=list)
    """Those of its `lines` that are, counted from 0. A table has a line for each row."""


@dataclass(frozen=True, kw_only=True)
class BlockRange:
    """Consecutive blocks, few enough to show at once."""

    blocks: list[ShownBlock]
    previous_cursor: str | None
    next_cursor: str | None


@dataclass(frozen=True, kw_only=True)
class VersionText:
    """A sentence, list item or table row of one version."""

    text: str
    page: int | None
    locator: str | None


@dataclass(frozen=True, kw_only=True)
class SectionChange:
    section: tuple[str, ...]
    change: Literal["added", "removed", "changed", "reordered"]
    removed: list[VersionText]
    added: list[VersionText]


@dataclass(frozen=True, kw_only=True)
class Diff:
    """The sections that differ between two versions."""

    old: int
    new: int
    sections: list[SectionChange]
