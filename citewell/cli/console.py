"""The terminal. Results go to standard output, and progress and errors to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

out = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
err = Console(highlight=False, markup=False, emoji=False, soft_wrap=True, stderr=True)

_PIPE_WIDTH = 100_000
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
    from rich.table import Column, Table

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    if out.is_terminal:
        out.print(table, soft_wrap=False)
    else:
        # A program that reads the list needs each row on one line, however long.
        lines = out.render_lines(table, out.options.update(width=_PIPE_WIDTH), pad=False)
        out.print("\n".join("".join(piece.text for piece in line).rstrip() for line in lines))
