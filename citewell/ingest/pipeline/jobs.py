"""What runs in a parser's process. Bulky results go to a scratch folder, so the server never holds a whole file."""

import gc
import os
import pickle
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import Any, cast

from citewell.core.blocks import Block, Box, Parsed, ParseWarning
from citewell.core.chunks import Chunk
from citewell.core.data_tables import TableOutline
from citewell.core.lines import one_line
from citewell.core.metadata import Abbreviation, DocumentMetadata
from citewell.core.records import pack, unpack
from citewell.ingest.formats import FORMATS, Format
from citewell.ingest.pipeline.chunker import Chunker
from citewell.ingest.pipeline.metadata import abbreviations_in, card_of
from citewell.ingest.pipeline.prompt_injection import instruction_warnings
from citewell.models.files import ModelFiles
from citewell.models.tokens import TokenCounter

_SECONDS_A_BATCH = 2.0


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A build whose content lies in the scratch folder, in the files `blocks`, `rows` and `chunks`, a line each."""

    title: str
    pages: int | None
    warnings: tuple[ParseWarning, ...]
    tables: tuple[TableOutline, ...]
    chunks: int
    keywords_only: int = 0
    """How many of the chunks get no vector."""
    card: DocumentMetadata
    abbreviations: tuple[Abbreviation, ...]
    may_have_figures: bool = False
    awaits_ocr: bool = False
    """Whether it is a quick reading of a file that holds pictures of text or PDFs."""


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A large sheet is millions of objects that all stay in use. Looking for garbage among them doubled its time."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def warm_up() -> None:
    FORMATS["pdf"].parser()
    pack(Block(kind="paragraph", text=""))


def page_count(kind: Format, path: Path) -> int:
    return int(kind.parser().page_count(path))


@_collecting_seldom()
def read_pages(
    kind: Format, path: Path, scratch: Path, first: int, thorough: bool, most: int | None = None
) -> tuple[int, int]:
    """Reads from page `first` for a couple of seconds. Gives the last page read, and how many there are."""
    # A share that is cut short, as it would be on a busy machine, wastes the next child's work.
    clock = time.process_time if most else time.monotonic
    parser, deadline, drafts = kind.parser(), clock() + _SECONDS_A_BATCH, []
    total = parser.page_count(path)
    for draft in parser.read_pages(path, first, thorough=thorough):
        drafts.append(draft)
        if len(drafts) == most or clock() > deadline:
            break
    write_file(scratch / f"pages-{first}", [pickle.dumps(drafts)])
    return first - 1 + len(drafts), total


def parse(kind: Format, path: Path, scratch: Path) -> Parsed:
    """The whole file. A paged one must have been through `read_pages`."""
    parser = kind.parser()
    if not kind.paged:
        return cast(Parsed, parser.parse(path))
    drafts: list[Any] = []
    total = parser.page_count(path)
    while len(drafts) < total:
        drafts += pickle.loads((scratch / f"pages-{len(drafts) + 1}").read_bytes())
    return cast(Parsed, parser.assemble(path, drafts))


@_collecting_seldom()
def prepare(
    kind: Format, path: Path, scratch: Path, filename: str, embedder: ModelFiles | None, quick: bool = False
) -> Prepared:
    # The server imports this module too, and has no use for the parsers.
    from citewell.ingest.parsers.nested import read_quickly

    read = partial(parse, kind, path, scratch)
    parsed, awaits_ocr = read_quickly(read) if quick else (read(), False)
    title = one_line(parsed.title)[:300] or PurePath(filename).stem.replace("_", " ")
    write_lines(scratch / "blocks", parsed.blocks)
    write_lines(scratch / "rows", (row for table in parsed.tables for row in table.rows))
    tables = tuple(
        TableOutline(name=t.name, title=t.title, locator=t.locator, columns=t.columns, row_count=len(t.rows))
        for t in parsed.tables
    )
    chunks, keywords_only = chunk(scratch, title, embedder, parsed.blocks)
    return Prepared(
        title=title,
        pages=parsed.pages,
        warnings=(*parsed.warnings, *instruction_warnings(parsed.blocks)),
        tables=tables,
        chunks=chunks,
        keywords_only=keywords_only,
        card=card_of(parsed.title, filename, parsed.blocks),
        abbreviations=tuple(abbreviations_in(parsed.blocks)),
        may_have_figures=kind.paged or any(block.picture for block in parsed.blocks),
        awaits_ocr=awaits_ocr,
    )


def chunk(
    scratch: Path, title: str, embedder: ModelFiles | None, blocks: Sequence[Block] | None = None
) -> tuple[int, int]:
    """Chunks these blocks, or else those in the scratch folder. Counts the chunks, and those that get no vector."""
    keywords_only = 0

    def counted(made: Chunk) -> Chunk:
        nonlocal keywords_only
        keywords_only += made.keywords_only
        return made

    with (scratch / "blocks").open("rb") as lines:
        source = (unpack(Block, line) for line in lines) if blocks is None else blocks
        count = write_lines(scratch / "chunks", map(counted, Chunker(title, _counter(embedder)).chunks(source)))
    return count, keywords_only


def unlock(kind: Format, path: Path, password: str, target: Path) -> bool:
    return bool(kind.parser().unlock(path, password, target))


def render(kind: Format, path: Path, page: int, scale: float, boxes: Sequence[Box] = ()) -> bytes:
    return bytes(kind.parser().render_page(path, page, scale=scale, boxes=boxes))


def write_lines(path: Path, values: Iterable[object]) -> int:
    return write_file(path, (f"{pack(value)}\n".encode() for value in values))


def write_file(path: Path, pieces: Iterable[bytes]) -> int:
    """Writes all or nothing, and durably, since a checkpoint will count on it. Gives the number of pieces."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, count = path.with_name(f"{path.name}.{os.getpid()}.part"), 0
    with draft.open("wb") as file:
        for piece in pieces:
            file.write(piece)
            count += 1
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    return count


_counter = lru_cache(maxsize=1)(TokenCounter)
