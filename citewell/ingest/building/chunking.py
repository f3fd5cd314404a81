"""Blocks to chunks that follow the document's structure and fit the embedder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from citewell.core.blocks import Block
from citewell.core.chunks import SUMMARISED, Chunk
from citewell.core.tables import column_names
from citewell.ingest.building.pieces import Cutter, Piece, Tie
from citewell.models.tokens import TokenCounter

TARGET = 200
"""The size that chunks are packed to. Only a rule with its exception, or one long sentence or row, goes past it."""
_CONTEXT_SHARE = 6
"""The title and section path take at most this fraction of the embedder's limit."""


@dataclass
class _Stretch:
    """Prose of one section on one page, with the headings that open it."""

    section: tuple[str, ...] = ()
    page: int | None = None
    pieces: list[Piece] = field(default_factory=list)

    @property
    def only_headings(self) -> bool:
        return all(piece.part.kind == "heading" for piece in self.pieces)


class Chunker:
    def __init__(self, title: str, tokens: TokenCounter) -> None:
        self._title = title
        self._tokens = tokens
        self._context_room = tokens.limit // _CONTEXT_SHARE
        self._room = tokens.limit - self._context_room - 2

    def chunks(self, blocks: Iterable[Block]) -> Iterator[Chunk]:
        """Figures' descriptions come last, so that they never part a rule from its exception."""
        stretch, descriptions = _Stretch(), list[Chunk]()
        for position, block in enumerate(blocks):
            cutter, is_table = Cutter(block, position, self._tokens), bool(block.cells)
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

    def _description(self, block: Block, cutter: Cutter) -> Iterator[Chunk]:
        pieces = [replace(piece, part=replace(piece.part, bound=False)) for piece in cutter.sentences(self._room)]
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
            opening = {piece.text for piece in pieces if piece.part.kind == "heading"}
            context = self._context([heading for heading in stretch.section if heading not in opening])
            yield _chunk(pieces, stretch.section, stretch.page, context)

    def _table(self, block: Block, cutter: Cutter) -> Iterator[Chunk]:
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
        labels = cutter.labels(rows) if 1 < len(groups) <= SUMMARISED else []
        if labels and _tokens(labels) <= room:
            yield replace(_chunk([*head, *labels], block.section, block.page, context), summarises=len(groups))
        for pieces in groups:
            chunk = _chunk([*head, *pieces], block.section, block.page, context)
            yield replace(chunk, columns=columns, caption=block.caption)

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


def _tied(before: list[Piece], pieces: list[Piece]) -> list[Piece]:
    """A block's pieces, held to the heading or the lead-in ("as follows:") before them."""
    if before and pieces and (before[-1].part.kind == "heading" or before[-1].text.endswith(":")):
        tie = Tie.SENTENCE if pieces[0].part.kind == "heading" else Tie.BOUND
        return [replace(pieces[0], tie=max(tie, pieces[0].tie)), *pieces[1:]]
    return pieces


def _pack(pieces: list[Piece], target: int, room: int, tie: int = Tie.BLOCK) -> Iterator[list[Piece]]:
    """Fills chunks with whole groups, parting a group at firmer ties only when it does not fit by itself."""
    filling: list[Piece] = []
    for group in _groups(pieces, tie):
        if _size(filling) + _size(group) <= target and _tokens(filling) + _tokens(group) <= room:
            filling += group
            continue
        yield from [filling] if filling else []
        stays_whole = _size(group) <= target or tie > Tie.BLOCK or any(piece.part.bound for piece in group)
        if len(group) == 1 or (stays_whole and _tokens(group) <= room):
            filling = group
        else:
            *full, filling = _pack(group, target, room, tie + 1)
            yield from full
    yield from [filling] if filling else []


def _groups(pieces: list[Piece], tie: int) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    for piece in pieces:
        if not groups or piece.tie <= tie:
            groups.append([])
        groups[-1].append(piece)
    return groups


def _tokens(pieces: list[Piece]) -> int:
    return sum(piece.tokens for piece in pieces)


def _size(pieces: list[Piece]) -> int:
    # An English tokenizer spells other scripts out letter by letter, which would make their chunks tiny.
    return sum(min(piece.tokens, len(piece.text.encode()) // 3 + 1) for piece in pieces)


def _chunk(pieces: list[Piece], section: tuple[str, ...], page: int | None, context: str) -> Chunk:
    text, parts = "", []
    for piece in pieces:
        text += piece.gap if text else ""
        parts.append(replace(piece.part, start=len(text), end=len(text) + len(piece.text)))
        text += piece.text
    return Chunk(text=text, section=section, page=page, parts=tuple(parts), context=context)
