import zipfile
from datetime import date

import pptx
import pytest
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.util import Inches, Pt

from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.pptx import parse
from tests.ingest.parsers.reading import texts

DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
BULLETS, TITLE_ONLY, BLANK = 1, 5, 6
NAVY = RGBColor(0x1F, 0x38, 0x64)


@pytest.fixture
def deck():
    return pptx.Presentation()


@pytest.fixture
def read(deck, tmp_path):
    def read():
        deck.save(tmp_path / "file")
        return parse(tmp_path / "file")

    return read


def add_slide(deck, title="", layout=TITLE_ONLY):
    slide = deck.slides.add_slide(deck.slide_layouts[layout if title else BLANK])
    if title:
        slide.shapes.title.text = title
    return slide


def add_box(owner, text, left=1, top=2):
    box = owner.shapes.add_textbox(Inches(left), Inches(top), Inches(2), Inches(0.5))
    box.text = text
    return box


def font(shape):
    return shape.text_frame.paragraphs[0].runs[0].font


def paint(fill):
    fill.solid()
    fill.fore_color.rgb = NAVY


def attach(slide, kind, xml):
    part = Part(PackURI(f"/ppt/{kind}.xml"), "application/xml", slide.part.package, xml.encode())
    return slide.part.relate_to(part, f"{LINKS}/{kind}")


def test_a_slide_stands_under_its_title_with_its_notes(deck, read):
    slide = add_slide(deck, "Refunds", BULLETS)
    slide.placeholders[1].text = "45 days\nWith a receipt"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "Mention the fee."
    add_box(add_slide(deck), "No title here.")

    parsed = read()

    assert parsed.title == "Refunds"
    assert [(block.kind, block.text, block.locator, block.section) for block in parsed.blocks[1:]] == [
        ("list", "- 45 days\n  - With a receipt", "slide 1", ("Refunds",)),
        ("paragraph", "Mention the fee.", "slide 1, notes", ("Refunds",)),
        ("paragraph", "No title here.", "slide 2", ()),
    ]


def test_slides_follow_the_order_of_the_show(deck, read):
    add_slide(deck, "Made first")
    add_slide(deck, "Moved up")
    order = deck.slides._sldIdLst
    order.insert(0, order[1])
    assert texts(read()) == ["Moved up", "Made first"]


def test_a_large_first_line_is_the_title_of_a_slide_without_one(deck, read):
    slide = add_slide(deck)
    add_box(slide, "Body text.", top=3)
    font(add_box(slide, "Pricing", top=1)).size = Pt(32)
    assert read().blocks[1].section == ("Pricing",)


def test_numbered_items_keep_their_numbers(deck, read):
    for paragraph in add_box(add_slide(deck), "Ask\nSign").text_frame.paragraphs:
        etree.SubElement(paragraph._p.get_or_add_pPr(), f"{{{DRAWING}}}buAutoNum", type="alphaLcParenR", startAt="3")
    assert texts(read()) == ["c) Ask\nd) Sign"]


@pytest.mark.parametrize(
    "places",
    [[(1, 1), (1, 2), (1, 3), (5, 2), (5, 3)], [(1, 1), (5, 1), (1, 2), (5, 2), (1, 3), (5, 3)]],
    ids=["columns under a lead", "rows of label and value"],
)
def test_shapes_are_read_by_place_and_not_by_age(deck, read, places):
    slide = add_slide(deck)
    for number, place in reversed(list(enumerate(places))):
        add_box(slide, str(number), *place)
    assert texts(read()) == [str(number) for number in range(len(places))]


def test_nested_groups_are_read_where_they_were_moved_to(deck, read):
    slide = add_slide(deck)
    outer = slide.shapes.add_group_shape()
    add_box(outer.shapes.add_group_shape(), "Third", left=50, top=51)
    add_box(outer, "Second", left=50, top=50)
    outer.left, outer.top = Inches(1), Inches(3)
    add_box(slide, "First", top=1)
    assert texts(read()) == ["First", "Second", "Third"]


def test_a_table_keeps_its_spans_and_its_white_headings(deck, read):
    table = add_slide(deck).shapes.add_table(3, 3, 0, 0, Inches(6), Inches(3)).table
    table.cell(0, 0).merge(table.cell(1, 0))
    table.cell(0, 1).merge(table.cell(0, 2))
    for cell, text in zip(table.iter_cells(), ["Area", "Sales", "", "", "Q1", "Q2", "North", "1", "2"], strict=True):
        cell.text = text
    font(table.cell(0, 0)).color.rgb = RGBColor(255, 255, 255)

    [block] = read().blocks

    assert (block.header_rows, block.lines[2].locator) == (2, "slide 1, table 1, row 3")
    assert [(cell.text, cell.row_span, cell.col_span) for cell in block.cells[:2]] == [("Area", 2, 1), ("Sales", 1, 2)]


def test_a_chart_is_a_table_of_its_values(deck, read):
    data = CategoryChartData()
    data.categories = [date(2025, 1, 31), date(2025, 2, 28)]
    data.add_series("Orders", [0, 0.1 + 0.2])
    data.add_series("Returns", [None, 0.125], "0.0%")
    chart = add_slide(deck).shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, Inches(6), Inches(4), data).chart
    chart.chart_title.text_frame.text = "Trade"
    chart.value_axis.axis_title.text_frame.text = "millions"

    [block] = read().blocks

    assert block.text.split("\n") == ["| Orders | Returns", "2025-01-31 | 0 |", "2025-02-28 | 0.3 | 12.5%"]
    assert (block.caption, block.header_rows) == ("Trade, millions", 1)


