"""Whether a figure is taken from the row and column that its sentence names."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from citewell.language.phrases import BRACKETED, LETTER
from citewell.language.quantities import Date, Quantity
from citewell.language.quantities.words import blanked
from citewell.verification.hypothesis import PLAIN_TALK, Hypothesis
from citewell.verification.premises import KnownNumber, Premise, dates_in, keys, name_keys, squeezed

_OF_MANY = keys("total totalled sum altogether combined overall average median 합계 평균 모두 총")
_GREATEST, _LEAST = keys("highest largest biggest greatest top"), keys("lowest smallest fewest")
RANKING = _GREATEST | _LEAST | keys("best worst most least")
_BASELINE = re.compile(r"(?i)\b(?:from|than|versus|vs\.?|against|compared (?:to|with)) \W{0,2}$")


def misplaced(
    hypothesis: Hypothesis, said: Quantity, figure: KnownNumber, table: Sequence[Premise], used: set[KnownNumber]
) -> str:
    """What is wrong, if another cell fits the sentence better. `used` has the cells that it gives as well."""
    row, column = figure.premise, figure.column
    assert row is not None and column is not None
    same_unit = [each for each in row.figures if each.quantity.unit in ("", said.unit) or not said.unit]
    # An amount with cents is not mistaken for a count beside it.
    same_unit = [each for each in same_unit if (each.quantity.precision < 1) == (figure.quantity.precision < 1)]
    across = [([row.columns[each.column or 0]], each) for each in same_unit if each.column not in (0, column)]
    down = [(_labels(other, column), each) for other in table if other is not row for each in other.figures]
    down = [(labels, each) for labels, each in down if each.column == column]
    for kind, own, rivals in (("column", [row.columns[column]], across), ("row", _labels(row, column), down)):
        is_named_nearby = False
        for words, is_alone in _scopes(hypothesis, said, of_row=kind == "row"):
            is_exact = is_alone and not is_named_nearby
            mine = _words(own) & words - _OF_MANY
            theirs = [_named(labels, words) for labels, each in rivals if is_exact or each not in used]
            # "Current" is all of one row's name, and only a part of "Non-current".
            is_partial = kind == "row" and _named(own, words) < mine
            if _words(own) and any(
                named > mine or (is_partial and named == mine and len(mine) > 1) for named in theirs
            ):
                return f"is in another {kind} of its table"
            if mine and is_exact and not is_partial:
                break
            is_named_nearby |= bool(mine and is_exact)
    words = hypothesis.subject | _parts([*hypothesis.dates, *dates_in(hypothesis.question)])
    labels = _labels(row, column)
    words |= frozenset() if _named(labels, words) else keys(hypothesis.question) - _OF_MANY
    named = _named(labels, words) if words & _OF_MANY and not _words(labels) & _OF_MANY else None
    if named and any(each not in used and _named(others, words) >= named for others, each in down):
        return "is one of several such rows, and not their total or average"
    return ""


def too_wide(hypothesis: Hypothesis, figure: KnownNumber) -> str:
    """A doubt, if the sentence gives the figure for more than its row covers: a month for a day, or all for some."""
    row = figure.premise
    if row is None or figure.column is None:
        return ""
    days = [day for label in _labels(row, figure.column) for day in dates_in(label) if day.day]
    said = [each for each in hypothesis.dates if any(day.covers(each) for day in days)]
    if said and all(each.month and not each.day for each in said):
        return "Its source is for one day of that month."
    told = f"{hypothesis.above} {hypothesis.text}"
    # "It" may stand for what the question names, unless the sentence names something else from there.
    others = name_keys(hypothesis.question) & hypothesis.keys - row.known
    named = squeezed(told if others else f"{told} {hypothesis.question}")
    values = [value for value in row.filters if LETTER.search(value) and not dates_in(value)]
    is_unsaid = values and not any(squeezed(value) in named for value in values)
    return f"Its query was limited to {values[0]}, which it does not say." if is_unsaid else ""


def ranked_rightly(hypothesis: Hypothesis, figure: KnownNumber, table: Sequence[Premise]) -> frozenset[str]:
    """The words for the greatest or for the least, if the figure is that in its column of a query's whole result."""
    made = figure.premise.excerpt.passage.made if figure.premise else None
    values = [each.quantity.value for row in table for each in row.figures if each.column == figure.column]
    if not (made and made.query and 1 < len(values) == len(made.query.rows)) or made.query.truncated:
        return frozenset()
    ends = {min(values): _LEAST, max(values): _GREATEST}
    return ends.get(figure.quantity.value, frozenset())


