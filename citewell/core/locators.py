"""Places in formats that have no pages."""

import re
from collections.abc import Iterable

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