def test_smartart_is_a_nested_list(deck, read):
    slide = add_slide(deck)
    points = "".join(f'<pt modelId="{t}"><t><p><r><t>{t}</t></r></p></t></pt>' for t in ("Ship", "Test", "Build"))
    joints = [("top", "Ship", 1), ("top", "Build", 0), ("Build", "Test", 0)]
    order = "".join(f'<cxn srcId="{above}" destId="{below}" srcOrd="{at}"/>' for above, below, at in joints)
    model = f'<dataModel><ptLst><pt modelId="top" type="doc"/>{points}</ptLst><cxnLst>{order}</cxnLst></dataModel>'
    data = slide.shapes.add_table(1, 1, 0, 0, 9, 9)._element.graphic.graphicData
    data[:] = [etree.Element("relIds", {f"{{{LINKS}}}dm": attach(slide, "diagramData", model)})]
    assert texts(read()) == ["- Build\n  - Test\n- Ship"]


def test_hidden_slides_and_comments_are_left_out_and_reported(deck, read):
    hidden = add_slide(deck, "Secret")
    hidden._element.set("show", "0")
    hidden.notes_slide.notes_text_frame.text = "Secret"
    attach(add_slide(deck, "Shown"), "comments", "<cmLst><cm><text>Secret</text></cm></cmLst>")

    parsed = read()

    assert [(block.text, block.locator) for block in parsed.blocks] == [("Shown", "slide 2")]
    assert [(warning.code, warning.message) for warning in parsed.warnings] == [
        ("hidden_text", "Hidden slides were left out: 1 slide, near slide 1."),
        ("hidden_text", "Comments were left out: 1 comment, near slide 2."),
    ]


@pytest.mark.parametrize(
    "hide",
    [
        lambda box: setattr(box, "left", Inches(-3)),
        lambda box: setattr(box, "top", Inches(9)),
        lambda box: box._element.nvSpPr.cNvPr.set("hidden", "1"),
        lambda box: setattr(font(box), "size", Pt(1)),
        lambda box: setattr(font(box).color, "rgb", RGBColor(255, 255, 255)),
        lambda box: setattr(font(box).color, "theme_color", MSO_THEME_COLOR.BACKGROUND_1),
        lambda box: font(box).fill.background(),
    ],
)
def test_text_that_cannot_be_seen_is_left_out_and_reported(deck, read, hide):
    hide(add_box(add_slide(deck, "Shown"), "Secret"))
    parsed = read()
    assert (texts(parsed), [warning.code for warning in parsed.warnings]) == (["Shown"], ["hidden_text"])


@pytest.mark.parametrize(
    "darken",
    [
        lambda slide, box: paint(box.fill),
        lambda slide, box: paint(slide.background.fill),
        lambda slide, box: paint(slide.slide_layout.slide_master.background.fill),
        lambda slide, box: slide.shapes._spTree.insert(
            2, slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, 0, Inches(9), Inches(5))._element
        ),
    ],
)
def test_white_text_on_a_background_is_read(deck, read, darken):
    slide = add_slide(deck)
    box = add_box(slide, "Shown")
    font(box).color.rgb = RGBColor(255, 255, 255)
    darken(slide, box)
    assert texts(read()) == ["Shown"]


def test_text_that_is_fixed_on_the_master_stands_once(deck, read):
    first = add_slide(deck, "One")
    add_slide(deck, "Two", BULLETS)
    deck.slide_master.shapes._spTree.append(add_box(first, "Internal")._element)
    assert texts(read()) == ["One", "Internal", "Two"]


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w") as copy:
        for name in source.namelist():
            if content := change(name, source.read(name)):
                copy.writestr(name, content)
    return target


def test_a_missing_slide_is_reported_and_a_broken_one_refused(deck, read, tmp_path):
    add_slide(deck, "One")
    add_slide(deck, "Two")
    read()
    paths, first = (tmp_path / "file", tmp_path / "copy"), "ppt/slides/slide1.xml"

    parsed = parse(rewritten(*paths, lambda name, content: None if name == first else content))

    assert (texts(parsed), parsed.warnings[0].code) == (["Two"], "unread_content")
    with pytest.raises(UnreadableFile, match="damaged"):
        parse(rewritten(*paths, lambda name, content: content[:-40] if name == first else content))


def test_a_sign_from_a_symbol_font_reads_as_it_is_drawn(deck, read):
    run = add_box(add_slide(deck), "Quote \uf0e0 order").text_frame.paragraphs[0].runs[0]
    etree.SubElement(run.font._element, f"{{{DRAWING}}}sym", typeface="Wingdings")
    assert [block.text for block in read().blocks] == ["Quote → order"]


def test_ticked_bullet_struck_words_and_a_footnote_mark_are_kept(deck, read):
    line = add_box(add_slide(deck), "").text_frame.paragraphs[0]
    for text, settings in (("$200", {"strike": "sngStrike"}), (" $250", {}), ("a", {"baseline": "30000"})):
        run = line.add_run()
        run.text = text
        run.font._element.attrib.update(settings)
    for name, settings in (("buFont", {"typeface": "Wingdings"}), ("buChar", {"char": "ý"})):
        etree.SubElement(line._p.get_or_add_pPr(), f"{{{DRAWING}}}{name}", settings)
    assert texts(read()) == ["☒ ~~$200~~ $250^a"]
