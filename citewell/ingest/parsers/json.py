"""JSON and JSON Lines, with the lines that each value stands on."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import TooLarge, UnreadableFile
from citewell.core.limits import MAX_NESTING
from citewell.ingest.parsers.charsets import decoded, printable
from citewell.ingest.parsers.records import DataNode, DataRecord, JsonNumber, Value, read_records, read_tree, spelled

_GAP = re.compile(r"[\s,\x1e\ufeff]*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff\x00]")
_MEMBER_GAP = re.compile(r"[\s,:]*")
_STRING = r'(?P<string>"(?:[^"\\\n]|\\.)*+"?)'
_NOT_JSON = re.compile(rf"{_STRING}|(?P<comment>//.*|^[ \t]*#.*|/\*(?s:.*?)(?:\*/|\Z))|^```\w*", re.M)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")
_LINES_IN_WARNING = 10
_LONGEST_LONE_RECORD = 2_000


def parse(path: Path) -> Parsed:
    text, doubts = decoded(path.read_bytes())
    try:
        parsed = _whole(text)
    except (ValueError, RecursionError):
        parsed = _as_typed(text)
    return replace(parsed, warnings=(*doubts, *parsed.warnings))


def _as_typed(text: str) -> Parsed:
    """People add comments and a comma after the last item, and paste a Markdown fence along."""
    comments = sum(bool(found["comment"]) for found in _NOT_JSON.finditer(text))
    text = _NOT_JSON.sub(lambda found: found["string"] or "\n" * found[0].count("\n"), text)
    text = _LAST_COMMA.sub(lambda found: found["string"] or "", text)
    try:
        parsed = _whole(text)
    except (ValueError, RecursionError) as fault:
        parsed = _line_by_line(text, fault)
    left_out = [ParseWarning("hidden_text", f"Comments ({comments:,}) were left out.")] if comments else []
    return replace(parsed, warnings=(*left_out, *parsed.warnings))


def _whole(text: str) -> Parsed:
    values = list(_values(text, 0, len(text)))
    breaks = [found.start() for found in re.finditer("\n", text)]

    def lines(start: int, end: int) -> tuple[int, int]:
        return bisect_left(breaks, start) + 1, bisect_left(breaks, end) + 1

    def nodes(name: str, value: object, start: int, end: int, depth: int) -> Iterator[DataNode]:
        """One node, or one for each item of a list of records."""
        first, last = lines(start, end)
        _require_shallow(depth, first)
        if isinstance(value, dict):
            members = _values(text, start + 1, end - 1, gap=_MEMBER_GAP)
            pairs = zip(members, members, strict=True)
            children = [node for key, inner in pairs for node in nodes(_name(key[0]), *inner, depth + 1)]
            yield DataNode(name, first, last, children=children)
        elif isinstance(value, list) and _holds_structures(value):
            for item in _values(text, start + 1, end - 1):
                yield from (replace(node, repeated=True) for node in nodes(name, *item, depth + 1))
        else:
            yield DataNode(name, first, last, _leaf(value))

    if len(values) == 1:
        value, start, end = values[0]
        if isinstance(value, list):
            values = list(_values(text, start + 1, end - 1))
        elif isinstance(value, dict) and _is_document(value, text[start:end]):
            return read_tree(next(nodes("", value, start, end, 0)))
    return read_records([_record(value, *lines(start, end)) for value, start, end in values])


def _is_document(value: dict[str, object], source: str) -> bool:
    """False for an object that is the only record of a JSON Lines file."""
    lists = (inner for inner in value.values() if isinstance(inner, list))
    return "\n" in source or len(source) > _LONGEST_LONE_RECORD or any(map(_holds_structures, lists))


def _line_by_line(text: str, fault: Exception) -> Parsed:
    """For a file that is not valid as a whole. In JSON Lines, a bad line spoils only itself."""
    records, bad = [], []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip() not in ("[", "]"):
                records += [_record(value, number, number) for value, _, _ in _values(line, 0, len(line), strict=False)]
        except (ValueError, RecursionError):
            bad.append(number)
    if not any(name for record in records for name in record.fields) and bad:
        line_number = fault.lineno if isinstance(fault, json.JSONDecodeError) else bad[0]
        raise UnreadableFile(
            f"The file is not valid JSON at line {line_number}.",
            "Put double quotes around names and text, and a comma between values.",
        )
    parsed = read_records(records)
    return replace(parsed, warnings=(*_bad_lines(bad), *parsed.warnings))


def _values(
    text: str, start: int, end: int, *, strict: bool = True, gap: re.Pattern[str] = _GAP
) -> Iterator[tuple[object, int, int]]:
    """Each JSON value between two offsets, with its own."""
    decoder = _decoder(strict)
    while (skipped := gap.match(text, start)) and skipped.end() < end:
        value, start = decoder.raw_decode(text, skipped.end())
        yield value, skipped.end(), start


@cache
def _decoder(strict: bool) -> json.JSONDecoder:
    return json.JSONDecoder(parse_int=JsonNumber, parse_float=JsonNumber, parse_constant=str, strict=strict)


def _record(value: object, first: int, last: int) -> DataRecord:
    nested = not isinstance(value, dict)
    fields: dict[str, Value] = {}
    for path, leaf in _leaves(value, (), first):
        nested = nested or len(path) > 1
        name = _HALF_CHARACTER.sub("", ".".join(path))
        fields[name] = f"{spelled(fields[name])}, {spelled(leaf)}" if name in fields else leaf
    return DataRecord(fields, nested, first, last)


def _leaves(value: object, path: tuple[str, ...], line: int) -> Iterator[tuple[tuple[str, ...], Value]]:
    _require_shallow(len(path), line)
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*path, name), line)
    elif isinstance(value, list) and _holds_structures(value):
        for number, inner in enumerate(value, 1):
            yield from _leaves(inner, (*path, str(number)), line)
    else:
        yield path, _leaf(value)


def _leaf(value: object) -> Value:
    if value is None or isinstance(value, bool | JsonNumber):
        return value
    if isinstance(value, list):
        return ", ".join(spelled(_leaf(inner)) for inner in value)
    return printable(_HALF_CHARACTER.sub("", str(value))).strip()


@lru_cache(maxsize=1024)
def _name(key: object) -> str:
    return spelled(_leaf(key))


def _holds_structures(values: Iterable[object]) -> bool:
    return any(isinstance(inner, dict | list) for inner in values)


def _require_shallow(depth: int, line: int) -> None:
    if depth > MAX_NESTING:
        raise TooLarge(
            f"The value at line {line} is nested more than {MAX_NESTING} deep.", "Flatten it.", "file_too_large"
        )


def _bad_lines(numbers: Sequence[int]) -> Iterator[ParseWarning]:
    if len(numbers) == 1:
        yield ParseWarning("unread_content", f"Line {numbers[0]} is not valid JSON and was left out.")
    elif numbers:
        named = ", ".join(map(str, numbers[:_LINES_IN_WARNING]))
        more = f" and {len(numbers) - _LINES_IN_WARNING:,} more" if len(numbers) > _LINES_IN_WARNING else ""
        yield ParseWarning("unread_content", f"Lines {named}{more} are not valid JSON and were left out.")
