"""Reads a PDF's pages one at a time into drafts, and assembles the drafts into a document."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pymupdf

from citewell.core.blocks import Box, Parsed, ParseWarning
from citewell.core.lines import one_line
from citewell.ingest.parsers.nested import joined
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.pdf.attachments import read_attachments, read_xfa_form
from citewell.ingest.parsers.pdf.captions import with_table_captions
from citewell.ingest.parsers.pdf.content import PageContent, PageExtractor
from citewell.ingest.parsers.pdf.drafts import PageDraft
from citewell.ingest.parsers.pdf.files import FAILURES, open_pdf
from citewell.ingest.parsers.pdf.garbled_text import Suspicion
from citewell.ingest.parsers.pdf.geometry import Rect
from citewell.ingest.parsers.pdf.headings import body_size, title_of, with_roles
from citewell.ingest.parsers.pdf.hyphenation import with_whole_words
from citewell.ingest.parsers.pdf.layout_model import LayoutRegion, find_grid, find_regions
from citewell.ingest.parsers.pdf.reading_order import arranged
from citewell.ingest.parsers.pdf.running_headers import without_furniture
from citewell.ingest.parsers.pdf.tables import with_continued_tables

_MOST_CHECKS = 6
"""How many of a page's fonts are compared with its print."""


def read_pages(path: Path, first: int, *, thorough: bool) -> Iterator[PageDraft]:
    """A draft of each page from `first` on. Only a `thorough` reading loads the layout model and OCR."""
    sound_digits: set[tuple[str, str]] = set()
    with open_pdf(path) as document:
        for number in range(first, document.page_count + 1):
            try:
                draft = _read_page(document[number - 1], number, thorough, sound_digits)
            except MemoryError:
                raise
            except Exception:  # Whatever one page holds, the others are still worth reading.
                warning = ParseWarning("unread_page", "The page is damaged and could not be read.", number)
                draft = PageDraft(number=number, warnings=(warning,))
            yield replace(draft, thorough=thorough)


def _read_page(page: pymupdf.Page, number: int, thorough: bool, sound_digits: set[tuple[str, str]]) -> PageDraft:
    def model(tables: Sequence[Rect]) -> tuple[PageContent, list[LayoutRegion]]:
        regions = [find_grid(page, table, content) for table in tables] or find_regions(page, content.main.frame)
        return extractor.content(by_word=True, without=garbled), regions

    # Reading MuPDF's warnings, unlike resetting them, also flushes those that it holds back from earlier pages.
    pymupdf.TOOLS.mupdf_warnings()
    extractor = PageExtractor(page, number, thorough=thorough)
    garbled = _garbled_fonts(page, extractor, thorough)
    if thorough:
        garbled += _misnumbered_fonts(page, extractor, garbled, sound_digits)
    content = extractor.content(without=garbled)
    faults = pymupdf.TOOLS.mupdf_warnings()
    warnings, unread = list(_left_out(page, content, faults)), _why_unread(content, bool(garbled), faults)
    draft = arranged(content, model if thorough and not content.vertical else None)
    if thorough:
        draft = _with_pictures(draft, page, content, [box for _, box in extractor.lines_in(garbled)])
    explained = any(warning.code == "unread_text" for warning in draft.warnings)
    if unread and not explained and all(part.block.ocr_confidence is None for part in draft.parts):
        warnings.append(ParseWarning("unread_text" if garbled and draft.parts else "unread_page", unread, number))
    pinned = bool(page.first_annot) and any(page.annots([pymupdf.PDF_ANNOT_FILE_ATTACHMENT]))
    return replace(draft, warnings=(*warnings, *draft.warnings), has_attachments=pinned)


def _garbled_fonts(page: pymupdf.Page, extractor: PageExtractor, thorough: bool) -> list[str]:
    """The fonts whose text is not what the page shows. Only a `thorough` reading compares the two."""
    suspicions = extractor.suspicions
    if thorough and suspicions:
        from citewell.ingest.parsers.pdf.scans import matches_print

        with suppress(*FAILURES):
            checked = {
                font: matches_print(page, extractor.lines_in([font])) for font in list(suspicions)[:_MOST_CHECKS]
            }
            suspicions = suspicions | {
                font: Suspicion.NONE if same else Suspicion.GARBLED
                for font, same in checked.items()
                if same is not None
            }
    return [font for font, suspicion in suspicions.items() if suspicion is Suspicion.GARBLED]


