import pytest

from tests.ingest.parsers.reading import codes
from tests.ingest.parsers.sheet_samples import names, new_book, read_book, read_text, totals, values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shop,2024,2025\nNorth,2000,2010\nSouth,5,6\n", ["Shop", "2024", "2025"]),
        ("Shop,2015,2020,2025\nNorth,1200,1310,1999\nSouth,1500,1600,1700\n", ["Shop", "2015", "2020", "2025"]),
        (",2025,,2026,\nShop,H1,H2,H1,H2\nNorth,1,2,3,5\n", ["Shop", "2025 H1", "2025 H2", "2026 H1", "2026 H2"]),
        ("name,Name,\nAnn,Lee,3\nBob,Kim,4\n", ["name", "Name 2", "Column C"]),
        ("1,Ann,30\n2,Bob,40\n", ["Column A", "Column B", "Column C"]),
        ("Name:,Ann,Day:,2026-03-01\nTeam:,Sales,Room:,East\n", ["Column A", "Column B", "Column C", "Column D"]),
    ],
)
def test_columns_are_named_by_their_headings(tmp_path, text, expected):
    (table,) = read_text(tmp_path, text).tables
    assert names(table) == expected


def test_titles_and_notes_stay_blocks_around_the_table(tmp_path):
    parsed = read_text(tmp_path, "Stock\nMarch\n\nitem,count\nBolt,2\nNut,3\n* Counted by hand\n")
    assert [(block.kind, block.locator) for block in parsed.blocks] == [
        ("paragraph", "row 1"),
        ("paragraph", "row 2"),
        ("table", "rows 4-6"),
        ("footnote", "row 7"),
    ]
    assert parsed.blocks[2].caption == parsed.tables[0].title == "Stock — March"


def test_tables_below_each_other_are_parted(tmp_path):
    parsed = read_text(tmp_path, "Stock\nitem,count\nBolt,2\nNut,3\n\nStaff\nname,age,city\nAnn,30,Seoul\n")
    assert [(table.name, table.title, names(table)) for table in parsed.tables] == [
        ("Table", "Stock", ["item", "count"]),
        ("Table 2", "Staff", ["name", "age", "city"]),
    ]


def test_tables_beside_each_other_are_parted(tmp_path):
    parsed = read_text(tmp_path, "item,count,,,name,age\nBolt,2,,,Ann,30\nNut,3,,,Bob,40\nRod,9,,,,\n")
    assert [values(table) for table in parsed.tables] == [
        [("Bolt", "2"), ("Nut", "3"), ("Rod", "9")],
        [("Ann", "30"), ("Bob", "40")],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "item,cost\nTea,5\nMilk,7\n\nRent,2000\nPower,90\n",
        "item,cost\nKitchen\nTea,5\nMilk,7\n\nHouse\nRent,2000\nPower,90\n",
    ],
)
def test_an_amount_that_looks_like_a_year_starts_no_table(tmp_path, text):
    (table,) = read_text(tmp_path, text).tables
    assert ("Rent", "2000") in values(table)


def test_a_second_years_table_is_its_own(tmp_path):
    parsed = read_text(tmp_path, "item,2025\nTea,5\nMilk,7\n\nitem,2026\nTea,6\nMilk,8\n")
    assert [names(table) for table in parsed.tables] == [["item", "2025"], ["item", "2026"]]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Ann,10\nBob,20\nTotal,30", [4]),
        ("Ann,10\nBob,20\nTOTAL:,31", [4]),
        ("Total,60\nAnn,10\nBob,20\nCy,30", [2]),
        ("Ann,10\nBob,20\n,30", [4]),
        ("Ann,10\nBob,20\nEast Total,30\nCy,7\nWest Total,7\nGrand Total,37", [4, 6, 7]),
        ("영업,10\n개발,20\n소 계,30\n총무,5\n합계,35", [4, 6]),
        ("Ann,10\nBob,20\nTotal,30\nAverage,15\nMax,20", [4, 5, 6]),
        ("East,30\nAnn,10\nBob,20\nWest,70\nCy,70\nGrand Total,100", [2, 5, 7]),
        ("Apple,10\nPear,20\nFruit,30\nLeek,3\nKale,4\nGreens,7\nTotal,37", [4, 7, 8]),
        ("2026,37\nEast,30\nAnn,10\nBob,20\nWest,7\nCy,7\nGrand Total,37", [2, 3, 6, 8]),
        ("World,6666666\nAsia,1111111\nAfrica,2222222\nEurope,3333333", [2]),
        ("Ann,1\nBob,2\nCy,3\nDi,6", []),
        ("Ann,6\nBob,1\nCy,2\nDi,3", []),
        ("Shell,100\nTotal,250\nBP,90\nAll Saints,5", []),
    ],
)
def test_rows_that_sum_others_are_flagged(tmp_path, rows, expected):
    (table,) = read_text(tmp_path, f"name,amount\n{rows}\n").tables
    assert totals(table) == expected


def test_a_last_row_that_only_claims_to_be_a_total_is_counted_and_reported(tmp_path):
    parsed = read_text(tmp_path, "company,country,sales\nShell,UK,100\nBP,UK,90\nTotal,FR,250\n")
    assert (totals(parsed.tables[0]), codes(parsed)) == ([], ["ambiguous_total"])
    assert '"Total" (row 4)' in parsed.warnings[0].message


def test_text_merged_across_rows_and_columns_is_the_value_of_each_cell(tmp_path):
    book = new_book(["Grade", "Hotel", "Meals"], ["Lead", "Four stars", "All"], ["Intern", "At cost"], ["Trainee"])
    book.active.merge_cells("B3:C4")
    assert values(read_book(tmp_path, book).tables[0])[1:] == [
        ("Intern", "At cost", "At cost"),
        ("Trainee", "At cost", "At cost"),
    ]


def test_merged_amount_counts_once_and_says_so(tmp_path):
    book = new_book(["Grade", "Hotel"], ["Lead", 120], ["Intern", 80], ["Trainee", None], ["Guest", 5])
    book.active.merge_cells("B3:B4")
    (warning,) = read_book(tmp_path, book).warnings
    assert "merged amount (Sheet!B3)" in warning.message


def test_row_with_a_unit_of_its_own_is_reported(tmp_path):
    text = "(in millions of USD)\nItem,2025,2026\nRevenue,120,140\nCosts,70,75\nEarnings per share,1.2,1.5\n"
    (warning,) = read_text(tmp_path, text).warnings
    assert '"Earnings per share" (row 5) may not be in USD millions' in warning.message


def test_two_tables_that_were_read_as_one_are_reported(tmp_path):
    (warning,) = read_text(tmp_path, "Shop,Sales,,Team,Staff\nHull,12,,Ops,4\nYork,17,,Legal,2\n").warnings
    assert "second empty column" in warning.message
