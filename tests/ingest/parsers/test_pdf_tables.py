import pymupdf
import pytest

from citewell.core.tables import column_names, grid
from tests.ingest.parsers.pdf_samples import new_pdf, parse, tables, write, write_prose, write_table
from tests.ingest.parsers.reading import texts

pytestmark = pytest.mark.parametrize("thorough", [False, True], ids=["quick", "thorough"])

COSTS = [["Rent", "1,200", "1,100"], ["Travel", "340", "410"], ["Meals", "(95)", "80"], ["Total", "1,445", "1,590"]]


def names(table):
    return column_names(table.cells, table.header_rows)


def test_statement_keeps_its_spanning_heading_title_and_units(tmp_path, thorough):
    document, page = new_pdf()
    write(page, 72, 100, "Statement of Costs", 13, "hebo")
    write(page, 72, 116, "(in millions)", 9)
    write(page, 262, 140, "Years ended June 30,", 10, "hebo")
    page.draw_line((250, 144), (390, 144), width=0.5)
    write_table(page, 145, [["", "2025", "2024"], *COSTS])
    write_prose(page, 270)
    parsed = parse(document, tmp_path, thorough=thorough)
    (table,) = tables(parsed)
    assert names(table) == ("", "Years ended June 30, 2025", "Years ended June 30, 2024")
    assert grid(table.cells)[table.header_rows :] == COSTS
    assert table.caption == "Statement of Costs (in millions)"
    assert texts(parsed)[:2] == ["Statement of Costs", "(in millions)"]
    assert table.lines[3].box.y0 < (145 + 2 * 18 + 8) / 842 < table.lines[3].box.y1 < table.lines[4].box.y0


def test_units_over_one_column_hold_for_the_table(tmp_path, thorough):
    document, page = new_pdf()
    write_table(page, 100, [["", "", "(in thousands)"], ["Item", "2025", "2024"], *COSTS], bold_rows=2)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert (names(table), table.caption) == (("Item", "2025", "2024"), "(in thousands)")


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        ([(230, "$"), (254, "1,200"), (330, "$"), (354, "1,100")], ["Rent", "$1,200", "$1,100"]),
        ([(230, "$"), (254, "1,200 $"), (354, "1,100")], ["Rent", "$1,200", "$1,100"]),
        ([(254, "1,200 $"), (354, "1,100 $")], ["Rent", "1,200 $", "1,100 $"]),
        ([(254, "12"), (285, "%"), (354, "11"), (385, "%")], ["Rent", "12%", "11%"]),
    ],
)
def test_lone_sign_belongs_with_its_number(tmp_path, thorough, cells, row):
    document, page = new_pdf()
    write_table(page, 100, [["Item", "2025", "2024"], ["Rent"], *COSTS[1:]])
    for x, text in cells:
        write(page, x, 130, text, 10)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert grid(table.cells)[1:] == [row, *COSTS[1:]]


def test_wrapped_label_is_one_row_and_a_section_label_its_own(tmp_path, thorough):
    document, page = new_pdf()
    rows = [["Item", "2025", "2024"], ["Fixed costs:"], ["Purchases of tools and"], ["equipment", "7", "9"], *COSTS]
    write_table(page, 100, rows, pitch=13)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert table.header_rows == 1
    assert grid(table.cells)[1:3] == [["Fixed costs:", "", ""], ["Purchases of tools and equipment", "7", "9"]]


def test_table_without_headings_has_none(tmp_path, thorough):
    document, page = new_pdf()
    write_table(page, 100, COSTS, bold_rows=0)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert (table.header_rows, grid(table.cells)) == (0, COSTS)


def test_new_periods_further_down_begin_a_new_table(tmp_path, thorough):
    document, page = new_pdf()
    write_table(page, 100, [["Item", "2025", "2024"], *COSTS, ["Item", "2023", "2022"], *COSTS])
    found = tables(parse(document, tmp_path, thorough=thorough))
    assert [names(table) for table in found] == [("Item", "2025", "2024"), ("Item", "2023", "2022")]


