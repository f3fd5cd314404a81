"""PowerPoint presentations: each shown slide under its title, and then its speaker notes."""

from pathlib import Path

from citewell.core.blocks import Block, Parsed
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_PAGES
from citewell.core.locators import counted
from citewell.ingest.parsers.office.archive import damaged, opened
from citewell.ingest.parsers.office.assembly import Assembly
from citewell.ingest.parsers.office.flow import Omitted, Reason
from citewell.ingest.parsers.office.tables import without_layout
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.pptx.design import Deck
from citewell.ingest.parsers.pptx.slides import Slide


def parse(path: Path) -> Parsed:
    with opened(path) as archive:
        deck = Deck(archive)
        if len(deck.slides) > MAX_PAGES:
            raise TooLarge(f"The file has more than the limit of {MAX_PAGES:,} slides.", "Split it.", "file_too_large")
        if deck.slides and not any(deck.slides):
            raise damaged("its slides are missing")
        assembly = Assembly()
        blocks: list[Block] = []
        for number, part in enumerate(deck.slides, 1):
            place = counted("slide", number)
            slide = Slide(deck, part) if part else None
            if slide is None or slide.hidden:
                assembly.blocks([Omitted(Reason.HIDDEN_SLIDE if slide else Reason.MISSING_SLIDE)], place)
                continue
            shown = assembly.blocks(without_layout(slide.content()), place)
            # Slide by slide, so that one without a title does not fall under the title before it.
            blocks += with_sections([*shown, *assembly.blocks(slide.notes(), f"{place}, notes")])
        opening = (block.text for block in blocks if block.level and block.locator == counted("slide", 1))
        return Parsed(title=next(opening, archive.stated_title()), blocks=tuple(blocks), warnings=assembly.warnings())
