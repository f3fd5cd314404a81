"""PDF files. Pages are read one at a time into drafts, which `assemble` makes into a document."""

from citewell.ingest.parsers.pdf.document import assemble
from citewell.ingest.parsers.pdf.drafts import PageDraft
from citewell.ingest.parsers.pdf.files import page_count, render_page, unlock
from citewell.ingest.parsers.pdf.pages import read_pages

__all__ = ["PageDraft", "assemble", "page_count", "read_pages", "render_page", "unlock"]
