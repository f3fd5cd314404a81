"""Spreadsheets for the tests, and short views of what is read from them."""

import zipfile
from datetime import date, datetime, time, timedelta

from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill

from citewell.ingest.formats import parse_whole
from tests.ingest.parsers.reading import zipped

_ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [(n, n) for n in ("office", "table", "text", "style")]
    + [("draw", "drawing"), ("fo", "xsl-fo-compatible"), ("svg", "svg-compatible")]
)


def parse(path):
    return parse_whole(path, path.name)


def read_text(folder, text, name="table.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return parse(folder / name)


def read_book(folder, book, *edits):
    """Each edit is an old and a new piece of the workbook's XML, for what openpyxl does not write."""
    book.save(folder / "saved.xlsx")
    with zipfile.ZipFile(folder / "saved.xlsx") as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    for old, new in edits:
        assert any(old.encode() in data for data in parts.values()), old
        parts = {name: data.replace(old.encode(), new.encode()) for name, data in parts.items()}
    return parse(zipped(folder / "book.xlsx", parts))


def read_ods(folder, tables, styles="", **parts):
    content = (
        f"<office:document-content {_ODF}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"
    )
    parts |= {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}
    return parse(zipped(folder / "book.ods", parts))


def new_book(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def columns(table):
    return [(column.name, column.type, column.unit) for column in table.columns]


def names(table):
    return [column.name for column in table.columns]


def values(table):
    return [row.values for row in table.rows]


def totals(table):
    return [row.number for row in table.rows if row.total]


def all_text(parsed):
    cells = [text for table in parsed.tables for row in table.rows for text in row.originals]
    return "\n".join([*(block.text for block in parsed.blocks), *cells])


FORMATTED = [
    (1234.5, "#,##0.00"),
    (-1234.5, '"$"#,##0.00_);\\("$"#,##0.00\\)'),
    (0.125, "0.0%"),
    (1200, "[$₩-412]#,##0"),
    (3.5, '0.0" kg"'),
    (2134, "00000"),
    (1234567, '0.0,,"M"'),
    (1234567, "#,##0,"),
    (date(2026, 3, 1), "dd/mm/yyyy"),
    (date(2026, 3, 1), 'yyyy"년" m"월" d"일"'),
    (date(2026, 3, 1), "mmm yyyy"),
    (datetime(2026, 3, 1, 14, 30), "m/d/yyyy h:mm"),
    (time(14, 30), "h:mm AM/PM"),
    (timedelta(hours=26, minutes=5), "[h]:mm"),
    (timedelta(hours=2, minutes=5), "[h]:mm"),
    (0, '#,##0;\\-#,##0;"-"'),
    (False, "General"),
    (0.1 + 0.2, "General"),
]


def office_book():
    """`files/office.*` are this workbook as LibreOffice calculates and saves it (`soffice --convert-to xls`)."""
    book = new_book(
        ["Sales by region"],
        ["(USD thousands)"],
        [],
        ["Region", "Shop", "2025", None, "2026", None],
        [None, None, "H1", "H2", "H1", "H2"],
        ["North", "007", 10, 20, 30, 45],
        [None, "012", 11, 0, 31, 41],
        [],
        ["South", "130", 5, 6, 7, 8],
        ["Both regions", None, *(f"=SUM({col}6:{col}9)" for col in "CDEF")],
        ["Note: unaudited."],
    )
    book.active.title = "Sales"
    for area in ("A1:F1", "A4:A5", "B4:B5", "C4:D4", "E4:F4", "A6:A7"):
        book.active.merge_cells(area)

    korean = book.create_sheet("예산")
    for row in (
        [None, None, "(단위: 천원)"],
        ["부서", "집행일", "금액"],
        ["영업", date(2026, 3, 1), 1200],
        ["개발", date(2026, 3, 2), 300],
        ["합 계", None, 1500],
    ):
        korean.append(row)

    formats = book.create_sheet("Formats")
    for col, (value, code) in enumerate(FORMATTED, 1):
        formats.cell(1, col, f"Sample {chr(64 + col)}")
        formats.cell(2, col, value).number_format = code

    stock = book.create_sheet("Stock")
    for row in (["Item", "Count", "Cost", "Remark"], ["Widget", 0, "secret cost", "secret white"], ["secret row", 9]):
        stock.append(row)
    stock.append(["Bolt", "=1/0", None, "On order"])
    stock.append(["Nut", 4, None, "secret format"])
    for cell in stock[1]:
        cell.font, cell.fill = Font(color="FFFFFF", bold=True), PatternFill("solid", fgColor="000080")
    stock["D2"].font = Font(color="FFFFFF")
    stock["D5"].number_format = ";;;"
    stock["A2"].comment = Comment("secret comment", "")
    stock.row_dimensions[3].hidden = stock.column_dimensions["C"].hidden = True

    orders = book.create_sheet("Orders")
    for row in (["Item", "Count"], ["Bolt", 2], ["Nut", 3], ["Rod", 9], ["Bolts and rods", "=B2+B4"]):
        orders.append(row)
    orders.auto_filter.ref = "A1:B4"
    orders.auto_filter.add_filter_column(0, ["Bolt", "Rod"])
    orders.row_dimensions[3].hidden = True
    orders["B2"].font = Font(color="FFFFFF")
    dark = PatternFill("solid", bgColor="000000")
    orders.conditional_formatting.add("B2:B4", CellIsRule(operator="greaterThan", formula=["0"], fill=dark))
    chart = BarChart()
    chart.add_data(Reference(orders, 2, 2, 2, 4))
    orders.add_chart(chart, "D7")

    book.create_sheet("Drafts").append(["secret sheet"])
    book["Drafts"].sheet_state = "hidden"
    return book
