import pytest

from citewell.core.errors import UnreadableFile
from tests.ingest.parsers.reading import codes, located, parse_file, zipped

CONTAINER = (
    '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
    '<rootfile full-path="OEBPS/book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>'
)
PACKAGE = (
    '<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
    "<dc:title>Staff handbook</dc:title></metadata><manifest>"
    '<item id="pay" href="a%20b.xhtml" media-type="application/xhtml+xml"/>'
    '<item id="leave" href="z.xhtml" media-type="application/xhtml+xml"/>'
    '<item id="css" href="book.css" media-type="text/css"/></manifest>'
    '<spine><itemref idref="leave"/><itemref idref="pay"/></spine></package>'
)
PAGE = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><link rel="stylesheet" href="book.css"/></head><body>'
BOOK = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": CONTAINER,
    "OEBPS/book.opf": PACKAGE,
    "OEBPS/book.css": ".old { text-decoration: line-through } .off { display: none }",
    "OEBPS/z.xhtml": f'{PAGE}<h1>Leave</h1><p><span class="off"/>Take <span class="old">20</span> 25 days.</p>',
    "OEBPS/a b.xhtml": f'{PAGE}<p>Ask in März.<span class="off">secret</span></p></body></html>',
}


def test_sections_are_read_in_the_order_of_the_spine_with_the_books_styles(tmp_path):
    parsed = parse_file(zipped(tmp_path / "book.epub", BOOK))
    assert parsed.title == "Staff handbook"
    assert located(parsed) == [
        ("section 1, paragraph 1", "Leave"),
        ("section 1, paragraph 2", "Take ~~20~~ 25 days."),
        ("section 2, paragraph 1", "Ask in März."),
    ]
    assert parsed.blocks[-1].section == ("Leave",)
    assert codes(parsed) == ["hidden_text"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"META-INF/encryption.xml": '<a Algorithm="http://www.w3.org/2001/04/xmlenc#aes128-cbc"/>'}, "locked_file"),
        ({"OEBPS/book.opf": "<package"}, "damaged_file"),
    ],
)
def test_protected_or_damaged_book_is_refused(tmp_path, change, code):
    with pytest.raises(UnreadableFile) as refusal:
        parse_file(zipped(tmp_path / "book.epub", BOOK | change))
    assert refusal.value.code == code
