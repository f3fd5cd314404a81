"""XLSX, XLS and ODS give the same tables."""

from pathlib import Path

import pytest

from citewell.core import limits
from citewell.core.errors import TooLarge, UnreadableFile
from tests.ingest.parsers.sheet_samples import all_text, columns, office_book, parse, read_book, totals, values

FILES = Path(__file__).parent / "files"


@pytest.fixture(params=["xlsx", "xls", "ods"])
def path(request):
    return FILES / f"office.{request.param}"


def test_every_visible_sheet_is_a_section_and_a_table(path):
    parsed = parse(path)
    assert [table.name for table in parsed.tables] == ["Sales", "예산", "Formats", "Stock", "Orders"]
    assert [(block.section, block.locator) for block in parsed.blocks if block.kind == "table"][:2] == [
        (("Sales",), "Sales!A4:F10"),
        (("예산",), "예산!A2:C5"),
    ]


def test_titles_merged_cells_and_an_empty_row_give_a_clean_table(path):
    sales = parse(path).tables[0]
    halves = [(f"{year} H{half}", "integer", "USD thousands") for year in (2025, 2026) for half in (1, 2)]
    assert columns(sales) == [("Region", "text", None), ("Shop", "text", None), *halves]
    assert values(sales) == [
        ("North", "007", "10", "20", "30", "45"),
        ("North", "012", "11", "0", "31", "41"),
        ("South", "130", "5", "6", "7", "8"),
        ("Both regions", None, "26", "26", "68", "94"),
    ]
    assert totals(sales) == [10]


def test_merged_cells_keep_their_spans(path):
    table = next(block for block in parse(path).blocks if block.kind == "table")
    spans = {cell.text: (cell.row_span, cell.col_span) for cell in table.cells}
    assert (table.header_rows, spans["Region"], spans["2025"], spans["North"]) == (2, (2, 1), (1, 2), (2, 1))


def test_a_korean_sheet_has_its_unit_and_total(path):
    budget = parse(path).tables[1]
    assert columns(budget) == [("부서", "text", None), ("집행일", "date", None), ("금액", "integer", "천원")]
    assert totals(budget) == [5]


def test_a_formatted_cell_has_the_text_shown_and_the_value_stored(path):
    table = parse(path).tables[2]
    (row,) = table.rows
    assert list(zip(row.originals, row.values, (column.unit for column in table.columns), strict=True)) == [
        ("1,234.50", "1234.5", None),
        ("($1,234.50)", "-1234.5", "$"),
        ("12.5%", "12.5", "%"),
        ("₩1,200", "1200", "₩"),
        ("3.5 kg", "3.5", "kg"),
        ("02134", "02134", None),
        ("1.2M", "1234567", None),
        ("1,235", "1234.567", None),
        ("2026-03-01", "2026-03-01", None),
        ("2026-03-01", "2026-03-01", None),
        ("Mar 2026", "2026-03-01", None),
        ("2026-03-01 14:30", "2026-03-01T14:30:00", None),
        ("14:30", "14:30:00", None),
        ("26:05", "26:05", None),
        ("2:05", "2:05", None),
        ("-", "0", None),
        ("FALSE", "false", None),
        ("0.3", "0.3", None),
    ]


def test_what_cannot_be_seen_is_left_out_and_reported(path):
    parsed = parse(path)
    assert "secret" not in all_text(parsed)
    assert "Item | Count | Remark\nWidget | 0 |" in all_text(parsed)
    hidden = " ".join(warning.message for warning in parsed.warnings if warning.code == "hidden_text")
    assert all(place in hidden for place in ("Drafts", "A3:B3", "Stock!C2", "Stock!D2", "Stock!D5", "Stock!A2"))


def test_a_formulas_error_is_shown_but_has_no_value(path):
    parsed = parse(path)
    assert (parsed.tables[3].rows[1].originals[1], parsed.tables[3].rows[1].values[1]) == ("#DIV/0!", None)
    assert [w.code for w in parsed.warnings if "Stock!B4" in w.message] == ["unread_content"]


def test_filtered_rows_and_white_text_under_a_rule_are_read(path):
    assert values(parse(path).tables[4])[:3] == [("Bolt", "2"), ("Nut", "3"), ("Rod", "9")]


def test_a_formula_alone_marks_a_total(path):
    assert totals(parse(path).tables[4]) == [5]


def test_a_chart_is_a_figure_or_is_reported(path):
    parsed = parse(path)
    figures = [block.locator for block in parsed.blocks if block.kind == "figure"]
    unread = [warning.code for warning in parsed.warnings if "charts" in warning.message]
    assert (figures, unread) == (([], ["unread_content"]) if path.suffix == ".xls" else (["Orders!D7"], []))


def test_the_saved_files_hold_the_sample_workbook(tmp_path):
    assert read_book(tmp_path, office_book()).tables[1:3] == parse(FILES / "office.xlsx").tables[1:3]


def test_too_many_cells_are_refused(path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 20)
    with pytest.raises(TooLarge, match="limit of 20 cells"):
        parse(path)


def test_a_file_that_was_cut_short_is_called_damaged(path, tmp_path):
    (tmp_path / path.name).write_bytes(path.read_bytes()[:5000])
    with pytest.raises(UnreadableFile, match="damaged"):
        parse(tmp_path / path.name)
