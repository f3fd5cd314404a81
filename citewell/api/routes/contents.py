"""Routes for what a version holds."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import FileResponse

from citewell.api.dependencies import (
    Caller,
    DocumentsDep,
)
from citewell.api.routes.pictures import PNG
from citewell.core import limits
from citewell.core.blocks import Block
from citewell.core.data_tables import DataRow, TableOutline
from citewell.core.documents import BlockRange, Diff
from citewell.core.results import Source

router = APIRouter(prefix="/v1/documents")

_PAGE = 5_000
_VERSION = "/{document_id}/versions/{number}"

Position = Annotated[str, Query(pattern=r"^[0-9]{0,9}$")]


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


@dataclass(frozen=True)
class ChunkView:
    text: str
    source: Source


@router.get("/{document_id}/diff")
def get_diff(document_id: str, old: int, new: int, documents: DocumentsDep, caller: Caller) -> Diff:
    """The sections that differ between two versions."""
    return documents.contents.diff(caller, document_id, old, new)


@router.get(
    f"{_VERSION}/blocks", response_model_exclude={"blocks": {"__all__": {"lines", "picture", "picture_digest"}}}
)
def get_blocks(
    document_id: str, number: int, documents: DocumentsDep, caller: Caller, cursor: Position = ""
) -> BlockList:
    """What the parser read, 5,000 blocks a page."""
    first = int(cursor or 0)
    found = documents.contents.blocks(caller, document_id, number, first, _PAGE + 1)
    return BlockList(found[:_PAGE], str(first + _PAGE) if len(found) > _PAGE else None)


@router.get(f"{_VERSION}/tables")
def list_tables(document_id: str, number: int, documents: DocumentsDep, caller: Caller) -> TableList:
    """The typed tables of a spreadsheet."""
    return TableList(documents.contents.tables(caller, document_id, number))


@router.get(f"{_VERSION}/tables/{{table}}/rows")
def get_rows(
    document_id: str, number: int, table: int, documents: DocumentsDep, caller: Caller, cursor: Position = ""
) -> RowList:
    """5,000 a page. Tables count from 1."""
    first = int(cursor or 0)
    found = documents.contents.rows(caller, document_id, number, table, first, _PAGE + 1)
    return RowList(found[:_PAGE], str(first + _PAGE) if len(found) > _PAGE else None)


@router.get(f"{_VERSION}/file", response_class=FileResponse, responses={200: {"content": {"*/*": {}}}})
def get_file(document_id: str, number: int, documents: DocumentsDep, caller: Caller) -> FileResponse:
    """The file as it was uploaded."""
    original = documents.contents.original(caller, document_id, number)
    # As a download, and in a sandbox, so that an uploaded page never runs on this origin.
    headers = {"Content-Security-Policy": "sandbox", "Content-Type": original.media_type}
    return FileResponse(original.path, filename=original.filename, headers=headers)


@router.get(f"{_VERSION}/pages/{{page}}.png", **PNG)
def get_page(
    document_id: str,
    number: int,
    page: int,
    documents: DocumentsDep,
    caller: Caller,
    scale: Annotated[float, Query(ge=0.1, le=4)] = 1.5,
) -> Response:
    """A page as displayed. At scale 1, a pixel is a point."""
    return Response(documents.contents.picture(caller, document_id, number, page, scale), media_type="image/png")


@router.get(
    f"{_VERSION}/view", response_model_exclude={"blocks": {"__all__": {"block": {"picture", "picture_digest"}}}}
)
def get_view(
    document_id: str,
    number: int,
    documents: DocumentsDep,
    caller: Caller,
    page: Annotated[int | None, Query(ge=1)] = None,
    locator: Annotated[str | None, Query(max_length=limits.MAX_KEY_CHARS)] = None,
    cursor: Position = "",
) -> BlockRange:
    """As many blocks as suit a screen: those of a page, or those around a source's locator, which are marked."""
    return documents.contents.stretch(
        caller, document_id, number, page=page, locator=locator, first=int(cursor) if cursor else None
    )


@router.get(f"{_VERSION}/chunks/{{chunk}}")
def get_chunk(
    document_id: str, number: int, chunk: Annotated[int, Path(ge=0, lt=2**31)], documents: DocumentsDep, caller: Caller
) -> ChunkView:
    """The passage that a trace's candidate stands for."""
    passage = documents.contents.passage(caller, document_id, number, chunk)
    return ChunkView(passage.chunk.text, passage.source())
