import json

import pytest

from citewell.core.errors import TooLarge, UnreadableFile
from citewell.ingest.parsers import json as json_parser

STOCK = [{"item": "Widget", "count": 0, "sold": False}, {"item": "Bolt", "count": 12, "sold": True}]
TABLE = "item | count | sold\nWidget | 0 | false\nBolt | 12 | true"


@pytest.fixture
def parse(tmp_path):
    def parse(text, encoding="utf-8"):
        path = tmp_path / "stored"
        path.write_bytes(text.encode(encoding))
        return json_parser.parse(path)

    return parse


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_record_with_text_is_a_section_that_keeps_its_other_fields(parse):
    first = {"id": "r-1", "Title": "Refunds", "text": "14 days.\n\nNo fee.", "fee": 0, "open": False, "note": None}
    blocks = parse(lines(first, {"id": 7, "body": "Untitled."}, {"text": "Bare."})).blocks
    assert [(block.text, block.section, block.locator) for block in blocks if block.kind != "heading"] == [
        ("14 days.", ("Refunds",), "line 1"),
        ("No fee.", ("Refunds",), "line 1"),
        ("id: r-1\nfee: 0\nopen: false", ("Refunds",), "line 1"),
        ("Untitled.", ("7",), "line 2"),
        ("id: 7", ("7",), "line 2"),
        ("Bare.", ("Record 3",), "line 3"),
    ]


def test_long_text_under_any_name_is_prose_led_by_that_name(parse):
    assert parse(lines({"remedy": "Restart it. " * 30})).blocks[1].text.startswith("remedy: Restart it.")


def test_nested_values_go_by_their_path(parse):
    record = {"order": {"tags": ["a", 0, False], "lines": [{"price": 5}, {"price": 0}]}}
    text = "order.tags: a, 0, false\norder.lines.1.price: 5\norder.lines.2.price: 0"
    assert parse(lines(record)).blocks[1].text == text


def test_flat_records_are_a_table_with_a_line_a_row(parse):
    (block,) = parse(lines(STOCK[0]) + "\n" + lines(STOCK[1])).blocks
    assert (block.text, block.header_rows, block.locator) == (TABLE, 1, "lines 1-3")
    assert [line.locator for line in block.lines] == [None, "line 1", "line 3"]


def test_typed_table_loses_no_digit(parse):
    (table,) = parse(
        '{"code": "007", "price": 0.10000000000000000001, "on": "2026-03-01", "ok": false}\n'
        '{"price": 1e3, "code": "8", "on": null, "n": 12345678901234567890}'
    ).tables
    assert [column.type for column in table.columns] == ["text", "decimal", "date", "boolean", "text"]
    assert [row.values for row in table.rows] == [
        ("007", "0.10000000000000000001", "2026-03-01", "false", None),
        ("8", "1000", None, None, "12345678901234567890"),
    ]


def test_records_that_share_no_names_are_no_table(parse):
    parsed = parse(lines(*({f"name{number}": number} for number in range(9))))
    assert (parsed.blocks[-1].text, parsed.tables) == ("name8: 8", ())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (lines(*STOCK).replace("\n", "\r\n \r\n"), "utf-8-sig"),
        (lines(*STOCK), "utf-16"),
        (lines(*STOCK).replace("\n", ",\n"), "utf-8"),
        (json.dumps(STOCK), "utf-8"),
        (json.dumps(STOCK, indent=2), "utf-8"),
        ("\n".join(json.dumps(record, indent=2) for record in STOCK), "utf-8"),
    ],
)
def test_other_ways_of_saving_give_the_same_table(parse, text, encoding):
    parsed = parse(text, encoding)
    assert (parsed.blocks[0].text, parsed.warnings) == (TABLE, ())


def test_records_of_an_indented_array_have_their_own_lines(parse):
    assert parse(json.dumps(STOCK, indent=2)).blocks[0].lines[2].locator == "lines 7-11"


@pytest.mark.parametrize("bad", ['{"item": "Nu', "12 apples", "[" * 5000])
def test_bad_line_is_a_warning_with_its_number(parse, bad):
    parsed = parse(f"{lines(STOCK[0])}{bad}\n{lines(STOCK[1])}")
    assert parsed.blocks[0].text == TABLE
    assert [warning.message for warning in parsed.warnings] == ["Line 2 is not valid JSON and was left out."]