def test_drawn_boxes_give_spans_and_wrapped_cells(tmp_path, thorough):
    document, page = new_pdf()
    write_table(page, 100, [["Region", "City", "Rule"]], (72, 250, 350), ruled=True)
    page.draw_rect((72, 118, 250, 178), width=0.5)
    write(page, 76, 130, "North", 10)
    write_table(
        page, 118, [["Oslo", "Book with"], ["Bergen", "Take the train"]], (250, 350), bold_rows=0, ruled=True, pitch=30
    )
    write(page, 354, 142, "Head Office", 10)
    write_table(page, 178, [["South", "Rome", "Fly"]], (72, 250, 350), bold_rows=0, ruled=True)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert grid(table.cells) == [
        ["Region", "City", "Rule"],
        ["North", "Oslo", "Book with Head Office"],
        ["North", "Bergen", "Take the train"],
        ["South", "Rome", "Fly"],
    ]
    assert table.header_rows == 1


@pytest.mark.parametrize("rotation", [0, 90])
def test_sideways_table_is_read_upright(tmp_path, thorough, rotation):
    upright, source = new_pdf()
    write_table(source, 100, [["Item", "2025", "2024"], *COSTS], ruled=True)
    document = pymupdf.open()
    page = document.new_page(width=900, height=650)
    page.show_pdf_page(pymupdf.Rect(30, 20, 872, 615), upright, 0, rotate=90)
    page.set_cropbox(pymupdf.Rect(30, 20, 872, 615))
    page.set_rotation(rotation)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert grid(table.cells)[1:] == COSTS
    assert (table.boxes[0].y0 if rotation else table.boxes[0].x0) == pytest.approx(103 / 842, abs=0.01)


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("price", ["{}.50", "on request"])
def test_continued_table_keeps_its_column_names_and_cites_its_own_page(tmp_path, thorough, repeated, price):
    heading, rows = ["Part", "Shelf", "Price"], [[f"Bolt {n}", "Upper", price.format(n)] for n in range(1, 61)]
    document, first, second = new_pdf(2)
    write(first, 72, 90, "Table 1: Prices", 10)
    write_table(first, 100, [heading, *rows[:36]])
    write_table(second, 72, [heading] * repeated + rows[36:], bold_rows=repeated)
    for number, page in enumerate((first, second), 1):
        write(page, 290, 815, str(number), 9)
    _, table = tables(parse(document, tmp_path, thorough=thorough))
    assert (names(table), table.caption, table.page) == (tuple(heading), "Table 1: Prices", 2)
    assert grid(table.cells) == [heading, *rows[36:]]
    assert [line.box and line.box.page for line in table.lines] == [2 if repeated else None] + [2] * 24


def test_next_pages_own_table_is_not_a_continuation(tmp_path, thorough):
    document, first, second = new_pdf(2)
    write_table(first, 650, [["Item", "2025", "2024"], *COSTS])
    write_table(second, 72, [["Item", "Budget", "Spent"], *COSTS])
    assert names(tables(parse(document, tmp_path, thorough=thorough))[1]) == ("Item", "Budget", "Spent")


def test_years_set_flush_right_stand_over_their_own_columns(tmp_path, thorough):
    document, page = new_pdf()
    heads = [["", "", "2025", "", "2024"], ["Item", "Units", "Cost", "Units", "Cost"]]
    write_table(page, 100, [*heads, *(row + row[1:] for row in COSTS)], (72, 200, 280, 360, 440), bold_rows=2)
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert names(table) == ("Item", "2025 Units", "2025 Cost", "2024 Units", "2024 Cost")


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        (["", "", "", "After"], ("2025", "2026", "After 2027")),
        (["", "", "At June 30,"], ("At June 30, 2025", "At June 30, 2026", "At June 30, 2027")),
    ],
)
def test_line_above_the_years_names_one_of_them_or_all(tmp_path, thorough, above, expected):
    document, page = new_pdf()
    write_table(
        page, 100, [above, ["Item", "2025", "2026", "2027"], *([*row, "5"] for row in COSTS)], bold_rows=2, pitch=13
    )
    (table,) = tables(parse(document, tmp_path, thorough=thorough))
    assert names(table)[1:] == expected


