"""Finding, without a chat model, that another document gives another value for the very same thing.

Two statements are about the same thing if, once they are given the same value, one entails the other or their
contradiction is gone.
"""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import PurePosixPath

from citewell.answer.extractive.matching import ParsedQuestion
from citewell.context.conflicts import Claim, Dispute
from citewell.context.statements import Excerpt
from citewell.core.metadata import DocumentMetadata, years_in
from citewell.core.struck_text import struck_spans
from citewell.language.periods import PAST_TENSE
from citewell.language.phrases import WORD
from citewell.language.quantities import Date, Quantity, bound_of, dates, quantities
from citewell.models.analyzer import terms
from citewell.models.entailer import Entailment
from citewell.verification.hypothesis import NEGATION
from citewell.verification.premises import keys
from citewell.verification.scoring import Scorer

_RULED_OUT = -4.0
_SAME, _OPPOSED = 2.5, 2.5
"""In log odds. The model for other languages is less sure of everything, and is held to this share of these two:"""
_IF_FOREIGN = 0.18
_LONGEST_VALUE = 6
"""In words."""
_DAYS = {"day": 1, "working day": 1, "week": 7, "month": 30, "year": 365}
_TITLE = 80
_AND_ALSO = re.compile(", and (?=the )")
_CLAUSE = re.compile(r"[;—]|, | and ")
_CODE = re.compile(r"\b(?!V\d\b)[A-Z]+-?\d+\b")
_EDITION = re.compile(r"\b(?!V\d\d)(?i:v(?:ersion)?) ?\d[\d.]*")
"""V2 is an edition, and V200 a product."""

Span = Callable[[Excerpt], tuple[int, int] | None]
"""Where in a statement the reader finds the answer."""


@dataclass(frozen=True)
class _Stated:
    """A statement, and where in it the value stands."""

    excerpt: Excerpt
    start: int
    end: int
    figure: Quantity | Date | None = None

    @property
    def value(self) -> str:
        return self.excerpt.reading[self.start : self.end]

    def saying(self, value: str) -> str:
        """Its own clause, with this value in place of its own."""
        text = self.excerpt.reading
        return _AND_ALSO.split(text[: self.start])[-1] + value + _AND_ALSO.split(text[self.end :])[0]


