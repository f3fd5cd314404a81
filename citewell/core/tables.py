"""Tables as text: one line a row, so that a row can be found, quoted and marked by itself."""

from collections.abc import Callable, Iterable, Sequence

from citewell.core.blocks import Block, Box, Cell, Line
from citewell.core.lines import one_line

SEPARATOR = " | "


def grid(cells: Sequence[Cell], header_rows: int = 0) -> list[list[str]]:
    """The table's rows. A merged cell repeats down its rows, and a merged value under each heading that it spans.

    A cell that starts in the first column is its row's label or a group's, and is given once.
    """
    names = column_names(cells, header_rows) if any(cell.col_span > 1 for cell in cells) else ()

    def columns(cell: Cell) -> Iterable[int]:
        if cell.col_span == 1 or not cell.col or cell.row < header_rows:
            return (cell.col,)
        spanned = range(cell.col, cell.col + cell.col_span)
        if spanned.stop > len(names):
            return spanned if cell.row_span > 1 else (cell.col,)
        return (col for col in spanned if col == cell.col or names[col] not in ("", names[col - 1]))

    return _filled(cells, columns)


def column_names(cells: Sequence[Cell], header_rows: int) -> tuple[str, ...]:
    """One name a column, made of the headings stacked above it."""
    headings = [cell for cell in cells if cell.row < header_rows]
    rows = _filled(headings, lambda cell: range(cell.col, cell.col + cell.col_span))[:header_rows]
    return tuple(" ".join(dict.fromkeys(filter(None, column))) for column in zip(*rows, strict=True))


def _filled(cells: Sequence[Cell], columns: Callable[[Cell], Iterable[int]]) -> list[list[str]]:
    width = max((cell.col + cell.col_span for cell in cells), default=0)
    rows = [[""] * width for _ in range(max((cell.row + cell.row_span for cell in cells), default=0))]
    for cell in cells:
        text = one_line(cell.text)
        for col in columns(cell):
            for row in rows[cell.row : cell.row + cell.row_span]:
                row[col] = text or row[col]
    return rows


def cells_of(rows: Iterable[Iterable[str]]) -> list[Cell]:
    """The cells of a table that has no merged ones."""
    return [Cell(row=r, col=c, text=text) for r, row in enumerate(rows) for c, text in enumerate(row)]


def table_block(
    cells: Sequence[Cell],
    *,
    header_rows: int,
    caption: str = "",
    box: Box | None = None,
    locator: str | None = None,
    row_places: Sequence[Box | str | None] = (),
) -> Block:
    """A table block whose text and `lines` have one entry a row.

    `row_places` gives each row's box or locator. None stands for a row that is printed elsewhere, such as
    the headings of a table that began on an earlier page.
    """
    texts = [SEPARATOR.join(row).strip() for row in grid(cells, header_rows)]
    lines, start = [], 0
    for number, text in enumerate(texts):
        place = row_places[number] if number < len(row_places) else None
        row_box, row_locator = (place, None) if isinstance(place, Box) else (None, place)
        lines.append(Line(start, start + len(text), row_box, row_locator))
        start += len(text) + 1
    return Block(
        kind="table",
        text="\n".join(texts),
        page=box.page if box else None,
        boxes=(box,) if box else (),
        locator=locator,
        lines=tuple(lines),
        cells=tuple(cells),
        header_rows=header_rows,
        caption=caption,
    )
