"""EPUB books. EbookLib lists their sections in reading order, and each is read as a web page."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from zipfile import BadZipFile
from zlib import error as ZlibError

import ebooklib
from ebooklib.epub import EpubException, read_epub
from lxml.etree import XMLSyntaxError

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.html import page_text, read_html
from citewell.ingest.parsers.nested import joined, located_in
from citewell.ingest.parsers.outline import with_sections

_FAULTS = (EpubException, BadZipFile, ZlibError, XMLSyntaxError, LookupError, AttributeError, TypeError)
# Read as HTML, an empty `<span hidden/>` would hide the rest of its paragraph.
_EMPTY_TAG = re.compile(r"<(a|span|div|p|sup|s|del)(\s[^<>]*)?/>")


def parse(path: Path) -> Parsed:
    try:
        book = read_epub(str(path), {"ignore_ncx": True})
    except _FAULTS:
        raise UnreadableFile(
            "The book is damaged, or a part of it is missing.", "Download or export it again."
        ) from None
    styles = {PurePosixPath(item.file_name).name: item.content for item in book.get_items_of_type(ebooklib.ITEM_STYLE)}
    items = {item.id: item for item in book.get_items()}
    sections = []
    for number, (name, _) in enumerate(book.spine, 1):
        if name in items:
            page = page_text(items[name].content)
            css = [sheet.decode(errors="replace") for file, sheet in styles.items() if quote(file) in page.text]
            page = page._replace(text=_EMPTY_TAG.sub(r"<\1\2></\1>", page.text))
            sections.append(located_in(f"section {number}", read_html(page, bold_headings=True, linked_css=css)))
    pictures = sum(1 for _ in book.get_items_of_type(ebooklib.ITEM_IMAGE))
    unread = (ParseWarning("unread_content", f"Pictures in the book ({pictures:,}) were not searched for text."),)
    whole = joined(Parsed(title=book.title or "", blocks=(), warnings=unread if pictures else ()), *sections)
    return replace(whole, blocks=with_sections(whole.blocks))
