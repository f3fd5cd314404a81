"""Routes for stored documents and their versions."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from citewell.api.bodies import Limit, RequestBody, sent
from citewell.api.dependencies import (
    Caller,
    DocumentsDep,
)
from citewell.core import limits
from citewell.core.documents import Document, DocumentEdit, DocumentQuery, Version, VersionStatus
from citewell.core.errors import InvalidInput
from citewell.core.reports import Dependents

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


@dataclass(frozen=True)
class DocumentList:
    documents: list[Document]
    next_cursor: str | None
    total: int


@router.get("")
def list_documents(
    documents: DocumentsDep,
    caller: Caller,
    collection: str | None = None,
    key: str | None = None,
    search: Annotated[str, Query(max_length=limits.MAX_NAME_CHARS)] = "",
    status: Annotated[list[VersionStatus] | None, Query(max_length=20)] = None,
    ids: Annotated[list[str] | None, Query(max_length=200)] = None,
    sort: Literal["id", "key", "newest"] = "id",
    cursor: str = "",
    limit: Limit = 100,
) -> DocumentList:
    """In the order of ids, a walk misses no document that stays. In another, the cursor is a count to skip."""
    listing = DocumentQuery(
        collection=collection, key=key, search=search, status=status or (), ids=ids or (), sort=sort
    )
    if sort == "id":
        found = documents.library.listed(caller, listing, after=cursor, limit=limit + 1)
        following = found[limit - 1].id if found[limit:] else None
    elif re.fullmatch("[0-9]{0,9}", cursor):
        found = documents.library.listed(caller, listing, skip=int(cursor or 0), limit=limit + 1)
        following = str(int(cursor or 0) + limit) if found[limit:] else None
    else:
        raise InvalidInput("The cursor is not one of this list's.", "Pass `next_cursor` as it came.")
    return DocumentList(found[:limit], following, documents.library.count(caller, listing))


@router.get("/{document_id}")
def get_document(document_id: str, documents: DocumentsDep, caller: Caller) -> Document:
    """With each of its versions, the oldest first."""
    return documents.library.get(caller, document_id)


@router.patch("/{document_id}")
def change_document(document_id: str, body: DocumentChanges, documents: DocumentsDep, caller: Caller) -> Document:
    """Renames, moves or hands it over, replaces its readers, or for an admin sets its authority."""
    edit = DocumentEdit(**body.model_dump(exclude={"expected"}))
    return documents.library.change(caller, document_id, edit, sent(body.expected))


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
