import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.core import limits
from citewell.core.errors import TooLarge
from citewell.ingest.parsers.sheets.extraction import MOST_CELLS, MOST_CHARACTERS, MOST_ROWS
from tests.ingest.parsers.reading import codes
from tests.ingest.parsers.sheet_samples import columns, names, read_text, values

CLEAN = 'item,day,price\nCafé,2026-03-01,1234.5\n"Nut, large",2026-03-14,-7.25\nBolt,2026-04-02,3\n'
ROWS = [("Café", "2026-03-01", "1234.5"), ("Nut, large", "2026-03-14", "-7.25"), ("Bolt", "2026-04-02", "3")]
SAVED = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "title": "Price list\n\n" + CLEAN,
    "padded title": "Price list,,\n,,\n" + CLEAN,
    "title with a comma": "Prices, March, draft\n" + CLEAN,
    "comments": "# exported today, by the shop\n# 3 rows\n" + CLEAN,
    "export details": "Shop:,North\nExported:,2026-05-01\n\n" + CLEAN,
    "footer": CLEAN + "\nExported by,Ann\n",
    "note": CLEAN + "Source: the shop's own books.\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated headings": CLEAN.replace("Bolt", "item,day,price\nBolt"),
    "declared separator": "sep=,\n" + CLEAN,
    "german": "item;day;price\nCafé;01.03.2026;1.234,50\nNut, large;14.03.2026;-7,25\nBolt;02.04.26;3\n",
    "american": "item\tday\tprice\nCafé\t3/1/2026\t1,234.50\nNut, large\t3/14/2026\t(7.25)\nBolt\t4/2/2026\t3\n",
    "pipes": "item | day | price\nCafé | 1 Mar 2026 | 1 234,5\nNut, large | 14-Mar-26 | −7,25\nBolt | 2026/4/2 | +3\n",
}


def test_zero_and_false_are_values(tmp_path):
    parsed = read_text(tmp_path, "Name, Stock, Active\nWidget, 0, FALSE\n")
    assert parsed.blocks[0].text == "Name | Stock | Active\nWidget | 0 | FALSE"
    assert columns(parsed.tables[0]) == [
        ("Name", "text", None),
        ("Stock", "integer", None),
        ("Active", "boolean", None),
    ]
    assert values(parsed.tables[0]) == [("Widget", "0", "false")]
    assert parsed.tables[0].rows[0].originals == ("Widget", "0", "FALSE")


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(tmp_path, way):
    parsed = read_text(tmp_path, SAVED[way])
    (table,) = parsed.tables
    assert columns(table) == [("item", "text", None), ("day", "date", None), ("price", "decimal", None)]
    assert values(table) == ROWS
    assert parsed.warnings == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_western_encodings_are_read(tmp_path, encoding):
    assert values(read_text(tmp_path, CLEAN, encoding=encoding).tables[0]) == ROWS


def test_a_korean_windows_export_is_read(tmp_path):
    text = "부서별 예산\n,,,(단위: 천원)\n부서,사번,집행일,금액\n"
    text += '영업팀,00123,2026. 3. 1.,"1,200"\n개발팀,00124,2026년 3월 2일,△300\n'
    (table,) = read_text(tmp_path, text, encoding="cp949").tables
    assert columns(table)[2:] == [("집행일", "date", None), ("금액", "integer", "천원")]
    assert values(table) == [("영업팀", "00123", "2026-03-01", "1200"), ("개발팀", "00124", "2026-03-02", "-300")]


def test_garbled_characters_are_reported(tmp_path):
    assert codes(read_text(tmp_path, "item,count\nCaf\ufffd,1\n")) == ["unread_content"]


def test_tab_separated_text_named_xls_is_read(tmp_path):
    assert values(read_text(tmp_path, "item\tcount\nBolt\t2\n", "export.xls").tables[0]) == [("Bolt", "2")]


def test_a_title_with_a_comma_is_not_the_headings_of_two_columns(tmp_path):
    (table,) = read_text(tmp_path, "Stock, March\nitem,count\nBolt,2\n").tables
    assert (table.title, names(table)) == ("Stock, March", ["item", "count"])


