"""Places in formats that have no pages."""

import re
from collections.abc import Iterable
from string import ascii_uppercase

_COUNTED = re.compile(r"(?P<prefix>.*?)(?P<unit>line|paragraph|row|slide)s? (?P<first>\d+)(?:-(?P<last>\d+))?")
_CELLS = re.compile(r"(?P<sheet>.*)!(?P<first>[A-Z]+\d+)(?::(?P<last>[A-Z]+\d+))?")


def counted(unit: str, first: int, last: int | None = None) -> str:
    """`line 3`, or `lines 10-14`. Both ends are included, and count from 1."""
    return f"{unit} {first}" if last in (None, first) else f"{unit}s {first}-{last}"


def covering(locators: Iterable[str | None]) -> str | None:
    """One locator from the first of `locators` to the last."""
    known = [locator for locator in locators if locator]
    if not known:
        return None
    first, last = known[0], known[-1]
    if first == last:
        return first
    start, end = _CELLS.fullmatch(first), _CELLS.fullmatch(last)
    if start and end and start["sheet"] == end["sheet"]:
        return f"{start['sheet']}!{start['first']}:{end['last'] or end['first']}"
    start, end = _COUNTED.fullmatch(first), _COUNTED.fullmatch(last)
    if start and end and start.group("prefix", "unit") == end.group("prefix", "unit"):
        numbers = [int(match[side] or match["first"]) for match in (start, end) for side in ("first", "last")]
        return start["prefix"] + counted(start["unit"], min(numbers), max(numbers))
    return f"{first} to {last}"


def overlap(one: str | None, other: str | None) -> bool:
    """Whether two places share a line, paragraph, row or slide, or one lies within the other."""
    if not (one and other):
        return False
    for pattern in (_CELLS, _COUNTED):
        a, b = _extent(pattern, one), _extent(pattern, other)
        if a and b and a[0] == b[0]:
            return a[1] <= b[2] and b[1] <= a[2] and (pattern is _COUNTED or _share_columns(one, other))
    return one == other or one.startswith(f"{other}, ") or other.startswith(f"{one}, ")


def ends(locator: str) -> list[tuple[str, str]]:
    """The ways to read a locator as a first and a last place. A sheet's own name may hold the word "to"."""
    pieces = locator.split(" to ", 5)
    return [(locator, locator), *((" to ".join(pieces[:at]), " to ".join(pieces[at:])) for at in range(1, len(pieces)))]


def _extent(pattern: re.Pattern[str], locator: str) -> tuple[tuple[str, ...], int, int] | None:
    """What is counted, and its first and last number."""
    found = pattern.fullmatch(locator)
    if not found:
        return None
    first, last = (int(end.lstrip(ascii_uppercase)) for end in (found["first"], found["last"] or found["first"]))
    return found.groups()[:-2], first, last


def _share_columns(*ranges: str) -> bool:
    """Tables can stand side by side in a sheet."""
    corners = (cells.rpartition("!")[2].split(":") for cells in ranges)
    letters = (["".join(filter(str.isalpha, cell)) for cell in cells] for cells in corners)
    a, b = (sorted((len(column), column) for column in columns) for columns in letters)
    return a[0] <= b[-1] and b[0] <= a[-1]
