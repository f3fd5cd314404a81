from datetime import date

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.styles.colors import Color
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.worksheet.table import Table

from citewell.core.errors import UnreadableFile
from tests.ingest.parsers.reading import codes
from tests.ingest.parsers.sheet_samples import all_text, new_book, read_book, totals, values


def stock():
    return new_book(["Item", "Count"], ["Bolt", 2], ["Nut", 3], ["Rod", 9])


def test_zero_and_false_are_values(tmp_path):
    parsed = read_book(tmp_path, new_book(["Name", "Stock", "Active"], ["Widget", 0, False]))
    assert parsed.blocks[1].text == "Name | Stock | Active\nWidget | 0 | FALSE"
    assert values(parsed.tables[0]) == [("Widget", "0", "false")]


def test_dates_counted_from_1904_are_the_same_days(tmp_path):
    book = new_book(["Item", "Day"], ["Bolt", date(2026, 3, 1)])
    book.epoch = MAC_EPOCH
    assert values(read_book(tmp_path, book).tables[0]) == [("Bolt", "2026-03-01")]


@pytest.mark.parametrize(
    ("number", "code", "text", "value"),
    [
        (2.675, "0.00", "2.68", "2.675"),
        (-5, "0;[Red]0", "-5", "-5"),
        (1.5, "# ?/?", "1 1/2", "1.5"),
        (12345, "0.00E+00", "1.23E+04", "12345"),
        (1012345678, "000-0000-0000", "010-1234-5678", "010-1234-5678"),
        (1200, '_-* #,##0_-;\\-* #,##0_-;_-* "-"_-;_-@_-', "1,200", "1200"),
        (-1, "yyyy-mm-dd", "-1", "-1"),
    ],
)
def test_a_number_is_shown_as_its_format_says(tmp_path, number, code, text, value):
    book = new_book(["Item", "Value"], ["Bolt", number])
    book.active["B2"].number_format = code
    (row,) = read_book(tmp_path, book).tables[0].rows
    assert (row.originals[1], row.values[1]) == (text, value)


@pytest.mark.parametrize("saved", ["<v />", "<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_missing_and_reported(tmp_path, saved):
    book = stock()
    book.active["B3"] = "=B2*2"
    parsed = read_book(tmp_path, book, ("</f><v></v>", f"</f>{saved}"))
    assert values(parsed.tables[0])[1] == ("Nut", None)
    assert codes(parsed) == ["unread_content"]
    assert "Sheet!B3" in parsed.warnings[0].message


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=SUM(B$2:B$4)", [5]),
        ("=SUBTOTAL(109,B2:B4)", [5]),
        ("=B2+B4", [5]),
        ("=B4", []),
        ("=B4-B2", []),
        ("=B4+C5", []),
        ("=SUM(C2:C5)", []),
        ("=SUM(Other!B2:B4)", []),
    ],
)
def test_a_row_whose_formula_adds_up_its_own_column_is_a_total(tmp_path, formula, expected):
    book = stock()
    book.active.append(["Hardware", formula])
    assert totals(read_book(tmp_path, book, ("</f><v></v>", "</f><v>11</v>")).tables[0]) == expected


def test_rows_that_are_filtered_out_or_folded_away_are_read(tmp_path):
    filtered, folded = stock(), stock()
    filtered.active.auto_filter.ref = "A1:B4"
    filtered.active.auto_filter.add_filter_column(0, ["Bolt", "Rod"])
    filtered.active.row_dimensions[3].hidden = True
    folded.active.row_dimensions.group(2, 3, hidden=True)
    for book in (filtered, folded):
        parsed = read_book(tmp_path, book)
        assert (len(parsed.tables[0].rows), parsed.warnings) == (3, ())


def test_a_row_hidden_by_hand_under_idle_filter_buttons_is_left_out(tmp_path):
    buttons, table = stock(), stock()
    buttons.active.auto_filter.ref = "A1:B4"
    table.active.add_table(Table(displayName="Stock", ref="A1:B4"))
    for book in (buttons, table):
        book.active.row_dimensions[3].hidden = True
        parsed = read_book(tmp_path, book)
        assert ("Nut" in all_text(parsed), codes(parsed)) == (False, ["hidden_text"])


@pytest.mark.parametrize("font", [Font(color=Color(theme=0)), Font(color=Color(indexed=9)), Font(size=1)])
def test_white_or_tiny_text_is_left_out(tmp_path, font):
    book = stock()
    book.active["A3"].font = font
    parsed = read_book(tmp_path, book)
    assert ("Nut" in all_text(parsed), codes(parsed)) == (False, ["hidden_text"])


def test_white_words_inside_a_cell_are_left_out(tmp_path):
    book = stock()
    book.active["A3"] = CellRichText("Nut", TextBlock(InlineFont(color="FFFFFF"), " secret"))
    parsed = read_book(tmp_path, book)
    assert (values(parsed.tables[0])[1], codes(parsed)) == (("Nut", "3"), ["hidden_text"])


def test_a_merged_label_is_given_again_in_the_next_block(tmp_path):
    book = new_book(["Shop", "Item", "Count"], *(["North", f"part {n}", 7] for n in range(520)))
    book.active.merge_cells("A2:A521")
    parsed = read_book(tmp_path, book)
    assert parsed.blocks[2].text.splitlines()[-1] == "North | part 519 | 7"
    assert {row.values[0] for row in parsed.tables[0].rows} == {"North"}


def test_a_chart_is_a_figure_with_its_title(tmp_path):
    book = stock()
    charts = [BarChart(), BarChart()]
    for chart, title in zip(charts, ("Beside the cells", "On its own sheet"), strict=True):
        chart.title = title
        chart.add_data(Reference(book.active, 2, 2, 2, 4))
    book.active.add_chart(charts[0], "D2")
    book.create_chartsheet("Picture").add_chart(charts[1])
    figures = [(block.text, block.locator) for block in read_book(tmp_path, book).blocks if block.kind == "figure"]
    assert figures == [("Beside the cells", "Sheet!D2"), ("On its own sheet", "Picture!A1")]


def test_a_cell_in_the_far_corner_and_a_wrong_stated_size_do_no_harm(tmp_path):
    book = stock()
    book.active["XFD1048576"] = "Far away"
    parsed = read_book(tmp_path, book, ('ref="A1:XFD1048576"', 'ref="A1"'))
    assert (len(parsed.tables[0].rows), parsed.blocks[-1].text) == (3, "Far away")


def test_a_broken_sheet_is_called_damaged(tmp_path):
    with pytest.raises(UnreadableFile, match="damaged"):
        read_book(tmp_path, stock(), ("</sheetData>", ""))
