"""The terminal. Results go to standard output, and progress and errors to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

out = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
err = Console(highlight=False, markup=False, emoji=False, soft_wrap=True, stderr=True)

_MOST_ROWS_FOLDED = 500
"""Fitting a table to the terminal takes half a millisecond a row."""
_BREAK = re.compile("[\t\n]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    """Text from a document or a file's name, which must not be able to steer the terminal."""
    return Text(_CONTROL.sub("\ufffd", text), style=style)


def note(text: str, style: str = "dim") -> None:
    err.print(plain(text, style))


def print_json(value: object) -> None:
    readable = (sys.stdout.encoding or "").lower() == "utf-8"
    print(json.dumps(value, indent=2, ensure_ascii=not readable), flush=True)


def print_outcome(result: object, words: str, as_json: bool) -> None:
    print_json(result) if as_json else out.print(plain(words))


@contextmanager
def working(what: str) -> Iterator[None]:
    with err.status(plain(what)):
        yield


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    listed = list(rows)
    if out.is_terminal and len(listed) <= _MOST_ROWS_FOLDED:
        from rich.table import Column, Table

        table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
        for row in listed:
            table.add_row(*map(plain, row))
        out.print(table, soft_wrap=False)
        return
    # A program that reads the list needs each row on one line, however long.
    lines = [[_CONTROL.sub("\ufffd", _BREAK.sub(" ", cell)) for cell in row] for row in (headings, *listed)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    out.print(Text("\n".join("  ".join(map(set_cell_size, line, widths)).rstrip() for line in lines)))
