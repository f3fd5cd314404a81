"""Routes for stored documents and their versions."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from citewell.api.bodies import Limit, RequestBody, sent
from citewell.api.dependencies import (
    Caller,
    DocumentsDep,
    RunsDep,
)
from citewell.core import limits
from citewell.core.dates import to_date
from citewell.core.documents import (
    BulkChange,
    Dependents,
    Document,
    DocumentEdit,
    DocumentQuery,
    Folder,
    Selection,
    Version,
    VersionHints,
    VersionStatus,
)
from citewell.core.errors import InvalidInput
from citewell.core.runs import Run

router = APIRouter(prefix="/v1/documents")

_VERSION = "/{document_id}/versions/{number}"


class DocumentFields(RequestBody):
    key: str | None = None
    title: str | None = None
    collection: str | None = None
    owner: str | None = None
    readers: list[str] | None = None
    authority: int | None = None


class DocumentChanges(DocumentFields):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved.

    An empty `title` goes back to that of the version in force. Only a sync gives `origin`, to move its own document.
    """

    origin: str | None = None
    expected: DocumentFields | None = None


class Dates(RequestBody):
    """Null clears a date, and one that is left out stays."""

    effective_from: str | None = None
    effective_to: str | None = None


class DateChanges(Dates):
    """Clearing the start needs `confirm` if it changes which version is in force today."""

    confirm: bool = False
    expected: Dates | None = None


class Merge(RequestBody):
    """`effective_from` is for the first version that moves. A merge that opens it to more people needs `confirm`."""

    into: str
    effective_from: str | None = None
    confirm: bool = False


class LibraryFilter(RequestBody):
    collection: str | None = None
    key: str | None = None
    search: Annotated[str, Field(max_length=limits.MAX_NAME_CHARS)] = ""
    folder: str = ""
    reader: str | None = None
    owner: str | None = None
    in_force: bool | None = None
    status: Annotated[list[VersionStatus], Field(max_length=20)] = []  # noqa: RUF012


class Chosen(RequestBody):
    """The documents with these ids, or all that the filter matches."""

    ids: Annotated[list[str], Field(min_length=1, max_length=limits.MAX_BULK_DOCUMENTS)] | None = None
    filter: LibraryFilter = LibraryFilter()

    def query(self) -> DocumentQuery:
        return _query(self.filter, self.ids)


class BulkEdit(RequestBody):
    readers: list[str] | None = None
    add_readers: list[str] = []  # noqa: RUF012
    remove_readers: list[str] = []  # noqa: RUF012
    collection: str | None = None
    owner: str | None = None
    authority: int | None = None


class BulkRequest(Chosen):
    """One of `edit`, `dates` and `delete`. With `expected_count`, nothing changes unless that many are reached."""

    edit: BulkEdit | None = None
    dates: Dates | None = None
    delete: bool = False
    expected_count: int | None = None


@dataclass(frozen=True)
class DocumentList:
    documents: list[Document]
    next_cursor: str | None
    total: int
    folders: list[Folder]


def _query(wanted: LibraryFilter, ids: list[str] | None = None) -> DocumentQuery:
    return DocumentQuery(**wanted.model_dump(), ids=ids or ())


def _listing(
    collection: str | None = None,
    key: str | None = None,
    search: Annotated[str, Query(max_length=limits.MAX_NAME_CHARS)] = "",
    folder: str = "",
    reader: str | None = None,
    owner: str | None = None,
    in_force: bool | None = None,
    status: Annotated[list[VersionStatus] | None, Query(max_length=20)] = None,
    ids: Annotated[list[str] | None, Query(max_length=200)] = None,
) -> DocumentQuery:
    wanted = LibraryFilter(
        collection=collection,
        key=key,
        search=search,
        folder=folder,
        reader=reader,
        owner=owner,
        in_force=in_force,
        status=status or [],
    )
    return _query(wanted, ids)


Listing = Annotated[DocumentQuery, Depends(_listing)]


