import pytest

from tests.ingest.parsers.reading import codes
from tests.ingest.parsers.sheet_samples import columns, read_text, values


def column_of(folder, heading, cells):
    parsed = read_text(folder, f"item\t{heading}\n" + "".join(f"part {n}\t{c}\n" for n, c in enumerate(cells)))
    (table,) = parsed.tables
    assert [row.originals[1] for row in table.rows] == cells
    return table.columns[1], [row.values[1] for row in table.rows], parsed


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1,234,567", "0", "(45)", "12-"], "integer", ["1234567", "0", "-45", "-12"]),
        (["1.234,5", "1.000", "0,25"], "decimal", ["1234.5", "1000", "0.25"]),
        (["1'234.50", "12,34,567.5", ".5"], "decimal", ["1234.5", "1234567.5", "0.5"]),
        (["1.5E+3", "2e-3", "１２"], "decimal", ["1500", "0.002", "12"]),
        (["5", "n/a", "—", "#N/A", ""], "integer", ["5", None, None, None, None]),
        (["TRUE", "false"], "boolean", ["true", "false"]),
        (["March 1st, 2026", "Mon, 2 Mar 2026"], "date", ["2026-03-01", "2026-03-02"]),
        (["01/02/2026", "13/02/2026"], "date", ["2026-02-01", "2026-02-13"]),
        (["01/02/49", "02/13/50"], "date", ["2049-01-02", "1950-02-13"]),
        (["2026-03-01 2:30 PM", "2026-03-02"], "datetime", ["2026-03-01T14:30:00", "2026-03-02T00:00:00"]),
        (["2026-03-01T10:00:00+0900"], "datetime", ["2026-03-01T10:00:00+09:00"]),
        (["9:05", "오후 3:10"], "time", ["09:05:00", "15:10:00"]),
    ],
)
def test_values_get_their_standard_spelling(tmp_path, cells, kind, expected):
    column, found, _ = column_of(tmp_path, "value", cells)
    assert (column.type, found) == (kind, expected)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("place", ["02134", "10001"]),
        ("paid by", ["4111111111111111", "4000000000000002"]),
        ("phone", ["5153435776", "6866201820"]),
        ("month", ["2026.09", "2026.10"]),
        ("version", ["1.10", "1.1"]),
        ("country", ["NA", "US", "None"]),
        ("hours", ["1:30", "25:10"]),
    ],
)
def test_what_a_number_would_harm_stays_as_written(tmp_path, heading, cells):
    column, found, parsed = column_of(tmp_path, heading, cells)
    assert (column.type, found, parsed.warnings) == ("text", cells, ())


@pytest.mark.parametrize(
    ("cells", "code", "example"),
    [
        (["01/02/2026", "03/04/2026"], "ambiguous_column", '"01/02/2026" (row 2)'),
        (["1.234", "2.500"], "ambiguous_column", '"1.234" (row 2)'),
        (["1.5", "2,5"], "ambiguous_column", '"1.5" (row 2)'),
        (["$10", "€20"], "mixed_column", '"€20" (row 3)'),
        (["10", "20", "about 30"], "mixed_column", '"about 30" (row 4)'),
    ],
)
def test_an_unclear_column_stays_text_and_the_warning_names_a_cell(tmp_path, cells, code, example):
    column, found, parsed = column_of(tmp_path, "value", cells)
    assert (column.type, found, codes(parsed)) == ("text", cells, [code])
    assert example in parsed.warnings[0].message


def test_a_stray_word_among_numbers_is_missing_and_reported(tmp_path):
    _, found, parsed = column_of(tmp_path, "value", ["1", "2", "pending", "4"])
    assert (found, codes(parsed)) == (["1", "2", None, "4"], ["mixed_column"])


def test_other_columns_settle_an_unclear_one(tmp_path):
    parsed = read_text(tmp_path, "from;to;count;price\n01/02/2026;25/02/2026;1.234;2,5\n")
    assert values(parsed.tables[0]) == [("2026-02-01", "2026-02-25", "1234", "2.5")]


def test_digits_under_a_date_heading_are_days_or_are_questioned(tmp_path):
    assert column_of(tmp_path, "date", ["20260301"])[1] == ["2026-03-01"]
    _, found, parsed = column_of(tmp_path, "date", ["46082"])
    assert (found, codes(parsed)) == (["46082"], ["ambiguous_column"])


@pytest.mark.parametrize(
    ("heading", "cell", "unit"),
    [
        ("Weight (kg)", "12", "kg"),
        ("price_usd", "12", "USD"),
        ("Sales (in millions of EUR)", "12", "EUR millions"),
        ("Sales (thousands)", "$12", "$ thousands"),
        ("Share", "12%", "%"),
        ("금액", "12원", "원"),
        ("Profit (b)", "12", None),
    ],
)
def test_a_unit_is_recorded_and_does_not_scale_the_value(tmp_path, heading, cell, unit):
    column, found, _ = column_of(tmp_path, heading, [cell, cell])
    assert (column.unit, found) == (unit, ["12", "12"])


def test_a_titles_unit_goes_to_the_amounts_that_state_none(tmp_path):
    text = (
        "In millions of USD\nShop,Year,Sales,Profit (b),Margin,Headcount\nNorth,2025,10,3,5%,7\nSouth,2026,20,4,6%,8\n"
    )
    units = [column.unit for column in read_text(tmp_path, text).tables[0].columns]
    assert units == [None, None, "USD millions", "USD millions", "%", None]


def test_a_row_of_units_belongs_to_the_headings(tmp_path):
    (table,) = read_text(tmp_path, "item,weight,price\n,kg,EUR\nBolt,1.5,10\nNut,2,20\n").tables
    assert columns(table)[1:] == [("weight", "decimal", "kg"), ("price", "integer", "EUR")]
    assert len(table.rows) == 2
