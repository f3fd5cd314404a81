"""Finds the rows that sum other rows, by their labels and by arithmetic."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from citewell.ingest.parsers.sheets.grid import letters

_WORDS = (
    r"totals?|sum|summe|gesamt(?:summe)?|totaal|totale|overall|all|average|mean|계|전체|전국|평균|合計|合计|総計|总计"
)
_CERTAIN = (
    r"sub[- ]?totals?|grand totals?|zwischensumme|sous-total|(?:총 ?)?합 ?계|소 ?계|총 ?계|총 ?합|누 ?계|小計|小计"
)
_BARE = re.compile(rf"\W*(?:{_WORDS})\W*(?:\(.*\))?", re.I)
_SURE = re.compile(rf"(?:.*\W)?(?:{_CERTAIN})(?:\W.*)?|.*(?:합계|소계|총계)\W*", re.I)
_LIKELY = re.compile(r"\b(?:totals?|sum|all|overall)\b|^총|\s계$|전체", re.I)
_CLAIMED = re.compile(r"^\W*totals?\b|\btotals?\W*$|^총\s|\s계$", re.I)
_STATISTIC = re.compile(r"\W*(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|평균|최대|최소)\W*", re.I)
_RANGE = re.compile(r"([A-Z]{1,3})(\d+)(?::([A-Z]{1,3})(\d+))?")
_ADDING = re.compile(r"(?:of:=|SUM\(|AVERAGE\(|SUBTOTAL\(\d+|[+,;() ])*")
_LONGEST_LABEL = 80
_STARTS_TRIED = 20
_ROUNDING_SHARE = 0.002
_TELLING_DIGITS = 6
_MOST_LEVELS = 4


class TotalCandidate(NamedTuple):
    """What matters of a row here."""

    labels: Sequence[str]
    """Its cells outside the columns of amounts."""
    amounts: Sequence[str | None]
    bold: bool
    formula: bool
    """Whether a formula in it sums the cells above."""
    after_gap: bool


def names_total(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and bool(_BARE.fullmatch(text) or _SURE.fullmatch(text) or _LIKELY.search(text))


def sums_own_column(formula: str, row: int, col: int) -> bool:
    """Whether a cell's formula adds up other cells of its column. A running total adds up another column."""
    formula = re.sub(r"[$\[\].]", "", formula)
    ranges, own = _RANGE.findall(formula), letters(col)
    if any({left, right or left} != {own} or int(top) <= row <= int(end or top) for left, top, right, end in ranges):
        return False
    # A formula that only repeats another cell is no sum.
    several = len(ranges) > 1 or bool(ranges and ranges[0][2])
    return several and bool(_ADDING.fullmatch(_RANGE.sub("", formula)))


def total_rows(records: Sequence[TotalCandidate]) -> set[int]:
    """The positions of the totals and subtotals."""
    if not records or not records[0].amounts:
        return set()
    usual = Counter(len(record.labels) for record in records).most_common(1)[0][0]
    named = {text for text in {label for record in records for label in record.labels[:3]} if names_total(text)}
    totals: set[int] = set()
    # sums[n] holds each column's sum over the first n rows that are not totals.
    sums, starts = [[0.0] * len(records[0].amounts)], [0]
    unsettled: list[tuple[int, int]] = []
    for index, record in enumerate(records):
        if record.after_gap or not any(record.amounts):
            starts.append(len(sums) - 1)
        if not any(record.amounts):
            continue
        label = next((text for text in record.labels[:3] if text in named), "")
        tried = [0, *starts[-_STARTS_TRIED:]] if label or len(record.labels) < usual else [0, starts[-1]]
        if record.formula or _is_total(record, label, usual, sums, tried):
            totals.add(index)
            starts.append(len(sums) - 1)
            continue
        if label and not _is_full(record, usual):
            unsettled.append((index, len(sums)))
        sums.append(_added(sums[-1], record))
    totals |= _by_place(records, unsettled, sums, totals)
    for index, record in enumerate(records):
        if index - 1 in totals and any(map(_STATISTIC.fullmatch, record.labels[:1])):
            totals.add(index)
    return totals | _group_rows(records, totals)


def unproven_total(records: Sequence[TotalCandidate], totals: set[int]) -> tuple[int, str] | None:
    """The position and label of a last row that calls itself a total, but was not found to be one."""
    claims = [label for label in records[-1].labels[:3] if _CLAIMED.search(label)] if len(records) > 2 else []
    last = len(records) - 1
    if claims and last not in totals and len(claims[0]) <= _LONGEST_LABEL and any(records[last].amounts):
        return last, claims[0]
    return None