def _misnumbered_fonts(
    page: pymupdf.Page, extractor: PageExtractor, garbled: Sequence[str], sound: set[tuple[str, str]]
) -> list[str]:
    """The other fonts whose digits are not those that the page shows. `sound` holds those that earlier pages showed."""
    wrong = []
    with suppress(ImportError, *FAILURES):  # Reading the pictures gives the warning if OCR cannot run.
        from citewell.ingest.parsers.pdf.digit_shapes import misshapen_digits
        from citewell.ingest.parsers.pdf.scans import prints_digits

        doubts = [pair for pair in misshapen_digits(page, extractor, sound).items() if pair[0] not in garbled]
        for font, digits in doubts[:_MOST_CHECKS]:
            if prints_digits(page, extractor.lines_in([font]), digits):
                sound.update((font, digit) for digit in "0123456789")
            else:
                wrong.append(font)
    return wrong


def _with_pictures(draft: PageDraft, page: pymupdf.Page, content: PageContent, garbled: list[Box]) -> PageDraft:
    try:
        # A quick build should not wait for OpenCV and the ONNX runtime to be imported.
        from citewell.ingest.parsers.pdf.scans import with_pictured_text

        return with_pictured_text(draft, page, content, garbled)
    except MemoryError:
        raise
    except Exception:  # The page's own text is still worth keeping.
        warning = ParseWarning("unread_text", "Any text in the page's pictures could not be read.", draft.number)
        return replace(draft, warnings=(*draft.warnings, warning))


def _left_out(page: pymupdf.Page, content: PageContent, faults: str) -> Iterator[ParseWarning]:
    """`faults` are MuPDF's warnings about the page."""
    number = content.main.frame.page
    if content.main.spans and "page may not be correct" in faults:
        yield ParseWarning("unread_text", "The page is damaged, and some of its text may be missing.", number)
    if content.hidden:
        yield ParseWarning("hidden_text", "Text that a reader cannot see was left out.", number)
    if content.unnamed_letters:
        yield ParseWarning("unread_text", "A font does not name some of its letters. They are shown as \ufffd.", number)
    notes = page.annots() if page.first_annot else ()
    # A free-text annotation is printed on the page, and so is read with it.
    if any(note.info["content"].strip() and note.type[1] not in ("FreeText", "FileAttachment") for note in notes):
        yield ParseWarning("hidden_text", "Comments were left out.", number)


def _why_unread(content: PageContent, garbled: bool, faults: str) -> str:
    """Empty if the file's own text seems to be all that the page says."""
    letters = sum(len(span.text) for span in content.main.spans)
    if garbled:
        cause = "The scan's text layer is garbled" if content.scanned else "A font does not say which letters it shows"
        return f"{cause}, so that text was left out."
    if content.wordless or (content.pictured > 0.6 and letters < 100 and not content.scanned):
        return "The page is a picture, and no text was read in it."
    if not letters and not content.hidden and faults:
        return "The page is damaged and could not be read."
    return ""


def assemble(path: Path, drafts: Sequence[PageDraft]) -> Parsed:
    """The document that the drafts of its pages, in order, make up."""
    with open_pdf(path) as document:
        pages = document.page_count
        stated_title = (document.metadata or {}).get("title") or ""
        try:
            bookmarks = {(page, one_line(title).casefold()) for _, title, page in document.get_toc()}
        except FAILURES:
            bookmarks = set()
        pinned = [draft.number for draft in drafts if draft.has_attachments]
        attached = read_attachments(document, pinned, thorough=any(draft.thorough for draft in drafts))
        return joined(
            replace(document_of(drafts, stated_title, bookmarks), pages=pages), *read_xfa_form(document), *attached
        )


def document_of(drafts: Sequence[PageDraft], stated_title: str, bookmarks: set[tuple[int, str]]) -> Parsed:
    size = body_size(drafts)
    drafts = [with_table_captions(draft) for draft in with_whole_words(without_furniture(drafts, size))]
    drafts = with_continued_tables(drafts, size)
    return Parsed(
        title=title_of(drafts, size, stated_title),
        blocks=with_sections(with_roles(drafts, size, bookmarks)),
        warnings=tuple(warning for draft in drafts for warning in draft.warnings),
        pages=len(drafts),
    )