class ConflictFinder:
    """Compares the statement that answers one question with those of other documents."""

    def __init__(
        self,
        asked: ParsedQuestion,
        scorer: Scorer,
        span: Span,
        metadata_of: Callable[[int], DocumentMetadata],
        is_name: Callable[[str], bool],
    ) -> None:
        self._asked = asked
        self._scorer = scorer
        self._span = span
        self._metadata_of = metadata_of
        self._is_name = is_name
        self._said = keys(asked.text)

    def dispute(self, key: Excerpt, rivals: Sequence[Excerpt]) -> Dispute | None:
        """`rivals` are the statements of other documents that answer too, one for each."""
        sides: list[list[_Stated]] = []
        for rival in (each for each in rivals if not self._has_other_subject(key, each)):
            pair = self._values(key, rival)
            if pair and (_agree(*pair) or self._deny_each_other(*pair)):
                sides = sides or [[pair[0]]]
                if side := next((side for side in sides if _agree(side[0], pair[1])), None):
                    side.append(pair[1])
                else:
                    sides.append([pair[1]])
        claims = tuple(tuple(Claim(each.excerpt, each.value) for each in side) for side in sides)
        return Dispute(claims) if len(sides) > 1 else None

    def _values(self, one: Excerpt, other: Excerpt) -> tuple[_Stated, _Stated] | None:
        """The figures that answer, or else the reader's answers, or else the words in which the two differ."""
        mine, theirs = self._answering(one), self._answering(other)
        if mine and theirs:
            if not _comparable(mine[0].figure, theirs[0].figure):
                return None
            if len(mine) == len(theirs) > 1:
                # A range is one value.
                at = next((at for at in range(len(mine)) if not _agree(mine[at], theirs[at])), 0)
                first, second = (replace(each[at], start=each[0].start, end=each[-1].end) for each in (mine, theirs))
                return first, second
            # "It was changed from 14 days to 30" does not deny 30.
            agreeing = ((a, b) for a in mine for b in self._figures(other) if _agree(a, b))
            return next(agreeing, (mine[0], theirs[0]))
        if self._asked.is_yes_or_no or self._scorer.is_foreign(one.reading):
            return _differing(one, other)
        spans = self._span(one), self._span(other)
        pair = (_Stated(one, *spans[0]), _Stated(other, *spans[1])) if spans[0] and spans[1] else None
        return pair if pair and all(len(each.value.split()) <= _LONGEST_VALUE for each in pair) else None

    def _figures(self, excerpt: Excerpt) -> list[_Stated]:
        """Without those that the question gives, and those of a row's column names."""
        text, given = excerpt.reading, {each.value for each in quantities(self._asked.text)}
        found: list[Quantity | Date] = [each for each in quantities(text) if each.value not in given]
        found += [day for day in dates(text) if not any(each.covers(day) for each in dates(self._asked.text))]
        for start, end in struck_spans(text):
            found = [each for each in found if not start <= each.start < end]
        stated = [_Stated(excerpt, each.start, each.end, each) for each in found]
        in_cells = (each for each in stated if each.value in excerpt.quote and text[each.end :][:1] != ":")
        return list(in_cells) if excerpt.is_row else stated

    def _answering(self, excerpt: Excerpt) -> list[_Stated]:
        """The figures in the reader's answer, or else the one whose clause has most of the question's words."""
        found, text = self._figures(excerpt), excerpt.reading
        if span := self._span(excerpt) if found and not self._asked.is_yes_or_no else None:
            inside = [each for each in found if each.start < span[1] and span[0] < each.end]
            return [each for each in inside if _comparable(each.figure, inside[0].figure)]

        def fit(each: _Stated) -> tuple[int, bool, int]:
            clause = _CLAUSE.split(text[: each.start])[-1] + _CLAUSE.split(text[each.end :])[0]
            is_amount = isinstance(each.figure, Quantity) and each.figure.value != 1
            return len(self._asked.met_by(clause)), is_amount, -each.start

        return [max(found, key=fit)] if found else []

    def _deny_each_other(self, one: _Stated, other: _Stated) -> bool:
        texts = one.excerpt.reading, other.excerpt.reading
        share = _IF_FOREIGN if self._scorer.is_foreign(texts[0]) else 1
        if self._asked.is_yes_or_no and one.figure is None:
            bare = [NEGATION.sub("", text) for text in texts]
            return not _narrows(*bare) and min(each.contradicted for each in self._both_ways(*texts)) > _OPPOSED * share
        # Words that differ may still mean the same.
        if one.figure is None and max(each.entailed for each in self._both_ways(*texts)) > 0:
            return False
        first = _with_question(one.excerpt, one.saying(one.value))
        second = _with_question(other.excerpt, other.saying(one.value))
        if _narrows(first, second) or _stand_apart(one.excerpt, other.excerpt, keys(first) == keys(second)):
            return False
        # "Free for orders over €500" is a rule for a special case.
        if one.figure is None and _amounts(first) != _amounts(second):
            return False
        # The model can doubt that a long sentence entails itself.
        if first == second:
            return True
        scores = self._both_ways(first, second)
        against = max(each.contradicted for each in scores)
        if max(each.entailed for each in scores) > _SAME * share:
            return against < 0
        # Each may add a detail of its own, so that neither entails the other.
        own = _with_question(other.excerpt, other.saying(other.value))
        return against < _RULED_OUT and max(each.contradicted for each in self._both_ways(first, own)) > 0

    def _both_ways(self, one: str, other: str) -> list[Entailment]:
        """Without a model, only the same words say the same."""
        unread = Entailment(_SAME + 1, -1) if keys(one) == keys(other) else Entailment(-1, -1)
        return [self._scorer.entailment(*pair) or unread for pair in ((one, other), (other, one))]

    def _has_other_subject(self, one: Excerpt, other: Excerpt) -> bool:
        """A title or a file's name tells the subject as well as the statement does."""
        metas = [self._metadata_of(each.passage.build_id) for each in (one, other)]
        if all(meta.is_report for meta in metas):
            return set(metas[0].names).isdisjoint(metas[1].names) or metas[0].years != metas[1].years
        first, second = _names_of(one), _names_of(other)
        if self._is_asked_for(first, other) or self._is_asked_for(second, one):
            return True
        # A date in a title tells one event from another, but only one edition of a rule from the next.
        if not (PAST_TENSE.search(f"{self._asked.text} {one.reading}") or years_in(self._asked.text)):
            first, second = ([_undated(name) for name in names] for names in (first, second))
        return any(self._name_others(*pair, one.reading) for pair in zip(first, second, strict=True))

    def _is_asked_for(self, names: Sequence[str], other: Excerpt) -> bool:
        """Whether the question names this document's subject, or its file, and the other says nothing of it."""
        known, question = keys(" ".join([*_names_of(other), other.passage.chunk.searched])), self._asked.text.casefold()
        lacking = (word for word in WORD.findall(" ".join(names)) if keys(word) and keys(word) <= self._said - known)
        return any(map(self._is_name, lacking)) or f"{names[1]}." in question.replace("-", " ").replace("_", " ")

    def _name_others(self, one: str, other: str, statement: str) -> bool:
        """As "Leeds office" and "York office", "Basic plan" and "Gold plan", or "… for staff" and "… for interns"."""
        codes = [{*_CODE.findall(each), *years_in(each)} for each in (one, other)]
        if all(codes) and codes[0] != codes[1]:
            return True
        words = [[word for word in WORD.findall(each) if keys(word)] for each in (one, other)]
        own = [[w for w in mine if keys(w).isdisjoint(keys(" ".join(theirs)))] for mine, theirs in (words, words[::-1])]
        if not all(own):
            return False
        # The last of several words is the kind of document.
        named = [
            [word for word in mine if word in (whole[:-1] or whole)] for mine, whole in zip(own, words, strict=True)
        ]
        is_for = all(" for " in each or " with " in each for each in (one.lower(), other.lower()))
        if is_for or all(any(map(self._is_name, each)) for each in named):
            return True
        if set(WORD.findall(one.casefold())).isdisjoint(WORD.findall(other.casefold())):
            return False
        # Titles of one pattern name two subjects if what holds under one says nothing of the other.
        texts = f"{one}: {statement}", f"{other}: {statement}"
        scores = (self._scorer.entailment(*pair) for pair in (texts, texts[::-1]))
        return all(score is None or score.entailed < _RULED_OUT for score in scores)


