"""Which of the changes between two versions bear on a topic."""

from dataclasses import replace

from citewell.core.documents import SectionChange, Wording
from citewell.models.analyzer import terms
from citewell.models.shortlists import bm25

_SHORT_SECTION = 8
_MOST_PAIRED = 40
_SHARED = 0.25
"""Of two wordings' terms, for one to count as the other reworded."""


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

    def those(wordings: list[Wording], lead: bool) -> list[Wording]:
        return [wording for wording in wordings if (wording.text in leading) == lead]

    return [
        replace(section, removed=those(section.removed, lead), added=those(section.added, lead))
        for lead in (True, False)
    ]
