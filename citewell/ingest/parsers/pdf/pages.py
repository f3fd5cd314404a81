"""Reading one page: by geometry alone, or with the layout model and OCR where the page needs them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pymupdf

from citewell.core.blocks import ParseWarning
from citewell.ingest.parsers.pdf.arrangement import arranged
from citewell.ingest.parsers.pdf.content import Content, read_content
from citewell.ingest.parsers.pdf.drafts import PageDraft
from citewell.ingest.parsers.pdf.files import open_pdf
from citewell.ingest.parsers.pdf.layout import Region, find_regions


def read_pages(path: Path, first: int, *, thorough: bool) -> Iterator[PageDraft]:
    """A draft of each page from `first` on. Only a `thorough` reading loads the layout model and OCR."""
    with open_pdf(path) as document:
        for number in range(first, document.page_count + 1):
            try:
                draft = _read_page(document[number - 1], number, thorough)
            except MemoryError:
                raise
            except Exception:  # Whatever one page holds, the others are still worth reading.
                warning = ParseWarning("unread_page", "The page is damaged and could not be read.", number)
                draft = PageDraft(number=number, warnings=(warning,))
            yield draft


def _read_page(page: pymupdf.Page, number: int, thorough: bool) -> PageDraft:
    def model() -> tuple[Content, list[Region]]:
        return read_content(page, number, thorough=True, by_word=True), find_regions(page, content.main.frame)

    # Reading MuPDF's warnings, unlike resetting them, also flushes those that it holds back from earlier pages.
    pymupdf.TOOLS.mupdf_warnings()
    content = read_content(page, number, thorough=thorough)
    warnings, unread = list(_left_out(page, content)), _why_unread(content)
    draft = arranged(content, model if thorough and not content.garbled else None)
    if content.garbled:
        draft = replace(draft, parts=())
    if thorough and not content.scanned:
        draft = _with_pictures(draft, page, content)
    explained = any(warning.code == "unread_text" for warning in draft.warnings)
    if unread and not explained and all(part.block.ocr_confidence is None for part in draft.parts):
        warnings.append(ParseWarning("unread_page", unread, number))
    return replace(draft, warnings=(*warnings, *draft.warnings))


def _with_pictures(draft: PageDraft, page: pymupdf.Page, content: Content) -> PageDraft:
    try:
        # A quick build should not wait for OpenCV and the ONNX runtime to be imported.
        from citewell.ingest.parsers.pdf.pictures import with_pictured_text

        return with_pictured_text(draft, page, content)
    except MemoryError:
        raise
    except Exception:  # The page's own text is still worth keeping.
        warning = ParseWarning("unread_text", "Any text in the page's pictures could not be read.", draft.number)
        return replace(draft, warnings=(*draft.warnings, warning))


def _left_out(page: pymupdf.Page, content: Content) -> Iterator[ParseWarning]:
    number = content.main.frame.page
    if content.hidden:
        yield ParseWarning("hidden_text", "Text that a reader cannot see was left out.", number)
    # A free-text annotation is printed on the page, and so is read with it.
    if any(note.info["content"].strip() and note.type[1] != "FreeText" for note in page.annots()):
        yield ParseWarning("hidden_text", "Comments were left out.", number)


def _why_unread(content: Content) -> str:
    """Empty if the file's own text seems to be all that the page says."""
    letters = sum(len(span.text) for span in content.main.spans)
    if content.garbled:
        return "The page's fonts do not say which letters they show."
    if content.wordless or (content.pictured > 0.6 and letters < 100 and not content.scanned):
        return "The page is a picture, and no text was read in it."
    if not letters and not content.hidden and pymupdf.TOOLS.mupdf_warnings():
        return "The page is damaged and could not be read."
    return ""