@pytest.mark.parametrize("offset", [-6, 88])
def test_title_between_two_tables_goes_to_the_one_it_names(tmp_path, thorough, offset):
    document, page = new_pdf()
    for number, top in enumerate((100, 230), 1):
        write_table(page, top, [("Item", "2025", "2024"), *((name, "340", "410") for name in ("Rent", "Tax", "Fuel"))])
        write(
            page,
            76,
            top + offset,
            f"Table {number}: Costs of the branch, as they stood at the end of each of the two years",
            10,
        )
    assert [table.caption[:7] for table in tables(parse(document, tmp_path, thorough=thorough))] == [
        "Table 1",
        "Table 2",
    ]


def test_labels_without_rules_beside_boxed_figures_keep_their_rows(tmp_path, thorough):
    document, page = new_pdf()
    rows = [("Item", "2025", "2024"), *((name, "340", "410") for name in ("Rent", "Tax", "Fuel", "Meals", "Post"))]
    write_table(page, 100, [row[:1] for row in rows], edges=(160,))
    write_table(page, 100, [row[1:] for row in rows], edges=(250, 350), ruled=True)
    assert tables(parse(document, tmp_path, thorough=thorough))[0].text.splitlines() == [
        " | ".join(row) for row in rows
    ]


def test_sentence_between_two_tables_parts_them(tmp_path, thorough):
    document, page = new_pdf()
    write_table(page, 100, [["Item", "2025", "2024"], *COSTS], pitch=14)
    write(page, 76, 192, "Income was as follows:", 10)
    write_table(page, 200, [["Source", "Plan", "Actual"], ["Fees", "70", "75"], ["Grants", "20", "15"]], pitch=14)
    costs, income = tables(parse(document, tmp_path, thorough=thorough))
    assert grid(costs.cells)[1:] == COSTS
    assert (names(income), income.caption) == (("Source", "Plan", "Actual"), "Income was as follows:")


def test_centred_title_and_page_number_stay_out_of_the_table(tmp_path, thorough):
    document, page = new_pdf()
    write_table(page, 100, [["Item", "2025", "2024"], *COSTS], pitch=14)
    for y, text in (
        (86, "NORTHWIND TRADERS"),
        (98, "STATEMENT OF COSTS FOR THE YEAR AND FOR THE ONE BEFORE"),
        (181, "7"),
    ):
        write(page, (page.rect.width - pymupdf.get_text_length(text, fontsize=10)) / 2, y, text, 10)
    parsed = parse(document, tmp_path, thorough=thorough)
    assert grid(tables(parsed)[0].cells) == [["Item", "2025", "2024"], *COSTS]
    assert parsed.blocks[0].kind == "heading"


@pytest.mark.parametrize(("size", "rise"), [(8, 0), (10, 6)], ids=["small print", "amounts centred beside both"])
def test_second_line_of_an_items_name_stays_in_its_row(tmp_path, thorough, size, rise):
    document, page = new_pdf()
    items = [("Paper", "Box of five reams", "4", "96.00"), ("Toner", "Black, high yield", "2", "98.00")] * 2
    write_table(page, 100, [("Item", "Qty", "Amount"), *(("", *amounts) for _, _, *amounts in items)], pitch=30)
    for at, (name, note, _, _) in enumerate(items):
        write(page, 76, 142 - rise + 30 * at, name, 10)
        write(page, 76, 153 - rise + 30 * at, note, size)
    write_table(page, 250, [("Total", "12", "388.00")])
    [table] = parse(document, tmp_path, thorough=thorough).blocks
    assert grid(table.cells)[1:-1] == [[f"{name} {note}", *amounts] for name, note, *amounts in items]
