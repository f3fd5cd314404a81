"""What a whole document is about: whose it is, for which period, and of what kind.

The same readers find these in a document's cover and in a question, so that the two can be compared.
"""

import re
from dataclasses import dataclass

NAME_WORDS = 3
LONG_WORDS = 7
"""The most words in a name, and in what an abbreviation stands for."""
ORGANISATION_WORDS = 5
"""The most words in an organisation's own name, which may be longer than other names."""
YEARS_RESTATED = 2
"""A report repeats the figures of this many years before its own."""

_KINDS = {
    "annual report": r"annual (?:report|accounts|review)|\b(?:10-?K|20-?F)\b|사업\s?보고서|연차\s?보고서",
    "interim report": r"(?:quarterly|interim|half[- ]year(?:ly)?) report|\b10-?Q\b|[분반]기\s?보고서",
    "current report": r"\bcurrent report|\b[68]-?K\b",
    "results release": r"earnings (?:release|call|report)|press release|\breports\b.{0,80}\bresults|실적\s?발표",
    "contract": r"\b(?:agreement|contract)\b|계약서",
    "minutes": r"\bminutes of\b|\bmeeting minutes|회의록",
    "manual": r"\b(?:manual|handbook|user guide|runbook)\b|설명서|매뉴얼",
    "policy": r"\bpolicy\b|규정|정책",
}
_KIND = [(kind, re.compile(pattern, re.IGNORECASE)) for kind, pattern in _KINDS.items()]
_YEAR = re.compile(r"(?<![\d$€£.,/])((?:19|20)\d\d)(?![\d%]|[.,]\d)|\bFY\s?['’]?(\d\d)\b", re.IGNORECASE)
_QUARTER = re.compile(
    r"(?<![a-z])Q([1-4])(?!\d)|(?<!\d)([1-4])(?:Q(?![a-z])|\s?분기)"
    r"|\b(first|second|third|fourth|1st|2nd|3rd|4th)[ -]quarter",
    re.IGNORECASE,
)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}


@dataclass(frozen=True, kw_only=True)
class DocumentMetadata:
    organisation: str = ""
    names: tuple[str, ...] = ()
    """The proper names that the document goes by, as phrase keys."""
    years: tuple[int, ...] = ()
    """More than one where the fiscal year is not the calendar's."""
    quarter: int | None = None
    kind: str = ""

    @property
    def is_report(self) -> bool:
        """Whether it speaks of one organisation in one period. A dated handbook still holds in later years."""
        says_so = self.kind.endswith(("report", "release")) or bool(self.organisation and not self.kind)
        return says_so and bool(self.names and self.years)

    def lookups(self) -> set[str]:
        """The keys that find the document: a name, or a year together with a quarter or kind."""
        details = [detail for detail in (self.quarter and f"q{self.quarter}", self.kind) if detail]
        return {*self.names, *(f"{year} {detail}" for year in self.years for detail in details)}


@dataclass(frozen=True)
class Abbreviation:
    """A short name that a document defines: `PP&E` for "property, plant and equipment"."""

    short: str
    long: str


def years_in(text: str) -> list[int]:
    return [int(full) if full else 2000 + int(short) for full, short in _YEAR.findall(text)]


def years_reported(title: str) -> list[int]:
    """The years in a report's title. A short document has no metadata, so its title is all that there is to go by."""
    return years_in(title) if re.search(r"(?i)\b(?:report|results|10-?[KQ])\b|보고서|실적", title) else []


def quarters_in(text: str) -> list[int]:
    said = ("".join(groups).lower() for groups in _QUARTER.findall(text))
    return [_ORDINALS.get(quarter) or int(quarter[0]) for quarter in said]


def kind_in(text: str) -> str:
    """The kind that is named first."""
    named = ((found.start(), kind) for kind, pattern in _KIND if (found := pattern.search(text)))
    return min(named, default=(0, ""))[1]
