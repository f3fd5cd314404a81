"""Choosing versions for a question that names a time.

The version then in force answers. But a report for 2022 comes into force in 2023, so a later version joins in where it
speaks of that time itself.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from citewell.core.chunks import Passage
from citewell.core.dates import Standing
from citewell.core.metadata import YEARS_RESTATED, DocumentMetadata, years_in, years_reported
from citewell.core.sources import SourceRef
from citewell.language.language import is_korean
from citewell.language.periods import Period, without
from citewell.language.quantities import dates
from citewell.models.analyzer import terms

_OF_ANOTHER_EDITION = re.compile(r"(?i)\b(?:replac|supersed|repeal)|대체|폐지")
_ON_THE_SUBJECT = 0.5
"""The share of the question's terms that a sentence needs, for its later version to stand beside the one in force."""
_LEADING = 10


@dataclass(frozen=True)
class TimeReference:
    """A question's time, and the question with and without it."""

    period: Period
    day: date
    question: str

    @property
    def spelled_out(self) -> str:
        """With the year in place of "last year", as a report would have it."""
        if not self.period.relative:
            return self.question
        return without(self.question, self.period, self.period.phrase(korean=is_korean(self.question)))

    @property
    def timeless(self) -> str:
        return without(self.question, self.period)


class VersionFilter:
    def __init__(
        self,
        when: TimeReference,
        standings: Mapping[SourceRef, Standing],
        metadata_of: Callable[[int], DocumentMetadata],
    ) -> None:
        self._when = when
        self._standings = standings
        self._metadata_of = cache(metadata_of)
        self._terms = set(terms(when.timeless))

    def admitted(self, passages: Sequence[Passage]) -> set[int]:
        """Of passages in force at any time since the day, the ids of those that may answer."""
        by_document: defaultdict[str, list[Passage]] = defaultdict(list)
        for passage in passages:
            if passage.origin in self._standings:
                by_document[passage.document_id].append(passage)
        return {passage.id for its_own in by_document.values() for passage in self._of_document(its_own)}

    def wording(self, candidates: Sequence[Passage]) -> str:
        """The question to search by. A time that only chose the version is left out, since no passage will have it."""
        standing = [passage for passage in candidates[:_LEADING] if passage.origin in self._standings]
        best = max(standing, key=lambda p: len(self._terms.intersection(terms(p.chunk.searched))), default=None)
        if best is None or self._report_fit(best) or self._speaks(best, 0):
            return self._when.spelled_out
        days = self._standings[best.origin].in_force
        # "Sales were 480 in 2017" must not answer for 2019.
        named = years_in(" ".join([*best.chunk.columns, *self._on_subject(best, _ON_THE_SUBJECT)]))
        only_chose = self._standings[best.origin].is_dated and {days.start.year, days.end.year}.issuperset(named)
        return self._when.timeless if only_chose and not self._years_reported(best) else self._when.question

    def _of_document(self, passages: list[Passage]) -> list[Passage]:
        def newness(passage: Passage) -> tuple[date, int]:
            return self._standings[passage.origin].in_force.start, passage.version

        report = max(passages, key=lambda passage: (self._report_fit(passage), newness(passage)))
        if self._report_fit(report):
            return [passage for passage in passages if passage.version == report.version]
        document_id, day = passages[0].document_id, self._when.day
        existed = any(key[0] == document_id and found.holds_on(day) for key, found in self._standings.items())
        then = [passage for passage in passages if self._standings[passage.origin].holds_on(day)]
        later = [p for p in passages if p not in then and self._speaks(p, _ON_THE_SUBJECT if existed else 0)]
        if not later:
            return then
        # What the later version says of that time corrects what the earlier one did.
        newest = max(later, key=newness).version
        return [p for p in then if not self._speaks(p, _ON_THE_SUBJECT)] + [p for p in later if p.version == newest]

    def _report_fit(self, passage: Passage) -> int:
        """2 for a report of the year, 1 for one that restates it, and otherwise 0."""
        gaps = [year - self._when.period.first.year for year in self._years_reported(passage)]
        return 2 if 0 in gaps else int(any(0 < gap <= YEARS_RESTATED for gap in gaps))

    def _years_reported(self, passage: Passage) -> Sequence[int]:
        meta = self._metadata_of(passage.build_id)
        return meta.years if meta.is_report else years_reported(passage.title)

    def _speaks(self, passage: Passage, share: float) -> bool:
        """Whether the time is in its title or headings, or in a sentence or row that is on the subject."""
        chunk, period = passage.chunk, self._when.period
        heads = " | ".join([passage.title, *chunk.section, chunk.caption, *chunk.columns])
        began = self._standings[passage.origin].in_force.start
        # A policy titled "2026" and in force from March says nothing of that January, and a sheet of 2026's sales does.
        of_that_year = period.first.year in years_in(heads) and began.year > period.first.year
        if of_that_year or any(map(period.is_named_by, dates(heads))):
            return True
        return any(period.is_named_by(found) for text in self._on_subject(passage, share) for found in dates(text))

    def _on_subject(self, passage: Passage, share: float) -> Iterator[str]:
        """Its sentences and rows that hold at least this share of the question's terms, and at least one."""
        chunk = passage.chunk
        for part in chunk.parts:
            text = chunk.text[part.start : part.end]
            held = self._terms.intersection(terms(" ".join([text, *chunk.columns, chunk.caption])))
            if held and len(held) >= share * len(self._terms) and not _OF_ANOTHER_EDITION.search(text):
                yield text
