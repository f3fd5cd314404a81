"""Blocks to chunks that follow the document's structure and fit the embedder."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from citewell.core.blocks import Block, Box
from citewell.core.chunks import SUMMARISED, Chunk, ChunkPart, PartKind
from citewell.core.locators import covering
from citewell.core.struck_text import MARK, struck_spans
from citewell.core.tables import SEPARATOR, column_names, grid
from citewell.ingest.pipeline.large_tables import TableSampler
from citewell.language.sentences import sentences, states_exception
from citewell.models.tokens import TokenCounter

# A block as the pieces that chunks are packed from: its sentences or rows, each short enough to embed.

_WORD = re.compile(r"[^\W\d_]{2}")


class Tie(IntEnum):
    """How firmly a piece holds to the one before it. A chunk ends at the weakest tie that makes it fit."""

    BLOCK = 0
    SENTENCE = 1
    BOUND = 2


@dataclass(slots=True)
class ChunkPiece:
    """What becomes a `ChunkPart` once it has its place in a chunk."""

    text: str
    kind: PartKind
    block: Block
    position: int
    """The block's."""
    tokens: int
    start: int = 0
    """With `end`, its offsets into the block."""
    end: int = 0
    boxes: tuple[Box, ...] = ()
    locator: str | None = None
    cells: tuple[str, ...] = ()
    bound: bool = False
    tie: Tie = Tie.SENTENCE
    gap: str = "\n"
    """What stands between it and the piece before."""
    size: int = field(init=False)
    """What it counts for towards a chunk's target."""

    def __post_init__(self) -> None:
        # An English tokenizer spells other scripts out letter by letter, which would make their chunks tiny.
        self.size = min(self.tokens, len(self.text.encode()) // 3 + 1)

    def part_at(self, offset: int) -> ChunkPart:
        return ChunkPart(
            self.kind,
            offset,
            offset + len(self.text),
            boxes=self.boxes,
            locator=self.locator,
            block=self.position,
            bound=self.bound,
            cells=self.cells,
            ocr_confidence=self.block.ocr_confidence,
            model_written=self.block.model_written,
        )


class BlockSplitter:
    """Cuts one block into pieces of at most `room` tokens."""

    def __init__(self, block: Block, position: int, tokens: TokenCounter) -> None:
        self._block = block
        self._position = position
        self._tokens = tokens
        self._struck = struck_spans(block.text) if block.kind != "code" else []
        self._starts = [line.start for line in block.lines]
        self._ends = [line.end for line in block.lines]

    def sentences(self, room: int) -> list[ChunkPiece]:
        block, pieces, previous = self._block, list[ChunkPiece](), 0
        kind: PartKind = "heading" if block.kind == "heading" else "sentence"
        spans = [(0, len(block.text))] if kind == "heading" else sentences(block.text)
        for start, end in spans:
            for piece in self._within(kind, start, end, room):
                piece.bound = piece.start == start and states_exception(piece.text)
                piece.tie = Tie.BOUND if piece.bound else Tie.SENTENCE if pieces else Tie.BLOCK
                gap = block.text[previous : piece.start] if pieces else "\n"
                # A long run of blanks would make the chunk long without making it say more.
                piece.gap = gap if len(gap) <= 40 else gap[0]
                pieces.append(piece)
                previous = piece.end
        return pieces

    def caption(self) -> list[ChunkPiece]:
        # It was not recognised along with the cells, so it does not share their confidence.
        text, block = self._block.caption, replace(self._block, ocr_confidence=None)
        return [ChunkPiece(text, "columns", block, self._position, self._count(text), tie=Tie.BLOCK)] if text else []

    def rows(self, kind: PartKind, numbers: range, room: int) -> list[ChunkPiece]:
        block, pieces = self._block, list[ChunkPiece]()
        rows = grid([cell for cell in block.cells if cell.row < numbers.stop], block.header_rows)
        for number in numbers:
            cells, line = rows[number], block.lines[number]
            if any(cells):
                pieces += self._row(kind, cells, range(len(cells)), line.start, line.end, room)
        return pieces

    def labels(self, rows: Sequence[ChunkPiece]) -> list[ChunkPiece]:
        """The words that open each row, once each. A table whose first column holds numbers or codes has none."""
        starts = {row.cells[0]: row.start for row in reversed(rows) if row.cells[:1] > ("",)}
        named = sorted((start, label) for label, start in starts.items() if _WORD.search(label))
        pieces = [replace(self._piece("row", start, start + len(label)), gap="; ") for start, label in named]
        return [replace(pieces[0], gap="\n"), *pieces[1:]] if len(pieces) * 2 > len(rows) else []

    def _row(
        self, kind: PartKind, cells: Sequence[str], columns: range, start: int, end: int, room: int
    ) -> list[ChunkPiece]:
        """A row that is too long is parted between cells, so that each value stays under its column's name."""
        piece = self._piece(kind, start, end)
        if piece.tokens <= room:
            kept = cells[columns.start : columns.stop]
            piece.cells = ("",) * columns.start + tuple(kept) + ("",) * (len(cells) - columns.stop)
            return [piece] if any(kept) else []
        if len(columns) == 1:
            return list(self._within("sentence", piece.start, end, room))
        left, right = columns[: len(columns) // 2], columns[len(columns) // 2 :]
        # A row's text is stripped, so one that opens with an empty cell is a space short.
        middle = start + len(SEPARATOR.join(cells[left.start : left.stop])) - (left.start == 0 and not cells[0])
        return [
            *self._row(kind, cells, left, start, max(start, middle), room),
            *self._row(kind, cells, right, middle + len(SEPARATOR), end, room),
        ]

    def _within(self, kind: PartKind, start: int, end: int, room: int) -> Iterator[ChunkPiece]:
        """The span as one piece or, if it is too long, halved at spaces until each half fits."""
        # No tokenizer makes a token of more than a few dozen characters, so far longer text need not be counted.
        piece = self._piece(kind, start, end) if end - start <= room * 12 else None
        if piece and (piece.tokens <= room or end - start == 1):
            yield from [piece] if piece.text else []
            return
        middle = (start + end) // 2
        space = self._block.text.rfind(" ", start + (middle - start) // 2 + 1, middle + 1)
        middle = space if space > start else middle
        yield from self._within(kind, start, middle, room)
        yield from self._within(kind, middle, end, room)

    def _piece(self, kind: PartKind, start: int, end: int) -> ChunkPiece:
        block = self._block
        raw = block.text[start:end]
        text = raw.strip()
        start += len(raw) - len(raw.lstrip())
        end = start + len(text)
        lines = block.lines[bisect_right(self._ends, start) : bisect_left(self._starts, end)]
        boxes = tuple(line.box for line in lines if line.box)
        # The headings of a table that began on an earlier page have no place on this one.
        boxes = boxes if boxes or kind == "columns" else block.boxes
        locator = covering(line.locator for line in lines) or block.locator
        if text and self._struck:
            # A sentence is quoted by itself, so one that is struck along with its neighbours needs marks of its own.
            text = MARK * self._is_struck_at(start) + text + MARK * self._is_struck_at(end)
        return ChunkPiece(text, kind, block, self._position, self._count(text), start, end, boxes, locator)

    def _is_struck_at(self, offset: int) -> bool:
        at = bisect_left(self._struck, (offset, 0))
        return at > 0 and offset < self._struck[at - 1][1]

    def _count(self, text: str) -> int:
        # One more for the gap before it, which some tokenizers count.
        return self._tokens.count(text) + 1


TARGET = 200
"""The size that chunks are packed to. Only a rule with its exception, or one long sentence or row, goes past it."""
_CONTEXT_SHARE = 6
"""The title and section path take at most this fraction of the embedder's limit."""


@dataclass
class _Stretch:
    """Prose of one section on one page, with the headings that open it."""

    section: tuple[str, ...] = ()
    page: int | None = None
    pieces: list[ChunkPiece] = field(default_factory=list)

    @property
    def only_headings(self) -> bool:
        return all(piece.kind == "heading" for piece in self.pieces)


class Chunker:
    def __init__(self, title: str, tokens: TokenCounter) -> None:
        self._title = title
        self._tokens = tokens
        self._context_room = tokens.limit // _CONTEXT_SHARE
        self._room = tokens.limit - self._context_room - 2
        self._samplers: dict[Hashable, TableSampler] = {}
        self._table_rows: Counter[Hashable] = Counter()

    def chunks(self, blocks: Iterable[Block]) -> Iterator[Chunk]:
        """Figures' descriptions come last, so that they never part a rule from its exception."""
        blocks, stretch, descriptions = list(blocks), _Stretch(), list[Chunk]()
        for table in (block for block in blocks if block.cells):
            self._table_rows[table.section, table.caption] += len(table.lines)
        for position, block in enumerate(blocks):
            cutter, is_table = BlockSplitter(block, position, self._tokens), bool(block.cells)
            if block.model_written:
                descriptions += self._description(block, cutter)
                continue
            opens_section = block.kind == "heading" or block.section != stretch.section
            if is_table and block.page == stretch.page and self._repeated_by(block, stretch):
                stretch = _Stretch()
            elif is_table or block.page != stretch.page or (opens_section and not stretch.only_headings):
                yield from self._prose(stretch)
                stretch = _Stretch()
            stretch.section, stretch.page = block.section, block.page
            if is_table:
                yield from self._table(block, cutter)
            else:
                stretch.pieces += _tied(stretch.pieces, cutter.sentences(self._room))
        yield from self._prose(stretch)
        yield from descriptions

    def _description(self, block: Block, cutter: BlockSplitter) -> Iterator[Chunk]:
        pieces = [replace(piece, bound=False) for piece in cutter.sentences(self._room)]
        for some in _pack(pieces, self._room, self._room):
            yield _chunk(some, block.section, block.page, self._context([*block.section, block.caption]))

    def _repeated_by(self, table: Block, stretch: _Stretch) -> bool:
        """Whether the table's chunks carry all of this text anyway, in their section path or caption."""
        carried = f"{self._context(table.section)}\n{table.caption}"
        return (
            all(piece.text in carried for piece in stretch.pieces) and self._tokens.count(table.caption) <= TARGET // 2
        )

    def _prose(self, stretch: _Stretch) -> Iterator[Chunk]:
        for pieces in _pack(stretch.pieces, TARGET, self._room):
            if not any(char.isalnum() for piece in pieces for char in piece.text):
                continue
            opening = {piece.text for piece in pieces if piece.kind == "heading"}
            context = self._context([heading for heading in stretch.section if heading not in opening])
            yield _chunk(pieces, stretch.section, stretch.page, context)

    def _table(self, block: Block, cutter: BlockSplitter) -> Iterator[Chunk]:
        """Groups of rows, each under the caption and column headings. Several groups are led by a summary."""
        header_rows = block.header_rows if block.header_rows < len(block.lines) else 0
        head = [*cutter.caption(), *cutter.rows("columns", range(header_rows), self._room)]
        first = header_rows
        if _tokens(head) > self._room // 2:
            # Headings this long would crowd out the rows. They are searched once, and still name the cells.
            head, first = [piece for piece in cutter.caption() if piece.tokens <= self._room // 4], 0
        room = self._room - _tokens(head)
        rows = cutter.rows("row", range(first, len(block.lines)), room)
        columns = column_names(block.cells, header_rows)
        context = self._context([name for name in block.section if not (head and name in block.caption)])
        groups = list(_pack(rows, max(TARGET - _size(head), TARGET // 2), room)) if rows else [[]] * bool(head)
        # A long table comes as many blocks.
        table, chunks = (block.section, block.caption), list[Chunk]()
        sampler = self._samplers.setdefault((table, columns), TableSampler(self._table_rows[table]))
        for pieces in groups:
            chunk = _chunk([*head, *pieces], block.section, block.page, context)
            keywords_only = not sampler.deserves_vector(chunk)
            chunks.append(replace(chunk, columns=columns, caption=block.caption, keywords_only=keywords_only))
        labels = cutter.labels(rows) if 1 < len(groups) <= SUMMARISED else []
        if labels and _tokens(labels) <= room:
            summary = _chunk([*head, *labels], block.section, block.page, context)
            yield replace(summary, summarises=len(groups), keywords_only=all(each.keywords_only for each in chunks))
        yield from chunks

    def _context(self, section: Sequence[str]) -> str:
        """The title and section path. Outer headings go first if it is too long, and then the ends of the names."""
        names = list(dict.fromkeys(filter(None, [self._title[:200], *(heading[:200] for heading in section)])))
        while self._tokens.count(" > ".join(names)) > self._context_room:
            if len(names) > 2:
                del names[1]
            else:
                longest = max(names, key=len)
                names[names.index(longest)] = longest[: len(longest) * 3 // 4]
        return " > ".join(names)


def _tied(before: list[ChunkPiece], pieces: list[ChunkPiece]) -> list[ChunkPiece]:
    """A block's pieces, held to the heading or the lead-in ("as follows:") before them."""
    if before and pieces and (before[-1].kind == "heading" or before[-1].text.endswith(":")):
        tie = Tie.SENTENCE if pieces[0].kind == "heading" else Tie.BOUND
        return [replace(pieces[0], tie=max(tie, pieces[0].tie)), *pieces[1:]]
    return pieces


def _pack(pieces: list[ChunkPiece], target: int, room: int, tie: int = Tie.BLOCK) -> Iterator[list[ChunkPiece]]:
    """Fills chunks with whole groups, parting a group at firmer ties only when it does not fit by itself."""
    filling, filled_size, filled_tokens = list[ChunkPiece](), 0, 0
    for group in _groups(pieces, tie):
        size, tokens = _size(group), _tokens(group)
        filled_size, filled_tokens = filled_size + size, filled_tokens + tokens
        if filled_size <= target and filled_tokens <= room:
            filling += group
            continue
        yield from [filling] if filling else []
        stays_whole = size <= target or tie > Tie.BLOCK or any(piece.bound for piece in group)
        if len(group) == 1 or (stays_whole and tokens <= room):
            filling = group
        else:
            *full, filling = _pack(group, target, room, tie + 1)
            yield from full
        filled_size, filled_tokens = _size(filling), _tokens(filling)
    yield from [filling] if filling else []


def _groups(pieces: list[ChunkPiece], tie: int) -> list[list[ChunkPiece]]:
    groups: list[list[ChunkPiece]] = []
    for piece in pieces:
        if not groups or piece.tie <= tie:
            groups.append([])
        groups[-1].append(piece)
    return groups


def _tokens(pieces: list[ChunkPiece]) -> int:
    return sum(piece.tokens for piece in pieces)


def _size(pieces: list[ChunkPiece]) -> int:
    return sum(piece.size for piece in pieces)


def _chunk(pieces: list[ChunkPiece], section: tuple[str, ...], page: int | None, context: str) -> Chunk:
    text, parts = "", []
    for piece in pieces:
        text += piece.gap if text else ""
        parts.append(piece.part_at(len(text)))
        text += piece.text
    return Chunk(text=text, section=section, page=page, parts=tuple(parts), context=context)