def _group_rows(records: Sequence[TotalCandidate], totals: set[int]) -> set[int]:
    """Sums that bear only a name: "World" over its countries, or a pivot table's groups under its grand total."""
    col = next((i for i, amount in enumerate(records[-1].amounts) if amount and float(amount)), 0)
    rows = [(i, float(r.amounts[col] or 0)) for i, r in enumerate(records) if i not in totals and any(r.amounts)]
    whole, last = math.fsum(amount for _, amount in rows), float(records[-1].amounts[col] or 0)
    if len(rows) < 3:
        return set()
    if len(records) - 1 not in totals:
        first = records[rows[0][0]]
        if not first.labels or not math.isclose(whole, 2 * rows[0][1]):
            return set()
        zeros = [0.0] * len(first.amounts)
        rest = reduce(_added, (records[i] for i, _ in rows[1:]), zeros)
        return {rows[0][0]} if _are_telling(_matched(first, zeros, rest, len(rows), rounded=False)) else set()
    # With groups, each amount is counted once for every level.
    levels = next((n for n in range(2, _MOST_LEVELS + 1) if last and math.isclose(whole, n * last)), 0)
    return (_heads(rows, levels) or _heads(rows[::-1], levels)) if levels else set()


def _heads(rows: Sequence[tuple[int, float]], levels: int) -> set[int]:
    """The rows that each sum those after them. Empty unless all the rows fall into such groups."""
    heads: set[int] = set()
    start = 0
    while start < len(rows):
        position, amount = rows[start]
        sums = enumerate(accumulate(rows[i][1] for i in range(start + 1, len(rows))), start + 2)
        ends = (end for end, below in sums if end - start >= levels and math.isclose(below, (levels - 1) * amount))
        end = next(ends, 0)
        inner = _heads(rows[start + 1 : end], levels - 1) if end and levels > 2 else set()
        if not end or (levels > 2 and not inner):
            return set()
        # Rows of zero that close a group add nothing to its sum.
        while end < len(rows) and not rows[end][1]:
            end += 1
        heads |= {position, *inner}
        start = end
    return heads


def _are_telling(amounts: Sequence[str]) -> bool:
    """With nothing but arithmetic to go by, 1, 2, 3 must not pass."""
    return sum(len(amount.replace(".", "").strip("-0")) for amount in set(amounts)) >= _TELLING_DIGITS


def _added(sums: Sequence[float], record: TotalCandidate) -> list[float]:
    return [total + float(amount) if amount else total for total, amount in zip(sums, record.amounts, strict=True)]


def _is_full(record: TotalCandidate, usual: int) -> bool:
    """Whether the row is described as fully as the others, as a company named Total would be."""
    return usual > 1 and len(record.labels) >= usual


def _is_total(
    record: TotalCandidate, label: str, usual: int, sums: Sequence[Sequence[float]], starts: Sequence[int]
) -> bool:
    full = _is_full(record, usual)
    if label and _SURE.fullmatch(label):
        return True
    filled = [amount for amount in record.amounts if amount and amount != "0"]
    bare = bool(label and _BARE.fullmatch(label))
    for start in starts:
        rows = len(sums) - 1 - start
        if rows < (1 if label and not full and (bare or label.lower().endswith("total")) else 2):
            continue
        matched = _matched(record, sums[start], sums[-1], rows, rounded=bool(label))
        if not matched or 2 * len(matched) < len(filled):
            continue
        if bare or (label and not full) or (usual and not record.labels) or record.bold:
            return True
        steps = rows == 2 and all(abs((c - a) - 3 * (b - a)) < 1e-9 for a, b, c in zip(*sums[-3:], strict=True))
        if (
            _are_telling(matched)
            and len(matched) > 1
            and not steps
            and (record.labels or record.after_gap)
            and not (full and rows < 3)
        ):
            return True
    return False


def _matched(
    record: TotalCandidate, first: Sequence[float], last: Sequence[float], rows: int, *, rounded: bool
) -> list[str]:
    """The row's amounts that equal the sums between two points."""
    matched = []
    for amount, before, after in zip(record.amounts, first, last, strict=True):
        if amount and (value := float(amount)):
            slack = 1e-11 * max(abs(value), abs(after))
            if rounded:
                slack += min(rows / 2 * 10 ** -len(amount.partition(".")[2]), _ROUNDING_SHARE * abs(value))
            if abs(after - before - value) <= slack:
                matched.append(amount)
    return matched


def _by_place(
    records: Sequence[TotalCandidate],
    unsettled: Sequence[tuple[int, int]],
    sums: Sequence[Sequence[float]],
    totals: set[int],
) -> set[int]:
    """Rows labelled as totals that do not sum the rows above: they sum those below, or close the table."""
    found: set[int] = set()
    ends = [position - 1 for _, position in unsettled[1:]] + [len(sums) - 1]
    for (index, position), end in reversed(list(zip(unsettled, ends, strict=False))):
        record = records[index]
        heads = any(
            last - position > 1 and _matched(record, sums[position], sums[last], last - position, rounded=True)
            for last in (end, len(sums) - 1)
        )
        following = records[index + 1] if index + 1 < len(records) else None
        closes = not following or following.after_gap or not any(following.amounts) or index + 1 in totals
        bare = any(_BARE.fullmatch(label) for label in record.labels)
        if heads or (bare and index > 0 and (closes or index + 1 in found or record.bold)):
            found.add(index)
    return found