def test_file_of_only_bad_lines_is_refused(parse):
    with pytest.raises(UnreadableFile, match="line 2"):
        parse("\n{'a': 1}\n{'a': 2}\n")


def test_record_nested_past_the_limit_is_refused(parse):
    with pytest.raises(TooLarge, match="nested"):
        parse('{"a":' * 300 + "1" + "}" * 300)


def test_half_of_an_emoji_is_dropped_since_it_cannot_be_stored(parse):
    assert parse('{"text": "Cut \\ud83d"}').blocks[1].text == "Cut"


def test_blank_file_has_no_blocks(parse):
    assert parse("\n\n").blocks == ()


def test_dates_and_numbers_written_as_text_are_typed_as_in_a_sheet(parse):
    (table,) = parse(lines({"on": "13/03/2026", "fee": "12.5"}, {"on": "1/04/2026", "fee": "n/a"})).tables
    assert [row.values for row in table.rows] == [("2026-03-13", "12.5"), ("2026-04-01", None)]


def test_dates_that_could_be_read_either_way_stay_text_and_name_their_line(parse):
    parsed = parse(lines({"on": "01/02/2026"}, {"on": "03/04/2026"}))
    assert parsed.tables[0].columns[0].type == "text"
    assert [(w.code, '"01/02/2026" (line 1)' in w.message) for w in parsed.warnings] == [("ambiguous_column", True)]


def test_list_of_plain_values_is_one_cell_without_terminal_codes(parse):
    parsed = parse(lines({"item": "\x1b[32mBolt\x1b[0m", "tags": ["steel", "M8"]}))
    assert parsed.blocks[0].text == "item | tags\nBolt | steel, M8"


def test_a_long_table_is_cut_into_blocks_that_each_have_the_column_names(parse):
    parsed = parse(lines(*({"item": f"Bolt {n}", "count": n} for n in range(1, 1_201))))
    assert [block.locator for block in parsed.blocks] == ["lines 1-499", "lines 500-998", "lines 999-1200"]
    assert parsed.blocks[1].text.startswith("item | count\nBolt 500 | 500\n")
    assert [len(table.rows) for table in parsed.tables] == [1_200]


SETTINGS = {
    "company": {"name": "Brightwater", "founded": 1998},
    "sites": [{"site": "Derby", "docks": 6}, {"site": "Hull", "docks": 11}],
    "teams": [{"name": "Sales", "members": [{"id": 1}, {"id": 2}]}],
    "open": True,
}


@pytest.mark.parametrize("indent", [None, 2])
def test_object_gives_its_values_by_path_and_its_lists_as_tables(parse, indent):
    parsed = parse(json.dumps(SETTINGS, indent=indent))
    assert [(block.section, block.text) for block in parsed.blocks if block.kind != "heading"] == [
        ((), "company.name: Brightwater\ncompany.founded: 1998"),
        ((), "site | docks\nDerby | 6\nHull | 11"),
        (("teams Sales",), "name: Sales"),
        (("teams Sales",), "id\n1\n2"),
        (("Data",), "open: true"),
    ]
    assert [(table.name, table.rows[1].values) for table in parsed.tables] == [("sites", ("Hull", "11"))]
    if indent:
        assert [line.locator for line in parsed.blocks[0].lines] == ["line 3", "line 4"]


def test_object_with_a_mistake_is_refused_with_its_line(parse):
    with pytest.raises(UnreadableFile, match="line 3"):
        parse('{\n "a": 1\n "b": 2\n}')


def test_comments_a_last_comma_and_a_fence_do_not_spoil_the_file(parse):
    parsed = parse('```json\n{\n // secret\n "site": "http://a/*b,}", /* secret\n */\n "docks": [6, 11,],\n}\n```')
    (block,) = parsed.blocks
    assert (block.text, block.locator) == ("site: http://a/*b,}\ndocks: 6, 11", "lines 4-6")
    assert [warning.message for warning in parsed.warnings] == ["Comments (2) were left out."]
