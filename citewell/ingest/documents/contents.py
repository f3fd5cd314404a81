"""What a version holds: its blocks, typed tables, file and pages, and how it differs from another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from citewell.access.policy import readable_document
from citewell.core.blocks import Block
from citewell.core.chunks import Passage
from citewell.core.data_tables import DataRow, TableOutline
from citewell.core.documents import BlockRange, Diff, ShownBlock
from citewell.core.errors import NotFound, StateConflict
from citewell.core.limiter import ConcurrencyLimiter
from citewell.core.locators import ends, overlap
from citewell.core.principal import Principal
from citewell.core.query import scope_ever
from citewell.core.records import load
from citewell.core.sources import SourceRef
from citewell.ingest.documents.audit import AccessLog, audit
from citewell.ingest.documents.diff import changes
from citewell.ingest.formats import FORMATS, naming
from citewell.ingest.pipeline import figures, jobs
from citewell.processes.workers import Workers
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore
from citewell.store.queries.builds import BlockPlace, BuildRow
from citewell.store.queries.versions import VersionRow

# Choosing the blocks to show around a cited place, and the lines in them that it covers.

_SIZE = 150_000
_BEFORE = _SIZE // 3


def cited_blocks(outline: Sequence[BlockPlace], locator: str) -> list[int]:
    """The positions of the blocks at a place."""
    for first, last in ends(locator):
        opening, closing = (
            [at for at, place in enumerate(outline) if overlap(place.locator, end)] for end in (first, last)
        )
        if opening and closing:
            return opening if first == last else list(range(opening[0], closing[-1] + 1))
    return []


def around(outline: Sequence[BlockPlace], position: int) -> range:
    return range(position - _fitting(reversed(outline[:position]), _BEFORE), onward(outline, position).stop)


def onward(outline: Sequence[BlockPlace], first: int) -> range:
    return range(first, min(first + max(_fitting(outline[first:], _SIZE), 1), len(outline)))


def start_before(outline: Sequence[BlockPlace], position: int) -> int:
    """Where the stretch begins that leads up to a position."""
    return position - max(_fitting(reversed(outline[:position]), _SIZE), 1)


def shown(position: int, block: Block, locator: str | None) -> ShownBlock:
    """With a locator, the block is one of those at it."""
    places = {place for pair in ends(locator) for place in pair} if locator else ()
    lines = [at for at, line in enumerate(block.lines) if any(overlap(line.locator, place) for place in places)]
    return ShownBlock(position=position, block=block, cited=locator is not None, cited_lines=lines)


def _fitting(places: Iterable[BlockPlace], room: int) -> int:
    count = 0
    for place in places:
        room -= place.size
        if room < 0:
            break
        count += 1
    return count


_PICTURES_AT_ONCE = 2


@dataclass(frozen=True)
class Original:
    path: Path
    filename: str
    media_type: str


class Contents:
    def __init__(self, catalog: Catalog, files: FileStore, workers: Workers) -> None:
        self._catalog = catalog
        self._files = files
        self._workers = workers
        self._drawing = ConcurrencyLimiter(_PICTURES_AT_ONCE)
        self._openings = AccessLog(catalog)

    def blocks(
        self, principal: Principal, document_id: str, number: int, first: int = 0, limit: int | None = None
    ) -> list[Block]:
        document_id, number = self._present(document_id, number)
        with self._catalog.read() as tx:
            blocks = list(tx.builds.blocks(_live_build(tx, principal, document_id, number).id, first, limit))
        self._openings.record(principal, document_id, number)
        return blocks

    def stretch(
        self,
        principal: Principal,
        document_id: str,
        number: int,
        *,
        page: int | None,
        locator: str | None,
        first: int | None,
    ) -> BlockRange:
        """The blocks from a position on, or else those of a page, or else those around a locator."""
        document_id, number = self._present(document_id, number)
        with self._catalog.read() as tx:
            build = _live_build(tx, principal, document_id, number)
            outline = tx.builds.outline(build.id)
            cited = cited_blocks(outline, locator) if locator else []
            if first is None and page:
                on_it = [at for at, place in enumerate(outline) if place.page == page]
                wanted = range(on_it[0], on_it[-1] + 1) if on_it else range(0)
            elif first is None and cited:
                wanted = around(outline, cited[0])
            else:
                wanted = onward(outline, first or 0)
            blocks = list(tx.builds.blocks(build.id, wanted.start, len(wanted)))
        self._openings.record(principal, document_id, number)
        return BlockRange(
            blocks=[
                shown(at, block, locator if at in cited else None) for at, block in enumerate(blocks, wanted.start)
            ],
            previous_cursor=str(start_before(outline, wanted.start)) if wanted and wanted.start else None,
            next_cursor=str(wanted.stop) if wanted and wanted.stop < len(outline) else None,
        )

    def passage(self, principal: Principal, document_id: str, number: int, position: int) -> Passage:
        """A chunk, by the position that a trace gives."""
        document_id, number = self._present(document_id, number)
        ever = scope_ever(principal)
        with self._catalog.read() as tx:
            _live_build(tx, principal, document_id, number)
            found = tx.passages.of_version(ever, document_id, number, range(position, position + 1))
        if not found:
            raise NotFound("The version has no such chunk.", "It may have been rebuilt since the trace was made.")
        self._openings.record(principal, document_id, number)
        return found[0]

    def tables(self, principal: Principal, document_id: str, number: int) -> list[TableOutline]:
        document_id, number = self._present(document_id, number)
        with self._catalog.read() as tx:
            return load(list[TableOutline], _live_build(tx, principal, document_id, number).tables)

    def rows(
        self, principal: Principal, document_id: str, number: int, table: int, first: int, limit: int
    ) -> list[DataRow]:
        """Rows of a typed table. Tables count from 1."""
        document_id, number = self._present(document_id, number)
        with self._catalog.read() as tx:
            build = _live_build(tx, principal, document_id, number)
            counts = [outline["row_count"] for outline in build.tables]
            if not 1 <= table <= len(counts):
                raise NotFound("The version has no such table.", "Its tables count from 1; see its /tables.")
            left = max(counts[table - 1] - first, 0)
            rows = list(tx.builds.data_rows(build.id, sum(counts[: table - 1]) + first, min(limit, left)))
        self._openings.record(principal, document_id, number)
        return rows

    def diff(self, principal: Principal, document_id: str, old: int, new: int) -> Diff:
        before, after = (self.blocks(principal, document_id, number) for number in (old, new))
        return Diff(old=old, new=new, sections=changes(before, after))

    def original(self, principal: Principal, document_id: str, number: int) -> Original:
        document_id, number = self._present(document_id, number)
        version = self._readable(principal, document_id, number)
        with self._catalog.write(about=document_id) as tx:
            audit(tx, principal, readable_document(tx, principal, document_id), "downloaded", f"version {number}")
        return Original(self._files.path(version.sha256), version.filename, FORMATS[version.format].media_type)

    def picture(self, principal: Principal, document_id: str, number: int, page: int, scale: float) -> bytes:
        """A page as displayed, as PNG."""
        document_id, number = self._present(document_id, number)
        version = self._readable(principal, document_id, number)
        kind = FORMATS[version.format]
        if not kind.paged:
            raise NotFound("This file's format has no pages.", "Read its blocks instead.", "no_pages")
        self._openings.record(principal, document_id, number)
        with self._drawing.turn(principal.tenant), naming(version.filename):
            return self._workers.run(partial(jobs.render, kind, self._files.path(version.working_sha256), page, scale))

    def figure(self, principal: Principal, passage: Passage) -> bytes:
        """The figure that a model-written passage describes, as PNG."""
        with self._catalog.read() as tx:
            build = _live_build(tx, principal, passage.document_id, passage.version)
            version = standing_version(tx, passage.document_id, passage.version)
            block = next(iter(tx.builds.blocks(build.id, passage.chunk.parts[0].block, 1)), None)
        if build.id != passage.build_id or block is None or not block.model_written:
            raise NotFound(
                "The passage describes no figure, or its document was rebuilt.", "Search again.", "no_figure"
            )
        kind, path = FORMATS[version.format], self._files.path(version.working_sha256)
        with self._drawing.turn(principal.tenant), naming(version.filename):
            return self._workers.run(partial(figures.png_of, kind, path, block))

    def _present(self, document_id: str, number: int) -> tuple[str, int]:
        """An older citation names a version as it was called before its document was merged."""
        cited = SourceRef(document_id, number)
        with self._catalog.read() as tx:
            return tx.versions.merged([document_id]).get(cited, cited)[:2]

    def _readable(self, principal: Principal, document_id: str, number: int) -> VersionRow:
        with self._catalog.read() as tx:
            readable_document(tx, principal, document_id)
            return standing_version(tx, document_id, number)


def standing_version(tx: Transaction, document_id: str, number: int) -> VersionRow:
    version = tx.versions.get(document_id, number) if 0 < number < 2**31 else None
    if version is None:
        raise NotFound("The document has no such version.", "It may have been withdrawn; see the document's versions.")
    return version


def _live_build(tx: Transaction, principal: Principal, document_id: str, number: int) -> BuildRow:
    readable_document(tx, principal, document_id)
    version = standing_version(tx, document_id, number)
    build = tx.builds.live(version.id)
    if build is None:
        raise StateConflict(
            f"This version has not been read: its status is {version.status}.",
            "Follow its run, and upload it again if that failed.",
            "not_built",
            version.run_id,
        )
    return build
