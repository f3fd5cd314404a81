import pytest

from citewell.core.errors import TooLarge, UnreadableFile
from tests.ingest.parsers.reading import codes
from tests.ingest.parsers.sheet_samples import read_ods, values


def text(words, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{words}</text:p></table:table-cell>'


def number(value, more=""):
    return f'<table:table-cell office:value-type="float" office:value="{value}" {more}/>'


def row(*cells, more=""):
    return f"<table:table-row {more}>{''.join(cells)}</table:table-row>"


def sheet(*rows):
    return f'<table:table table:name="Stock">{row(text("Item"), text("In"), text("Out"))}{"".join(rows)}</table:table>'


def test_repeated_cells_and_rows_are_spelled_out_unless_empty(tmp_path):
    twice = row(text("Bolt"), number(0, 'table:number-columns-repeated="2"'), more='table:number-rows-repeated="2"')
    empty = row(
        '<table:table-cell table:number-columns-repeated="16384"/>', more='table:number-rows-repeated="1000000"'
    )
    assert values(read_ods(tmp_path, sheet(twice, empty)).tables[0]) == [("Bolt", "0", "0")] * 2


def test_a_small_file_that_repeats_a_value_past_the_limit_is_refused(tmp_path):
    filled = row(number(1, 'table:number-columns-repeated="16384"'), more='table:number-rows-repeated="1000000"')
    with pytest.raises(TooLarge, match="5,000,000 cells"):
        read_ods(tmp_path, sheet(filled))


def test_filtered_rows_are_read(tmp_path):
    parsed = read_ods(tmp_path, sheet(row(text("Bolt"), number(1), number(2), more='table:visibility="filter"')))
    assert (values(parsed.tables[0]), parsed.warnings) == ([("Bolt", "1", "2")], ())


def test_white_words_inside_a_cell_are_left_out(tmp_path):
    style = '<style:style style:name="T1"><style:text-properties fo:color="#ffffff"/></style:style>'
    cell = text('Hex<text:s/>bolt<text:span text:style-name="T1"> secret</text:span>')
    parsed = read_ods(tmp_path, sheet(row(cell, number(1), number(2))), style)
    assert (values(parsed.tables[0]), codes(parsed)) == ([("Hex bolt", "1", "2")], ["hidden_text"])


def test_a_text_box_is_a_paragraph(tmp_path):
    box = "<table:shapes><draw:frame><draw:text-box><text:p>Draft</text:p></draw:text-box></draw:frame></table:shapes>"
    last = read_ods(tmp_path, sheet(box)).blocks[-1]
    assert (last.kind, last.text) == ("paragraph", "Draft")


def test_a_locked_file_says_so(tmp_path):
    with pytest.raises(UnreadableFile, match="password"):
        read_ods(tmp_path, sheet(), **{"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"})
