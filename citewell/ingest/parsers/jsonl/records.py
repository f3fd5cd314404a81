"""The records of a file of JSON values, each with its lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_NESTING
from citewell.core.locators import counted
from citewell.ingest.parsers.decoding import printable

_GAP = re.compile(r"[\s,\x1e\ufeff]*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff\x00]")


class Number(str):
    """A number as it was written, so that no digit is lost."""

    __slots__ = ()


Value = str | bool | None


@dataclass(frozen=True, slots=True)
class Record:
    fields: dict[str, Value]
    """A nested value goes by its path, such as `lines.2.price`."""
    nested: bool
    first: int
    last: int

    @property
    def locator(self) -> str:
        return counted("line", self.first, self.last)


def spelled(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else value or ""


def read_records(text: str) -> tuple[list[Record], list[int]]:
    """The records, and the numbers of the lines that are not JSON."""
    try:
        values = list(_values(text, 0, len(text)))
        # The whole file is one array, as most programs save JSON.
        if len(values) == 1 and isinstance(values[0][0], list):
            values = list(_values(text, values[0][1] + 1, values[0][2] - 1))
    except (ValueError, RecursionError):
        return _line_by_line(text)
    records, line, position = [], 1, 0
    for value, start, end in values:
        line += text.count("\n", position, start)
        records.append(_record(value, line, line + text.count("\n", start, end)))
        position = start
    return records, []


def _line_by_line(text: str) -> tuple[list[Record], list[int]]:
    records, bad = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip() not in ("[", "]"):
                records += [_record(value, number, number) for value, _, _ in _values(line, 0, len(line), strict=False)]
        except (ValueError, RecursionError):
            bad.append(number)
    return records, bad


def _values(text: str, start: int, end: int, *, strict: bool = True) -> Iterator[tuple[object, int, int]]:
    decoder = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=str, strict=strict)
    while (gap := _GAP.match(text, start)) and gap.end() < end:
        value, start = decoder.raw_decode(text, gap.end())
        yield value, gap.end(), start


def _record(value: object, first: int, last: int) -> Record:
    nested = not isinstance(value, dict)
    fields: dict[str, Value] = {}
    for path, leaf in _leaves(value, (), first):
        nested = nested or len(path) > 1
        name = _HALF_CHARACTER.sub("", ".".join(path))
        fields[name] = f"{spelled(fields[name])}, {spelled(leaf)}" if name in fields else leaf
    return Record(fields, nested, first, last)


def _leaves(value: object, path: tuple[str, ...], line: int) -> Iterator[tuple[tuple[str, ...], Value]]:
    if len(path) > MAX_NESTING:
        raise TooLarge(
            f"The record at line {line} is nested more than {MAX_NESTING} deep.", "Flatten it.", "file_too_large"
        )
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*path, name), line)
    elif isinstance(value, list) and any(isinstance(inner, dict | list) for inner in value):
        for number, inner in enumerate(value, 1):
            yield from _leaves(inner, (*path, str(number)), line)
    elif isinstance(value, list):
        yield path, ", ".join(spelled(_leaf(inner)) for inner in value)
    else:
        yield path, _leaf(value)


def _leaf(value: object) -> Value:
    if value is None or isinstance(value, bool | Number):
        return value
    return printable(_HALF_CHARACTER.sub("", str(value))).strip()