def is_named(hypothesis: Hypothesis, figure: KnownNumber) -> bool:
    """Whether the sentence, its lead-in or the question has the words of one of the row's labels."""
    assert figure.premise is not None and figure.column is not None
    labels, around = _labels(figure.premise, figure.column), f"{hypothesis.above} {hypothesis.question}"
    words = keys(f"{hypothesis.text} {around}") | _parts([*hypothesis.dates, *dates_in(around)])
    return not _words(labels) - _OF_MANY or bool(_named(labels, words))


def _scopes(hypothesis: Hypothesis, said: Quantity, *, of_row: bool) -> list[tuple[frozenset[str], bool]]:
    """The words that say what a figure is, nearest first, and whether they are about it alone."""
    text, figures = hypothesis.text, hypothesis.quantities
    marks: list[Quantity | Date] = [*figures, *hypothesis.dates]
    marks.sort(key=lambda mark: mark.start)
    at = marks.index(said)
    # In "5 in 2023 and 7 in 2024", each figure has a date of its own.
    is_paired = len(figures) > 1 and re.fullmatch("(?:QD|DQ)+", "".join(type(mark).__name__[0] for mark in marks))
    partner = marks[at ^ 1] if is_paired else None
    own = _parts([partner] if isinstance(partner, Date) else [])
    around = hypothesis.above or (hypothesis.question if hypothesis.is_fragment else "")
    is_baseline = _BASELINE.search(text, max(said.start - 20, 0), said.start)
    days = own or _parts([] if is_baseline else hypothesis.dates or dates_in(around))
    # In "A and B are 5 and 7", the nearest words are not the figure's own.
    is_listed = any(
        text[min(said.end, other.end) : max(said.start, other.start)] in (" and ", ", ", ", and ") for other in figures
    )
    start, end = hypothesis.clause_at(said.start)
    near = [] if is_listed else [(hypothesis.words_between(start, end) | own, True)]
    # In "a tax of 5 on a profit of 70", each figure has the words since the one before.
    ends = [each.end for each in figures if start <= each.start < end]
    if near and len(ends) > 1 and not hypothesis.keys_between(ends[-1], end) - PLAIN_TALK:
        since = max([start, *(each for each in ends if each <= said.start)])
        near.insert(0, (hypothesis.words_between(since, said.start) | own, True))
    # In "A has 1 and 2; B has 3 and 4", each half is about a row of its own.
    half = text.rfind("; ", 0, said.start) + 1, (text + "; ").find("; ", said.end)
    if of_row and hypothesis.segment.kind != "row" and half != (0, len(text)) and not is_listed:
        near.append((hypothesis.words_between(*half) | own, True))
    whole = hypothesis.subject | hypothesis.words | days
    return [(own, True) if own or not days else (days, False), *near, (whole, False)]


def _labels(row: Premise, column: int) -> list[str]:
    """The other cells that say what a row is about: words, dates and codes."""
    counted = {figure.column for figure in row.figures if figure.column and not dates_in(row.cells[figure.column])}
    return [cell for at, cell in enumerate(row.cells) if at != column and at not in counted]


@lru_cache(maxsize=4_096)
def _read(label: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its words without an aside such as "(EUR)", and the parts of its dates."""
    days = dates_in(label)
    return keys(BRACKETED.sub("", blanked(label, [(day.start, day.end) for day in days]))), _parts(days)


def _words(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(word for label in labels for part in _read(label) for word in part)


def _named(labels: Iterable[str], words: frozenset[str]) -> frozenset[str]:
    """The labels that the words say in full, and as much of their dates as they say."""
    read = list(map(_read, labels))
    whole = frozenset(word for own, _ in read if own - _OF_MANY <= words for word in own - _OF_MANY)
    return whole.union(*(days & words for _, days in read))


def _parts(days: Iterable[Date]) -> frozenset[str]:
    """As words, so that "August 2024" shares two with 2024-08-01."""
    return frozenset(
        f"{name}:{part}"
        for day in days
        for name, part in zip(
            "ymdq", (day.year, day.month, day.day, day.quarter or ((day.month or -2) + 2) // 3), strict=True
        )
        if part
    )
