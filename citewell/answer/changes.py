"""What changed between two versions of a document, as a before-and-after table with both wordings cited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from citewell.answer.notices import Notices
from citewell.context.statements import CitedSentence, Excerpt, in_a_cell
from citewell.core.chunks import Passage
from citewell.core.documents import SectionChange, VersionText
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.core.sources import SourceRef
from citewell.ingest.documents.contents import Contents
from citewell.language.instructions import is_instruction
from citewell.models.analyzer import terms
from citewell.models.shortlist import bm25
from citewell.store.catalog import Catalog

_MOST_WORDINGS = 40
_SHORT_SECTION = 8
_MOST_PAIRED = 40
_SHARED = 0.25
"""Of two wordings' terms, for one to count as the other reworded."""


class VersionChanges:
    def __init__(self, catalog: Catalog, contents: Contents) -> None:
        self._catalog = catalog
        self._contents = contents

    def changed(self, principal: Principal, document_id: str, pair: tuple[int, int]) -> list[SectionChange]:
        sections = self._contents.diff(principal, document_id, *pair).sections
        return [section for section in sections if section.removed or section.added]

    def table(
        self,
        principal: Principal,
        document_id: str,
        pair: tuple[int, int],
        sections: Sequence[SectionChange],
        notices: Notices,
    ) -> list[CitedSentence]:
        """A row for each section, as far as there is room. Empty if nothing differs."""
        with self._catalog.read() as tx:
            ever = replace(scope_of(principal), day=date.min, last_day=date.max)
            before, after = (tx.passages.of_version(ever, document_id, number) for number in pair)
            standings = tx.versions.standings([document_id])
        places, rows, room, left_out = (_Places(before), _Places(after)), list[CitedSentence](), _MOST_WORDINGS, 0
        for section in sections:
            cells = [
                side.excerpts(its, section) for side, its in zip(places, (section.removed, section.added), strict=True)
            ]
            shown = [cell[: max(room, 0) // 2 + (room > 0)] for cell in cells]
            room -= sum(map(len, shown))
            left_out += sum(map(len, cells)) - sum(map(len, shown))
            rows += _row(section, shown, notices) if any(shown) else ()
        if not rows:
            return []
        starts = (standings[SourceRef(document_id, number)].in_force.start for number in pair)
        names = (
            notices("version_from" if start > date.min else "version_named", version=number, day=start)
            for number, start in zip(pair, starts, strict=True)
        )
        return [
            CitedSentence(notices("changes", old=pair[0], new=pair[1], name=(after or before)[0].title)),
            CitedSentence(f"| {notices('section')} | {' | '.join(names)} |\n| --- | --- | --- |", lead="\n\n"),
            *rows,
            *[CitedSentence(notices("more_changes", count=left_out), lead="\n\n")] * bool(left_out),
        ]


class _Places:
    """Where a version says a wording."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._excerpts: dict[str, list[Excerpt]] = {}
        for excerpt in (Excerpt(passage, (part,)) for passage in passages for part in passage.chunk.parts):
            self._excerpts.setdefault(" ".join(excerpt.quote.split()), []).append(excerpt)

    def excerpts(self, wordings: Sequence[VersionText], change: SectionChange) -> list[Excerpt]:
        return list(filter(None, (self._of(wording, change.section) for wording in wordings)))

    def _of(self, wording: VersionText, section: tuple[str, ...]) -> Excerpt | None:
        # A renamed heading comes with its path, and chunking cuts a very long sentence.
        texts = (text for text in self._excerpts if text in wording.text or wording.text in text)
        found = self._excerpts.get(wording.text) or self._excerpts.get(max(texts, key=len, default=""), [])
        return max(found, key=lambda excerpt: excerpt.passage.chunk.section[-1:] == section[-1:], default=None)


def _row(section: SectionChange, cells: Sequence[Sequence[Excerpt]], notices: Notices) -> Iterator[CitedSentence]:
    name = "".join(heading for heading in section.section[-1:] if not is_instruction(heading))
    yield CitedSentence(in_a_cell(name), lead="\n| ", tail=" |")
    for excerpts in cells:
        said = [
            CitedSentence(notices("planted"), lead=" ")
            if is_instruction(excerpt.quote)
            else CitedSentence(in_a_cell(excerpt.reading), (excerpt,), " ")
            for excerpt in excerpts
        ] or [CitedSentence("—", lead=" ")]
        yield from (*said[:-1], replace(said[-1], tail=" |"))


def terms_of(section: SectionChange) -> list[str]:
    return terms(" ".join([*section.section[-1:], *(wording.text for wording in (*section.removed, *section.added))]))


def leading_with(topic: frozenset[str], sections: list[SectionChange]) -> list[SectionChange]:
    """All of the changes, those on the topic first and the others in their order."""
    if not topic:
        return sections
    parts = [part for section in sections for part in _parted(section, topic)]
    scores = bm25(topic, list(map(terms_of, parts)))
    return [parts[at] for at in sorted(range(len(parts)), key=lambda at: -scores[at])]


def _parted(section: SectionChange, topic: frozenset[str]) -> list[SectionChange]:
    """A long section's wordings on the topic, each with what it was or became, and then its others."""
    if len(section.removed) + len(section.added) <= _SHORT_SECTION:
        return [section]
    words = {wording.text: set(terms(wording.text)) for wording in (*section.removed, *section.added)}
    leading = {text for text, own in words.items() if own & topic}
    for side, other in ((section.removed, section.added), (section.added, section.removed)):
        for own in [words[wording.text] for wording in side if words[wording.text] & topic][:_MOST_PAIRED]:
            shares = ((len(own & words[each.text]) / len(own | words[each.text]), each.text) for each in other)
            share, text = max(shares, default=(0.0, ""))
            if share >= _SHARED:
                leading.add(text)

    def those(wordings: list[VersionText], lead: bool) -> list[VersionText]:
        return [wording for wording in wordings if (wording.text in leading) == lead]

    return [
        replace(section, removed=those(section.removed, lead), added=those(section.added, lead))
        for lead in (True, False)
    ]