def _undated(name: str) -> str:
    for day in reversed(dates(name)):
        name = name[: day.start] + name[day.end :]
    return _EDITION.sub("", name)


def _names_of(excerpt: Excerpt) -> Sequence[str]:
    """Its document's title and file name, and the line that opens a plain file."""
    passage = excerpt.passage
    opening = passage.chunk.text.partition("\n")[0] if passage.position == 0 and excerpt.parts[0].start else ""
    return (
        passage.title,
        re.sub(r"[\W_]+", " ", PurePosixPath(passage.key).stem).casefold(),
        opening[:_TITLE] * (not opening.endswith((".", "?"))),
    )


def _stand_apart(one: Excerpt, other: Excerpt, are_alike: bool) -> bool:
    """The same words under two headings that have nothing to do with them, or with each other, are two cases."""
    headings = [keys(" ".join(each.passage.chunk.section[-1:])) - keys(each.passage.title) for each in (one, other)]
    is_own = all(heading and heading.isdisjoint(keys(one.reading)) for heading in headings)
    return are_alike and is_own and headings[0] != headings[1]


def _narrows(one: str, other: str) -> bool:
    """Whether one is the other with words put in, such as "for digital goods" or "adjusted"."""
    short, long = sorted((WORD.findall(text.casefold()) for text in (one, other)), key=len)
    changes = [each for each in difflib.SequenceMatcher(None, short, long).get_opcodes() if each[0] != "equal"]
    added = " ".join(word for *_, start, end in changes for word in long[start:end])
    return all(kind == "insert" for kind, *_ in changes) and bool(terms(added))


