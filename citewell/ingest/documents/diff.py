"""What changed between two versions, section by section. Layout, renumbering and descriptions are no change."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from citewell.core.blocks import Block
from citewell.core.documents import SectionChange, VersionText
from citewell.language.sentences import sentences

_NUMBERING = re.compile(r"^(?:제\s*\d+\s*[조장절]|\d{1,3}(?:\.\d+)*[.)]?|[IVX]+\.|[A-Z][.)])\s+")


@dataclass
class _Section:
    path: tuple[str, ...]
    wordings: list[VersionText] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [wording.text for wording in self.wordings]


def changes(old: Sequence[Block], new: Sequence[Block]) -> list[SectionChange]:
    before, after = (_sections([block for block in blocks if not block.model_written]) for blocks in (old, new))
    gone = {name: section for name, section in before.items() if name not in after}
    homes = {text: name for name, section in gone.items() for text in section.texts}
    found = []
    for name, section in after.items():
        earlier = before.get(name) or _renamed(section, gone, homes)
        if earlier is None:
            found.append(SectionChange(section=section.path, change="added", removed=[], added=section.wordings))
        elif earlier.texts != section.texts or name not in before:
            removed, added = _only_in(earlier, section), _only_in(section, earlier)
            if name not in before:
                removed, added = [_heading(earlier), *removed], [_heading(section), *added]
            change = "changed" if removed or added else "reordered"
            found.append(SectionChange(section=section.path, change=change, removed=removed, added=added))  # type: ignore[arg-type]
    return found + [
        SectionChange(section=s.path, change="removed", removed=s.wordings, added=[]) for s in gone.values()
    ]


def _sections(blocks: Sequence[Block]) -> dict[tuple[str, ...], _Section]:
    # A heading that stands over everything is the title. It often carries the year, and must not rename every section.
    titles = {block.section[0] for block in blocks if block.section}
    skipped = int(len(titles) == 1)
    sections: dict[tuple[str, ...], _Section] = {}
    previous: Block | None = None
    for block in blocks:
        name = tuple(_NUMBERING.sub("", heading).lower() for heading in block.section[skipped:])
        section = sections.setdefault(name, _Section(block.section))
        if block.kind != "heading" or not name:
            section.wordings += _wordings(block, previous)
        previous = block
    return sections


def _wordings(block: Block, previous: Block | None) -> Iterator[VersionText]:
    if block.cells:
        # A table that goes on repeats its headings, and where it breaks is no change.
        head = block.text[: block.lines[block.header_rows - 1].end] if block.header_rows else ""
        repeated = block.header_rows if previous and previous.cells and previous.text.startswith(head) else 0
        spans: Iterable[tuple[int, int, str | None]] = (
            (row.start, row.end, row.locator) for row in block.lines[repeated:]
        )
    else:
        spans = ((start, end, None) for start, end in sentences(block.text))
    for start, end, locator in spans:
        yield VersionText(
            text=" ".join(block.text[start:end].split()), page=block.page, locator=locator or block.locator
        )


def _renamed(
    section: _Section, gone: dict[tuple[str, ...], _Section], homes: dict[str, tuple[str, ...]]
) -> _Section | None:
    """Takes from `gone` the section that at least half of this one's text comes from."""
    for name, shared in Counter(homes[text] for text in section.texts if text in homes).most_common(1):
        if shared * 2 >= len(section.wordings):
            return gone.pop(name, None)
    return None


def _heading(section: _Section) -> VersionText:
    page = section.wordings[0].page if section.wordings else None
    return VersionText(text=" > ".join(section.path), page=page, locator=None)


def _only_in(section: _Section, other: _Section) -> list[VersionText]:
    spare, found = Counter(other.texts), []
    for wording in section.wordings:
        spare[wording.text] -= 1
        if spare[wording.text] < 0:
            found.append(wording)
    return found