def test_headings_typed_with_spaces_stay_headings(tmp_path):
    (table,) = read_text(tmp_path, "item, count\nBolt,2\nNut,3\n").tables
    assert names(table) == ["item", "count"]


def test_one_column_keeps_its_decimal_commas(tmp_path):
    assert values(read_text(tmp_path, "price\n1,5\n2,25\n3\n").tables[0]) == [("1.5",), ("2.25",), ("3",)]


def test_a_quoted_line_break_does_not_start_a_row(tmp_path):
    parsed = read_text(tmp_path, 'item,note\nBolt,"two\nlines"\nNut,one\n')
    assert [(row.number, row.values[1]) for row in parsed.tables[0].rows] == [(2, "two\nlines"), (3, "one")]
    assert parsed.blocks[0].text.splitlines()[1] == "Bolt | two lines"


@pytest.mark.parametrize("field", ['"a ""big"", red one"', '"a \\"big\\", red one"'])
def test_quotes_inside_a_value_may_be_doubled_or_escaped(tmp_path, field):
    parsed = read_text(tmp_path, f"item,note,count\nBolt,{field},2\n")
    assert values(parsed.tables[0]) == [("Bolt", 'a "big", red one', "2")]


def test_an_open_quote_spoils_no_other_row(tmp_path):
    parsed = read_text(tmp_path, 'item,size,count\nRod,"6 long,20\nBar,short,30\n')
    assert values(parsed.tables[0]) == [("Rod", '"6 long', "20"), ("Bar", "short", "30")]
    assert "row 2" in parsed.warnings[0].message


def test_an_unquoted_separator_is_reported(tmp_path):
    assert "ragged_rows" in codes(read_text(tmp_path, "item,note,count\nRod,big, red,10\nBar,small,20\nNut,x,30\n"))


def test_a_long_table_is_cut_into_blocks_that_each_have_the_headings(tmp_path):
    parsed = read_text(tmp_path, "item,amount\n" + "".join(f"part {n},{n}\n" for n in range(1, 1201)))
    assert [block.locator for block in parsed.blocks] == ["rows 1-500", "rows 501-999", "rows 1000-1201"]
    assert all(block.text.startswith("item | amount\n") and len(block.lines) <= MOST_ROWS for block in parsed.blocks)
    assert [line.locator for line in parsed.blocks[1].lines[:2]] == [None, "row 501"]
    assert sum(int(row.values[1]) for row in parsed.tables[0].rows if not row.total) == 720_600


def test_wide_rows_and_long_texts_make_shorter_blocks(tmp_path):
    wide = read_text(tmp_path, ",".join(f"c{n}" for n in range(200)) + "\n" + (",".join(["7"] * 200) + "\n") * 60)
    assert max(len(block.cells) for block in wide.blocks) <= MOST_CELLS
    long = read_text(tmp_path, "id,text\n" + "".join(f"{n},{'word ' * 2000}\n" for n in range(30)))
    assert max(len(block.text) for block in long.blocks) < 1.01 * MOST_CHARACTERS
    assert sum(len(block.lines) - 1 for block in long.blocks) == 30


def test_too_many_cells_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 12)
    assert values(read_text(tmp_path, CLEAN).tables[0]) == ROWS
    with pytest.raises(TooLarge, match="limit of 12 cells"):
        read_text(tmp_path, CLEAN + "Nut,2026-05-01,1\n")


CELLS = ["", "", "", "Name", "Total", "kg", "2025", "2026", "1", "3", "1,234", "5%", "-", "1/2/2026", "Note: a", "TRUE"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=7), max_size=14))
def test_no_layout_loses_a_cell(tmp_path_factory, rows):
    text = io.StringIO("sep=,\n")
    text.seek(0, io.SEEK_END)
    csv.writer(text).writerows(rows)
    parsed = read_text(tmp_path_factory.getbasetemp(), text.getvalue())
    shown = "\n".join(block.text for block in parsed.blocks)
    assert all(cell in shown for row in rows for cell in row)
    for table in parsed.tables:
        assert len({name.casefold() for name in names(table) if name}) == len(table.columns)
        assert all(len(row.values) == len(row.originals) == len(table.columns) for row in table.rows)