def _amounts(text: str) -> set[Decimal]:
    return {each.value for each in quantities(text)} - {Decimal(1)}


def _with_question(excerpt: Excerpt, text: str) -> str:
    """An answer in a FAQ says nothing without its heading."""
    return " ".join([*(each for each in excerpt.passage.chunk.section[-1:] if each.endswith("?")), text])


def _differing(one: Excerpt, other: Excerpt) -> tuple[_Stated, _Stated] | None:
    """From the first word in which two statements differ to the last."""
    words = [list(re.finditer(r"[\w'’-]+", each.reading)) for each in (one, other)]
    first, second = ([word[0].casefold() for word in each] for each in words)
    changes = [each for each in difflib.SequenceMatcher(None, first, second).get_opcodes() if each[0] != "equal"]
    if not changes or not first or not second:
        return None
    # Where one only adds a word, as "not" does, the word after it is part of both values.
    more = any(changes[0][at] == changes[-1][at + 1] for at in (1, 3))
    mine, theirs = (
        _Stated(excerpt, each[min(start, len(each) - 1)].start(), each[min(end + more, len(each)) - 1].end())
        for excerpt, each, start, end in zip((one, other), words, changes[0][1::2], changes[-1][2::2], strict=True)
    )
    return mine, theirs


def _comparable(one: Quantity | Date | None, other: Quantity | Date | None) -> bool:
    if isinstance(one, Quantity) and isinstance(other, Quantity):
        is_alike = not (one.unit and other.unit) or other.converted(one.unit) or {one.unit, other.unit} <= _DAYS.keys()
        return one.kind == other.kind and bool(is_alike)
    return isinstance(one, Date) and isinstance(other, Date)


def _agree(one: _Stated, other: _Stated) -> bool:
    """One value may be rounder than the other, in another unit, a limit that the other keeps, or a shorter name."""
    first, second = one.figure, other.figure
    if isinstance(first, Date) and isinstance(second, Date):
        return first.covers(second) or second.covers(first)
    if not (isinstance(first, Quantity) and isinstance(second, Quantity)):
        is_turned = bool(NEGATION.search(one.value)) != bool(NEGATION.search(other.value))
        mine, theirs = set(terms(one.value)), set(terms(other.value))
        is_one_name = (
            one.value.istitle()
            and other.value.istitle()
            and one.value.split()[-1] == other.value.split()[-1]
            and " " in one.value
        )
        return not is_turned and (is_one_name or mine <= theirs or theirs <= mine)
    if not _comparable(first, second):
        return False
    if converted := second.converted(first.unit) if first.unit and second.unit else second:
        gap, is_round = abs(first.value - converted.value), max(first.scale, second.scale) > 1
        bounds = bound_of(one.excerpt.reading, first), bound_of(other.excerpt.reading, second)
        is_kept = (bounds, first.value < converted.value) in ((("lower", ""), True), (("", "lower"), False))
        is_kept = is_kept and "more than" in (one.excerpt.reading + other.excerpt.reading)
        return is_kept or gap <= is_round * min(max(first.precision, converted.precision) / 2, abs(first.value) / 20)
    days = first.value * _DAYS[first.unit], second.value * _DAYS[second.unit]
    return abs(days[0] - days[1]) * 10 <= max(days)
