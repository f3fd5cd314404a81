"""Choosing the documents that a question is about, by their metadata."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from citewell.core.chunks import Passage
from citewell.core.metadata import (
    NAME_WORDS,
    ORGANISATION_WORDS,
    YEARS_RESTATED,
    DocumentMetadata,
    kind_in,
    quarters_in,
    years_in,
)
from citewell.language.phrases import Phrase, file_words, key_of, outermost, phrases

_MOST_DOCUMENTS = 25


@dataclass(frozen=True)
class DocumentFilter:
    """The documents that a question's names, years and kinds of report point to. It is a plan's `focus`."""

    documents: frozenset[str] = frozenset()
    passed_over: frozenset[str] = frozenset()
    """Documents of the same name that are for another period."""
    names: frozenset[str] = frozenset()
    """The keys of the names that chose them."""
    sides: tuple[frozenset[str], ...] = ()
    """The chosen documents, name by name, and year by year where no one report covers the years asked."""
    latest: frozenset[str] = frozenset()
    """The chosen reports of the last whole year, if no year was asked."""
    years: frozenset[int] = frozenset()
    """Those that the chosen documents report on."""
    of_a_company: bool = False

    def is_mentioned_by(self, passage: Passage) -> bool:
        """Whether a document that lacks this name in its metadata, such as a note, speaks of it here."""
        if not self.names or passage.document_id in self.documents or passage.document_id in self.passed_over:
            return False
        # Most passages fail the first test, which costs far less.
        run = key_of(text := passage.chunk.searched)
        return any(name in run for name in self.names) and any(p.key in self.names for p in phrases(text, NAME_WORDS))


class DocumentClues:
    """What a question says about the document that it wants."""

    def __init__(self, question: str) -> None:
        self._question = question
        self._phrases = list(phrases(question, ORGANISATION_WORDS))
        self._years = years_in(question)
        self._quarters = quarters_in(question)
        self._kind = kind_in(question)
        period = DocumentMetadata(years=tuple(self._years), quarter=next(iter(self._quarters), None), kind=self._kind)
        self._periods = period.lookups()

    def lookups(self) -> set[str]:
        return {phrase.key for phrase in self._phrases} | self._periods

    def choose(self, metas: Mapping[str, DocumentMetadata]) -> DocumentFilter:
        """For each name in the question, the documents of that name that fit its period and kind best."""
        names = {document: self.names(meta) for document, meta in metas.items()}
        if not any(names.values()):
            dated = {document: meta for document, meta in metas.items() if self._periods & meta.lookups()}
            chosen = self._best(dated, self._years)
            return DocumentFilter(chosen) if len(chosen) <= _MOST_DOCUMENTS else DocumentFilter()
        written = {doc: [p for p in found if not self._is_lower(p)] for doc, found in names.items()}
        # Someone who gives one name its capital means no company by "target" or "block".
        names = written if any(written[doc] for doc, meta in metas.items() if meta.is_report) else names
        own = {doc: [p for p in found if _is_own(p.key, metas[doc])] for doc, found in names.items()}
        if any(own[document] for document, meta in metas.items() if meta.is_report):
            # A report's cover also has names that are not its company's, such as "United States".
            names |= {doc: own[doc] for doc, meta in metas.items() if meta.is_report and _has_own_name(meta)}
        said = {phrase for found in names.values() for phrase in found}
        sides, subjects = [], outermost(sorted(said, key=lambda name: name.start))
        # In "Norda's 2022 sales against Vesta's in 2025", each name has a year of its own.
        in_pairs = 1 < len(subjects) == len(set(self._years)) == len(self._years) and self._alternate(subjects)
        # A name inside a longer one counts as that one, so that both spellings of a company are weighed together.
        for at, name in enumerate(subjects):
            named = {document: metas[document] for document, found in names.items() if any(map(name.covers, found))}
            sides += self._by_year(named, self._years[at : at + 1] if in_pairs else self._years)
        chosen = frozenset[str]().union(*sides)
        if len(chosen) > _MOST_DOCUMENTS:
            return DocumentFilter()
        return DocumentFilter(
            documents=chosen,
            passed_over=frozenset(document for document, found in names.items() if found) - chosen,
            names=frozenset(name.key for name in said),
            sides=tuple(dict.fromkeys(sides)),
            latest=frozenset(doc for side in sides if not self._years for doc in _latest({d: metas[d] for d in side})),
            years=frozenset(year for document in chosen for year in metas[document].years),
            of_a_company=all(metas[document].is_report for document in chosen),
        )

    def names(self, meta: DocumentMetadata) -> list[Phrase]:
        """In lower case, only an organisation's name counts: any other may be an ordinary word."""
        return [
            phrase
            for phrase in self._phrases
            if phrase.key in meta.names and (_is_own(phrase.key, meta) or not self._is_lower(phrase))
        ]

    def _is_lower(self, phrase: Phrase) -> bool:
        return self._question[phrase.start : phrase.end].islower()

    def _alternate(self, names: Sequence[Phrase]) -> bool:
        return all(years_in(self._question[one.end : other.start]) for one, other in pairwise(names))

    def _by_year(self, metas: Mapping[str, DocumentMetadata], years: Sequence[int]) -> list[frozenset[str]]:
        """The best for the last year, after those of earlier ones. A report has the year before its own in full."""
        sides, covered = [self._best(metas, years)], max(years, default=0)
        for year in sorted(set(years), reverse=True):
            own = {doc: meta for doc, meta in metas.items() if meta.is_report and year in meta.years}
            if year < covered - 1 and own:
                sides, covered = [self._best(own, [year]), *sides], year
        return sides

    def _best(self, metas: Mapping[str, DocumentMetadata], years: Sequence[int]) -> frozenset[str]:
        fits = {document: self._fit(meta, years) for document, meta in metas.items()}
        best = max(fits.values(), default=None)
        return frozenset(document for document, fit in fits.items() if fit == best)

    def _fit(self, meta: DocumentMetadata, years: Sequence[int]) -> tuple[int, bool, bool]:
        whole_year = not years or meta.quarter in (None, 4)
        in_quarter = meta.quarter in self._quarters if self._quarters else whole_year
        return _year_fit(meta, years), bool(self._kind) and meta.kind == self._kind, in_quarter


