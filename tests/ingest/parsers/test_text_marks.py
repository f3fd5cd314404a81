"""Ticks, struck-out text and superscripts are spelled alike in every format."""

from pathlib import Path

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font

from citewell.ingest.parsers.text_marks import StyledRun, marked_text
from tests.ingest.parsers.reading import parse_file, texts
from tests.ingest.parsers.sheet_samples import new_book, read_book, read_ods, read_text, values


def up(text):
    return StyledRun(text, raised=True)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["10", up("-"), up("4"), " m"], "10^-4 m"),
        (["$250", up("1"), " a day"], "$250^1 a day"),
        (["Clause 4", up("a")], "Clause 4^a"),
        (["It rose by 5%.", up("2"), "Costs fell."], "It rose by 5%.^2 Costs fell."),
        ([up("1"), "30 days apply."], "1 30 days apply."),
        (["the 1", up("st"), " of Acme", up("®")], "the 1st of Acme®"),
        (["within", StyledRun(" 1", struck=True), StyledRun("4 ", struck=True), "30"], "within ~~14~~ 30"),
    ],
)
def test_marks_keep_figures_from_running_together(runs, expected):
    assert marked_text([StyledRun(run) if isinstance(run, str) else run for run in runs]) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p style='text-decoration:line-through'>A fee <b>applies</b>.</p>", ["~~A fee applies.~~"]),
        ("<s><p>Old one.</p><p>Old two.</p></s><p>New.</p>", ["~~Old one.~~", "~~Old two.~~", "New."]),
        ("<style>.done{text-decoration:line-through}</style><ul><li class=done>A<li>B</ul>", ["- ~~A~~\n- B"]),
        (
            "<table><tr><th>Item<th>Fee<tr style='text-decoration:line-through'><td>Key<td>5</table>",
            ["Item | Fee\n~~Key~~ | ~~5~~"],
        ),
        ("<style>sup{vertical-align:baseline;position:relative;top:-.5em}</style>10<sup>5</sup>", ["10^5"]),
        ("$250<span style='position:relative;top:-4pt;font-size:7pt'>1</span>", ["$250^1"]),
        ("$250<sup><a href='#n1'>1</a></sup>", ["$250^1"]),
        ("<input type=radio name=a hidden>Yes <input type=radio name=a checked style='opacity:0'>No", ["☐ Yes ☒ No"]),
        ("<div role=checkbox aria-checked=true>Parental</div>", ["☒ Parental"]),
        ("Extras: <select multiple><option>Car<option>Phone</select>", ["Extras:"]),
    ],
)
def test_web_page_marks(tmp_path, html, expected):
    assert texts(read_text(tmp_path, html, "page.html")) == expected


def test_web_page_says_that_its_linked_styles_were_not_applied(tmp_path):
    page = read_text(tmp_path, "<link rel=stylesheet href=site.css><p class=old>A fee applies.", "page.html")
    assert "strike out" in page.warnings[0].message


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_sheet_marks(tmp_path, extension):
    """`files/marks.*` are this workbook as LibreOffice saves it."""
    struck, raised = InlineFont(strike=True), InlineFont(vertAlign="superscript")
    book = new_book(
        ["Item", "Fee", "Limit", "Done"],
        ["Key", 35, CellRichText("10", TextBlock(raised, "5")), "ü"],
        ["Card", CellRichText(TextBlock(struck, "14"), " 30"), "high", "û"],
        ["Fob", 99, "low", "û"],
    )
    book.active["B4"].font = Font(strike=True)
    for cell in book.active["D"][1:]:
        cell.font = Font(name="Wingdings")
    parsed = read_book(tmp_path, book)
    if extension != "xlsx":
        parsed = parse_file(Path(__file__).parent / "files" / f"marks.{extension}")
    assert texts(parsed, "table") == [
        "Item | Fee | Limit | Done\nKey | 35 | 10^5 | ✓\nCard | ~~14~~ 30 | high | ✗\nFob | ~~99~~ | low | ✗"
    ]
    assert [row[1] for row in values(parsed.tables[0])] == ["35", "30", None]
    assert "Sheet!B4" in parsed.warnings[0].message


def test_xml_spreadsheet_marks(tmp_path):
    cells = ("Fee", "<h:S>14</h:S> 30", "10<h:Sup>5</h:Sup>")
    rows = "".join(f'<Row><Cell><Data Type="String">{cell}</Data></Cell></Row>' for cell in cells)
    book = (
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:h="http://www.w3.org/TR/REC-html40">'
        f'<Worksheet Name="A"><Table>{rows}</Table></Worksheet></Workbook>'
    )
    assert "\n".join(texts(read_text(tmp_path, book, "a.xml"))) == "A\nFee\n~~14~~ 30\n10^5"


def test_conditional_strike_is_reported(tmp_path):
    book = new_book(["Task", "Left"], ["Paint", 0], ["Sand", 2])
    book.active.conditional_formatting.add("B2:B3", CellIsRule("equal", ["0"], font=Font(strike=True)))
    (warning,) = read_book(tmp_path, book).warnings
    assert "strike out" in warning.message and "Sheet!B2:B3" in warning.message


def test_check_boxes_over_an_excel_sheet_are_read_in_their_cells(tmp_path):
    def box(label, anchor, state=""):
        return (
            f"<v:shape><v:textbox><div><font>{label}<br></font></div></v:textbox><x:ClientData ObjectType='Checkbox'>"
            f"<x:SizeWithCells/><x:Anchor>\n {anchor}</x:Anchor>{state}</x:ClientData></v:shape>"
        )

    book = new_book(["Question", "Answer"], ["Approved?"], ["Paid?", "no"])
    book.active["B3"].comment = Comment("", "")
    boxes = box("Nö", "1, 40, 0, 18, 2, 9, 2, 1", "<x:Checked>1</x:Checked>") + box("Yes", "1, 2, 1, 1, 1, 38, 1, 19")
    parsed = read_book(tmp_path, book, ("</xml>", f"{boxes}</xml>"))
    assert texts(parsed, "table") == ["Question | Answer\nApproved? | ☐ Yes ☒ Nö\nPaid? | no"]


def test_check_box_over_an_opendocument_sheet_is_read_in_its_cell(tmp_path):
    space = 'xmlns:form="urn:oasis:names:tc:opendocument:xmlns:form:1.0"'
    box = '<form:checkbox form:id="a" form:label="Yes" form:current-state="checked"/>'
    contents = ("<text:p>Paid?</text:p>", '<draw:control draw:control="a"/>')
    cells = "".join(f"<table:table-cell>{content}</table:table-cell>" for content in contents)
    form = f"<office:forms><form:form {space}>{box}</form:form></office:forms>"
    parsed = read_ods(tmp_path, f"<table:table>{form}<table:table-row>{cells}</table:table-row></table:table>")
    assert texts(parsed)[-1] == "Paid? | ☒ Yes"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<tr><td>Intern<td rowspan=2 colspan=2>At cost<tr><td>Guest",
            ["Intern | At cost | At cost", "Guest | At cost | At cost"],
        ),
        ("<tr><td>Intern<td colspan=2>60", ["Intern | 60 | 60"]),
        ("<tr><td colspan=3>Abroad<tr><td>Intern<td>9<td>8", ["Abroad |  |", "Intern | 9 | 8"]),
    ],
)
def test_merged_value_stands_under_each_heading_that_it_spans(tmp_path, rows, expected):
    html = f"<table><tr><th>Grade<th>Hotel<th>Meals<tr><td>Lead<td>120<td>40{rows}</table>"
    assert texts(read_text(tmp_path, html, "page.html"))[0].split("\n")[2:] == expected