@router.get("")
def list_documents(
    documents: DocumentsDep,
    caller: Caller,
    listing: Listing,
    sort: Literal["id", "key", "newest"] = "id",
    with_folders: bool = False,
    cursor: str = "",
    limit: Limit = 100,
) -> DocumentList:
    """In the order of ids, a walk misses no document that stays. In another, the cursor is a count to skip.

    `with_folders` adds the folders directly in `folder`, each with the number of documents in it that match.
    """
    listing = replace(listing, sort=sort)
    if sort == "id":
        found = documents.library.listed(caller, listing, after=cursor, limit=limit + 1)
        following = found[limit - 1].id if found[limit:] else None
    elif re.fullmatch("[0-9]{0,9}", cursor):
        found = documents.library.listed(caller, listing, skip=int(cursor or 0), limit=limit + 1)
        following = str(int(cursor or 0) + limit) if found[limit:] else None
    else:
        raise InvalidInput("The cursor is not one of this list's.", "Pass `next_cursor` as it came.")
    folders = documents.library.folders(caller, listing) if with_folders else []
    return DocumentList(found[:limit], following, documents.library.count(caller, listing), folders)


@router.post("/bulk/preview")
def preview_bulk(body: Chosen, documents: DocumentsDep, caller: Caller) -> Selection:
    """How many documents a change would reach, and what deleting them would erase."""
    return documents.bulk.preview(caller, body.query())


@router.post("/bulk", status_code=202)
def change_many(body: BulkRequest, documents: DocumentsDep, runs: RunsDep, caller: Caller) -> Run:
    """Shares, moves, dates or deletes many documents, as a run. Its result counts those changed and refused."""
    dates: dict[Any, Any] = {name: to_date(day, name) for name, day in sent(body.dates).items()}
    change = BulkChange(edit=DocumentEdit(**sent(body.edit)), dates=dates, delete=body.delete)
    run_id = documents.bulk.start(caller, body.query(), change, body.expected_count)
    runs.dispatch(run_id)
    return runs.get(caller, run_id)


@router.get("/{document_id}")
def get_document(document_id: str, documents: DocumentsDep, caller: Caller) -> Document:
    """With each of its versions, the oldest first."""
    return documents.library.get(caller, document_id)


@router.patch("/{document_id}")
def change_document(document_id: str, body: DocumentChanges, documents: DocumentsDep, caller: Caller) -> Document:
    """Renames, moves or hands it over, replaces its readers, or for an admin sets its authority."""
    edit = DocumentEdit(**body.model_dump(exclude={"expected"}))
    return documents.library.change(caller, document_id, edit, sent(body.expected))


@router.get("/{document_id}/version-hints")
def get_version_hints(document_id: str, documents: DocumentsDep, caller: Caller) -> VersionHints:
    """The document that this one looks like a new version of, and the start date that its text states."""
    return documents.adviser.hints(caller, document_id)


@router.post("/{document_id}/merge")
def merge_document(document_id: str, body: Merge, documents: DocumentsDep, caller: Caller) -> Document:
    """Makes its versions the newest versions of the document `into`, and gives that."""
    start = to_date(body.effective_from, "effective_from")
    return documents.merger.merge(caller, document_id, body.into, effective_from=start, confirm=body.confirm)


@router.get("/{document_id}/dependents")
def get_dependents(document_id: str, documents: DocumentsDep, caller: Caller, version: int | None = None) -> Dependents:
    """What was made from the document, or from one `version`, and would be erased with it."""
    return documents.library.dependents(caller, document_id, version)


@router.delete("/{document_id}")
def delete_document(document_id: str, documents: DocumentsDep, caller: Caller) -> Document:
    """Removes the document with all its versions, and gives it as it was."""
    return documents.library.delete(caller, document_id)


@router.patch(_VERSION)
def correct_version(
    document_id: str, number: int, body: DateChanges, documents: DocumentsDep, caller: Caller
) -> Version:
    """Corrects the days on which the version is in force."""
    dates = body.model_dump(exclude_unset=True, include=set(Dates.model_fields))
    return documents.library.set_dates(
        caller, document_id, number, dates, confirm=body.confirm, expected=sent(body.expected)
    )


@router.delete(_VERSION)
def withdraw_version(document_id: str, number: int, documents: DocumentsDep, caller: Caller) -> Version:
    """Withdraws the version, as if it had never been in force."""
    return documents.library.withdraw(caller, document_id, number)
