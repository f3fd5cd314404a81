"""PDF files. Pages are read one at a time into drafts, which `assemble` makes into a document."""

from citewell.ingest.parsers.pdf.document import assemble, read_pages
from citewell.ingest.parsers.pdf.drafts import PageDraft
from citewell.ingest.parsers.pdf.figures import drawn_areas
from citewell.ingest.parsers.pdf.files import page_count, render_figure, render_page, unlock

__all__ = ["PageDraft", "assemble", "drawn_areas", "page_count", "read_pages", "render_figure", "render_page", "unlock"]
