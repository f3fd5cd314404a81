"""Pictures of text and embedded files in Word and PowerPoint."""

import io
import struct

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from extract_msg import OleWriter
from pptx.enum.shapes import PROG_ID
from pptx.util import Inches

from citewell.ingest.parsers.nested import read_quickly
from tests.ingest.parsers.reading import codes, located, parse_file, screenshot, texts
from tests.ingest.parsers.sheet_samples import new_book, values
from tests.ingest.parsers.test_docx import LINKS, SPACES

SESSION = "Sessions end after 90 minutes"


def rates():
    saved = io.BytesIO()
    new_book(["Role", "Rate"], ["Surveyor", 615]).save(saved)
    return saved.getvalue()


def wrapped(stream, data):
    writer, saved = OleWriter(), io.BytesIO()
    writer.addEntry(stream, data)
    writer.write(saved)
    return saved.getvalue()


def attached(name, data):
    """As Windows packages a file that is dragged into a document."""
    head = b"\2\0" + name + b"\0C:\\" + name + b"\0\0\0\3\0" + struct.pack("<I", 4) + b"tmp\0"
    return wrapped("\x01Ole10Native", bytes(4) + head + struct.pack("<I", len(data)) + data)


@pytest.fixture
def read(tmp_path):
    def read(source):
        source.save(tmp_path / "file")
        return parse_file(tmp_path / "file")

    return read


def with_object(name, data):
    source = docx.Document()
    source.add_heading("Rates", 1)
    link = source.part.relate_to(Part(PackURI(f"/word/embeddings/{name}"), "x/y", data), f"{LINKS}/package")
    shown = f'<w:object {SPACES}><w:OLEObject r:id="{link}"/></w:object>'
    source.add_paragraph().add_run().element.append(parse_xml(shown))
    source.add_paragraph("Paid monthly.")
    return source


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.xlsx", rates()), ("a.bin", wrapped("Package", rates())), ("a.bin", attached(b"a.xlsx", rates()))],
    ids=["plain", "in an OLE object", "attached"],
)
def test_embedded_workbook_is_a_table_under_the_documents_heading(read, name, data):
    parsed = read(with_object(name, data))
    assert located(parsed)[1:] == [
        ("object 1, Sheet!A1:B2", "Role | Rate\nSurveyor | 615"),
        ("paragraph 2", "Paid monthly."),
    ]
    assert {block.section for block in parsed.blocks} == {("Rates",)}
    assert (values(parsed.tables[0]), parsed.warnings) == ([("Surveyor", "615")], ())


def test_damaged_object_is_reported_and_costs_no_text(read):
    parsed = read(with_object("a.xlsx", rates()[:300]))
    assert (texts(parsed), codes(parsed)) == (["Rates", "Paid monthly."], ["unread_content"])


def test_text_in_a_picture_is_read_unless_it_is_hidden_or_cropped_off(read):
    source = docx.Document()
    source.add_picture(io.BytesIO(screenshot(SESSION, "", "The secret is cropped off")))
    crop = '<a:srcRect xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" b="50000"/>'
    source.element.xpath("//pic:blipFill")[0].append(parse_xml(crop))
    hidden = source.add_paragraph().add_run()
    hidden.add_picture(io.BytesIO(screenshot("The secret is hidden")))
    hidden.font.hidden = True
    parsed = read(source)
    assert located(parsed) == [("picture 1", ""), ("picture 1", SESSION)]
    assert parsed.blocks[1].ocr_confidence > 0.9 and parsed.warnings == ()


def test_quick_reading_leaves_pictures_of_text_for_later(read):
    source = docx.Document()
    source.add_paragraph("See below.")
    assert read_quickly(lambda: read(source))[1] is False
    source.add_picture(io.BytesIO(screenshot(SESSION)))
    parsed, postponed = read_quickly(lambda: read(source))
    assert (texts(parsed, "paragraph"), codes(parsed), postponed) == (["See below."], ["unread_content"], True)


def test_slides_give_their_workbooks_and_a_repeated_picture_once(read):
    deck = pptx.Presentation()
    for _ in range(2):
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        slide.shapes.add_picture(io.BytesIO(screenshot(SESSION)), 0, 0)
    slide.shapes.add_ole_object(io.BytesIO(rates()), PROG_ID.XLSX, Inches(1), Inches(4))
    parsed = read(deck)
    assert [pair for pair in located(parsed) if pair[1]] == [
        ("slide 1", SESSION),
        ("slide 2, object 1, Sheet!A1:B2", "Role | Rate\nSurveyor | 615"),
    ]
    assert parsed.warnings == ()