def _year_fit(meta: DocumentMetadata, years: Sequence[int]) -> int:
    if not years:
        return 0
    gaps = [year - max(years) for year in meta.years]
    # The year itself; else a later report, which restates it; else the one before, which looks ahead to it.
    return 3 if 0 in gaps else 2 if any(0 < gap <= YEARS_RESTATED for gap in gaps) else int(-1 in gaps)


def _is_own(name: str, meta: DocumentMetadata) -> bool:
    """Whether the organisation's name starts so. "Buy" is no name of Best Buy's."""
    has_article = meta.organisation.lower().startswith("the ")
    return key_of(meta.organisation[len("the ") :] if has_article else meta.organisation).startswith(name)


def _has_own_name(meta: DocumentMetadata) -> bool:
    return any(_is_own(name, meta) for name in meta.names)


def by_short_name(short: str, files: Iterable[tuple[str, str, DocumentMetadata]]) -> dict[str, DocumentMetadata]:
    """The reports of the one company that a ticker or initials may stand for, with that as one of their names.

    `files` are documents' ids, file names and metadata.
    """
    letters = re.compile(".*".join(filter(str.isalpha, short.casefold())))
    found = {}
    for document, file_name, meta in files:
        filed = "".join(takewhile(str.isalpha, file_words(file_name)))
        names = [name for name in meta.names if _is_own(name, meta) or filed.startswith(name)]
        if meta.is_report and names and any(map(letters.match, [*names, *[filed] * filed.startswith(tuple(names))])):
            found[document] = (min(names, key=len), replace(meta, names=(*meta.names, key_of(short))))
    companies = {name for name, _ in found.values()}
    is_one = all(name.startswith(min(companies, key=len)) for name in companies)
    return {document: meta for document, (_, meta) in found.items()} if is_one else {}


def _latest(metas: Mapping[str, DocumentMetadata]) -> list[str]:
    years = {doc: max(meta.years) for doc, meta in metas.items() if meta.is_report and meta.quarter in (None, 4)}
    return [document for document, year in years.items() if year == max(years.values())]
