"""Files attached to a PDF, portfolios, and XFA forms."""

import pymupdf

from citewell.core import limits
from tests.ingest.parsers.pdf_samples import new_pdf, parse, write
from tests.ingest.parsers.scan_samples import LINES, photographed, scanned, sheet

TEMPLATE = """<template xmlns="http://www.xfa.org/schema/xfa-template/3.3/"><subform name="form1">
<draw><value><text>Applications close on 1 May.</text></value></draw>
<field name="Grant"><caption><value><text>Grant requested:</text></value></caption></field>
<field name="Urgent"><ui><checkButton/></ui><items><integer>1</integer><integer>0</integer></items></field>
<field name="Site"><items save="1"><text>L</text><text>H</text></items>
<items><text>Leeds</text><text>Hull</text></items></field>
<exclGroup name="Approved">
<field><caption><value><text>Yes</text></value></caption><items><text>1</text></items></field>
<field><caption><value><text>No</text></value></caption><items><text>2</text></items></field>
</exclGroup></subform></template>"""
DATA = """<xfa:datasets xmlns:xfa="http://www.xfa.org/schema/xfa-data/1.0/"><xfa:data><form1>
<Grant>18500</Grant><Urgent>0</Urgent><Site>H</Site><Approved>2</Approved><Note/>
<Row><Item>Van</Item><Cost>900</Cost></Row><Row><Item>Tent</Item><Cost>120</Cost></Row>
</form1></xfa:data></xfa:datasets>"""


def saying(text):
    document, page = new_pdf()
    write(page, 72, 100, text)
    return document


def placed(parsed):
    return [(block.text, block.page or block.locator) for block in parsed.blocks if block.kind != "heading"]


def new_object(document, source="<<>>", stream=None):
    xref = document.get_new_xref()
    document.update_object(xref, source)
    if stream is not None:
        document.update_stream(xref, stream.encode())
    return f"{xref} 0 R"


def xfa_form(*packets):
    document = saying("Please wait.")
    packets = ['<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/">', *packets, "</xdp:xdp>"]
    listed = " ".join(f"(packet) {new_object(document, stream=packet)}" for packet in packets)
    document.xref_set_key(document.pdf_catalog(), "AcroForm", f"<</Fields[]/XFA[{listed}]>>")
    return document


def test_attached_and_pinned_files_are_read_under_their_names(tmp_path):
    document = saying("See the attached files.")
    document.embfile_add("1", saying("The budget is 74,000.").tobytes(), filename="budget.pdf")
    document[0].add_file_annot((300, 300), b"Bring a torch.", "notes.txt", desc="Notes")
    parsed = parse(document, tmp_path)
    assert placed(parsed) == [
        ("See the attached files.", 1),
        ("The budget is 74,000.", "budget.pdf, page 1"),
        ("Bring a torch.", "notes.txt, line 1"),
    ]
    assert (parsed.pages, parsed.warnings) == (1, ())


def test_a_portfolio_whose_files_are_listed_in_a_tree_is_read(tmp_path):
    document = saying("Open this portfolio in a viewer.")
    leaves = []
    for name in ("north.txt", "south.txt"):
        file = new_object(document, f"<</UF({name})/EF<</F {new_object(document, stream=f'Rent for {name}')}>>>>")
        leaves.append(new_object(document, f"<</Limits[({name})({name})]/Names[({name}) {file}]>>"))
    document.xref_set_key(document.pdf_catalog(), "Names", f"<</EmbeddedFiles<</Kids[{' '.join(leaves)}]>>>>")
    document.xref_set_key(document.pdf_catalog(), "Collection", "<<>>")
    assert [text for text, _ in placed(parse(document, tmp_path))][1:] == ["Rent for north.txt", "Rent for south.txt"]


def test_an_attached_scan_waits_for_the_full_build(tmp_path):
    document = saying("See the scan.")
    document.embfile_add("scan.pdf", scanned(photographed(sheet()))[0].tobytes())
    assert [warning.code for warning in parse(document, tmp_path).warnings] == ["unread_page"]
    assert placed(parse(document, tmp_path, thorough=True))[1] == (" ".join(LINES), "scan.pdf, page 1")


def test_an_attachment_that_cannot_be_read_is_named_in_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    document = saying("See the attached files.")
    document.embfile_add("drawing.dwg", b"\0\1\2")
    document.embfile_add("huge.txt", b"a" * 20_000)
    parsed = parse(document, tmp_path)
    assert placed(parsed) == [("See the attached files.", 1)]
    assert "drawing.dwg was not read" in parsed.warnings[0].message
    assert "huge.txt was not read. Unpacked" in parsed.warnings[1].message


def test_attachments_of_attachments_stop_at_the_limit_on_nesting(tmp_path):
    document = saying("The innermost file.")
    for _ in range(limits.MAX_FILE_NESTING + 1):
        inner, document = document, saying("See inside.")
        document.embfile_add("inner.pdf", inner.tobytes())
    parsed = parse(document, tmp_path)
    assert "innermost" not in str(parsed.blocks) and "nested more than" in parsed.warnings[0].message


def test_an_xfa_form_gives_its_entries_under_their_captions(tmp_path):
    parsed = parse(xfa_form(TEMPLATE, DATA), tmp_path)
    assert [text for text, _ in placed(parsed)][1:] == [
        "Applications close on 1 May.",
        "Grant requested: 18500\n☐ Urgent\nSite: Hull\nApproved: ☐ Yes ☒ No",
        "Item: Van\nCost: 900",
        "Item: Tent\nCost: 120",
    ]
    assert "XFA" in parsed.warnings[0].message


def test_a_damaged_xfa_form_is_reported(tmp_path):
    parsed = parse(xfa_form("<template>"), tmp_path)
    assert placed(parsed) == [("Please wait.", 1)] and "XFA form whose data is damaged" in parsed.warnings[0].message


def test_an_xfa_form_that_also_has_ordinary_fields_is_not_read_twice(tmp_path):
    document, widget = xfa_form(TEMPLATE, DATA), pymupdf.Widget()
    widget.field_type, widget.field_name, widget.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "Grant", "18500"
    widget.rect = pymupdf.Rect(72, 200, 200, 220)
    document[0].add_widget(widget)
    assert placed(parse(document, tmp_path)) == [("Please wait.", 1), ("18500", 1)]
