"""Routes for stored documents and their versions."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from citewell.api.bodies import Body
from citewell.api.guard import App, Caller
from citewell.core.blocks import Block
from citewell.core.data_tables import DataRow, TableOutline
from citewell.core.documents import Diff, Document, Version

router = APIRouter(prefix="/v1/documents")

_PAGE = 5_000
_VERSION = "/{document_id}/versions/{number}"

Position = Annotated[str, Query(pattern=r"^[0-9]{0,9}$")]


class DocumentChanges(Body):
    readers: list[str] | None = None
    authority: int | None = None


class Dates(Body):
    """Null clears a date, and one that is left out stays."""

    effective_from: str | None = None
    effective_to: str | None = None


@dataclass(frozen=True)
class DocumentList:
    documents: list[Document]
    next_cursor: str | None


@dataclass(frozen=True)
class BlockList:
    blocks: list[Block]
    next_cursor: str | None


@dataclass(frozen=True)
class TableList:
    tables: list[TableOutline]


@dataclass(frozen=True)
class RowList:
    rows: list[DataRow]
    next_cursor: str | None


@router.get("")
def list_documents(
    app: App,
    caller: Caller,
    collection: str | None = None,
    key: str | None = None,
    cursor: str = "",
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> DocumentList:
    found = app.library.listed(caller, collection=collection, key=key, after=cursor, limit=limit + 1)
    return DocumentList(found[:limit], found[limit - 1].id if len(found) > limit else None)


@router.get("/{document_id}")
def get_document(document_id: str, app: App, caller: Caller) -> Document:
    return app.library.get(caller, document_id)


@router.patch("/{document_id}")
def change_document(document_id: str, body: DocumentChanges, app: App, caller: Caller) -> Document:
    return app.library.change(caller, document_id, readers=body.readers, authority=body.authority)


@router.delete("/{document_id}")
def delete_document(document_id: str, app: App, caller: Caller) -> Document:
    """Removes the document with all its versions, and gives it as it was."""
    return app.library.delete(caller, document_id)


@router.get("/{document_id}/diff")
def get_diff(document_id: str, old: int, new: int, app: App, caller: Caller) -> Diff:
    """The sections that differ between two versions."""
    return app.contents.diff(caller, document_id, old, new)


@router.patch(_VERSION)
def correct_version(document_id: str, number: int, body: Dates, app: App, caller: Caller) -> Version:
    return app.library.set_dates(caller, document_id, number, body.model_dump(exclude_unset=True))


@router.delete(_VERSION)
def withdraw_version(document_id: str, number: int, app: App, caller: Caller) -> Version:
    return app.library.withdraw(caller, document_id, number)


@router.get(
    f"{_VERSION}/blocks", response_model_exclude={"blocks": {"__all__": {"lines", "picture", "picture_digest"}}}
)
def get_blocks(document_id: str, number: int, app: App, caller: Caller, cursor: Position = "") -> BlockList:
    first = int(cursor or 0)
    found = app.contents.blocks(caller, document_id, number, first, _PAGE + 1)
    return BlockList(found[:_PAGE], str(first + _PAGE) if len(found) > _PAGE else None)


@router.get(f"{_VERSION}/tables")
def list_tables(document_id: str, number: int, app: App, caller: Caller) -> TableList:
    """The typed tables of a spreadsheet."""
    return TableList(app.contents.tables(caller, document_id, number))


@router.get(f"{_VERSION}/tables/{{table}}/rows")
def get_rows(document_id: str, number: int, table: int, app: App, caller: Caller, cursor: Position = "") -> RowList:
    first = int(cursor or 0)
    found = app.contents.rows(caller, document_id, number, table, first, _PAGE + 1)
    return RowList(found[:_PAGE], str(first + _PAGE) if len(found) > _PAGE else None)


@router.get(f"{_VERSION}/file", response_class=FileResponse)
def get_file(document_id: str, number: int, app: App, caller: Caller) -> FileResponse:
    """The file as it was uploaded."""
    original = app.contents.original(caller, document_id, number)
    # As a download, and in a sandbox, so that an uploaded page never runs on this origin.
    headers = {"Content-Security-Policy": "sandbox", "Content-Type": original.media_type}
    return FileResponse(original.path, filename=original.filename, headers=headers)


@router.get(f"{_VERSION}/pages/{{page}}.png", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def get_page(
    document_id: str,
    number: int,
    page: int,
    app: App,
    caller: Caller,
    scale: Annotated[float, Query(ge=0.1, le=4)] = 1.5,
) -> Response:
    """A page as displayed. At scale 1, a pixel is a point."""
    return Response(app.contents.picture(caller, document_id, number, page, scale), media_type="image/png")
