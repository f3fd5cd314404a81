import io

import openpyxl
import pytest

from citewell import InvalidInput, NotFound
from citewell.core.query import scope_of
from tests.support import citewell, problem

SALES = "Region,Amount (USD),Größe\nNorth,0.10,1\nSouth,,2\nNorth,0.20,4\nTotal,0.30,7\n"
AMOUNT = '"Amount (USD)"'


def test_amounts_from_1_to_500_total_125250(firm):
    upload = firm.add("Sales.csv", "item,amount\n" + "".join(f"part {n},{n}\n" for n in range(1, 501)))
    result = firm.sql("SELECT sum(amount) FROM SALES;")
    assert (result.rows, result.sql, result.notes) == ([[125_250]], "SELECT sum(amount) FROM SALES;", [])
    assert [(source.document_id, source.version) for source in result.sources] == [(upload.document_id, 1)]
    cut = firm.sql("SELECT * FROM sales", max_rows=3)
    assert (len(cut.rows), cut.truncated) == (3, True) and "cut after 3 rows" in cut.notes[0]
    wide = firm.sql("SELECT repeat(item, 5000) FROM sales")
    assert wide.truncated and len(wide.rows) < 200 and "5 MB" in wide.notes[0]


def test_a_sum_is_exact_and_says_what_it_left_out(firm):
    firm.add("sales.csv", SALES)
    result = firm.sql(f"SELECT sum({AMOUNT}), sum(GRÖSSE) FROM sales")
    assert result.rows == [["0.30", 7]]
    assert ["1 total row" in result.notes[0], "1 empty cell" in result.notes[1]] == [True, True]
    assert len(firm.sql(f"SELECT sum({AMOUNT}) FROM sales WHERE region = 'North'").notes) == 1


def test_a_median_keeps_the_places_that_it_needs(firm):
    firm.add("sales.csv", SALES)
    query = f"SELECT median({AMOUNT}), quantile_cont({AMOUNT}, 0.25), "
    [row] = firm.sql(f"{query} percentile_cont(0.75) WITHIN GROUP (ORDER BY {AMOUNT}) FROM sales").rows
    assert row == ["0.15", "0.125", "0.175"]


def test_the_cell_that_kept_a_column_from_being_numbers_is_named(firm):
    firm.add("fees.csv", "kind,fee\na,10\nb,about 12 or so\nc,30\nd,7\n")
    with pytest.raises(InvalidInput, match=r'"about 12 or so" \(row 3\)'):
        firm.sql("SELECT sum(fee) FROM fees")
    assert firm.sql("SELECT max(kind) FROM fees").notes == []


def test_a_table_that_goes_on_under_the_same_headings_is_one(firm):
    part = "| Depot | Stock |\n|---|---|\n| Oslo | {} |\n| Riga | 40 |\n\n"
    firm.add("stock.md", part.format(1) + part.format(2))
    assert firm.sql("SELECT count(*), sum(stock) FROM stock").rows == [[4, 83]]


def test_a_parameter_stays_a_value(firm):
    firm.add("sales.csv", SALES)
    query = "SELECT count(*) FROM sales WHERE region = :r AND ':r' = ':' || 'r'"
    assert [firm.sql(query, parameters={"r": r}).rows for r in ("North", "x' OR 1=1 --")] == [[[2]], [[0]]]


def test_units_and_made_up_values_are_followed_through_the_query(firm):
    firm.add("sales.csv", SALES)
    expected = {
        f"WITH t AS (SELECT {AMOUNT} a FROM sales) SELECT round(avg(a), 1) FROM t": ("USD", False),
        f"SELECT coalesce(sum({AMOUNT}), 0) FROM sales": ("USD", False),
        f"SELECT count({AMOUNT}) FROM sales": (None, False),
        f"SELECT sum({AMOUNT}) / 1000 FROM sales": (None, False),
        "SELECT sum(CASE WHEN region = 'North' THEN 1 ELSE 0 END) FROM sales": (None, False),
        "WITH t(a) AS (SELECT 999 FROM sales) SELECT * FROM (SELECT max(a) FROM t)": (None, True),
        "SELECT max(CASE WHEN region = 'North' THEN 999 END) FROM sales": (None, True),
        "SELECT count(*) FROM sales UNION ALL SELECT 999": (None, True),
        "SELECT x FROM sales, (VALUES (999)) v(x)": (None, True),
    }
    assert {sql: (c.unit, c.literal) for sql in expected for c in firm.sql(sql).columns} == expected


def test_tables_have_the_names_that_people_guess_and_each_name_can_be_queried(firm):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name in ("Q1", "Q2"):
        sheet = book.create_sheet(name)
        for row in (["order", "group"], ["a", 1], ["b", 5]):
            sheet.append(row)
    book.save(saved)
    firm.add("My Book.xlsx", saved.getvalue())
    for key in ("매출.csv", "2026.csv", "order.csv", "a/costs.csv", "b/costs.csv"):
        firm.add("file.csv", "지역,금액\n서울,10\n부산,25\n", key=key)
    names = [table.name for table in firm.tables()]
    assert names == ['"2026"', "a_costs", "b_costs", "my_book_q1", "my_book_q2", '"order"', "매출"]
    assert all(firm.sql(f"SELECT count(*) FROM {name}").rows == [[2]] for name in names)
    assert firm.sql("SELECT sum(금액) FROM 매출").rows == [[35]]
    with pytest.raises(NotFound, match="a_costs, b_costs"):
        firm.sql("FROM costs")


def test_the_version_in_force_is_read_until_it_is_deleted(firm):
    firm.add("fees.csv", "kind,fee\na,1\nb,5\n", effective_from="2024-01-01")
    upload = firm.add("fees.csv", "kind,fee\na,10\nb,50\n", effective_from="2025-01-01")
    assert [firm.sql("SELECT sum(fee) FROM fees", as_of=day).rows for day in ("2024-06-01", None)] == [[[6]], [[60]]]
    firm.delete(upload.document_id)
    with pytest.raises(NotFound):
        firm.sql("SELECT sum(fee) FROM fees")


def test_a_documents_tables_are_typed_ranked_and_found_from_a_passage(firm):
    depots = "| Depot | Stock |\n|---|---|\n| Oslo | 1,200 |\n| Riga | 2,500 |\n"
    firm.add("report.md", f"# Staff\n\n| Team | People |\n|---|---|\n| Sales | 4 |\n\n# Depots\n\n{depots}")
    firm.add("sales.csv", SALES)
    assert firm.sql("SELECT sum(stock) FROM report_table_2").rows == [[3700]]
    services, scope = firm.kb._services, scope_of(firm.admin)
    with services.stores.catalog.read() as tx:
        found = [p for d in firm.documents() for p in tx.passages.of_version(scope, d.id)]
    oslo, north = (next(p for p in found if word in p.chunk.text) for word in ("Oslo", "North"))
    assert [services.sql.tables.holding(scope, each).name for each in (oslo, north)] == ["report_table_2", "sales"]
    for question, passages, names in [
        ("How much is kept in Riga?", [], ["report_table_2"]),
        ("amounts by region", [oslo], ["report_table_2", "sales"]),
        ("Will it rain?", [], []),
    ]:
        assert [table.name for table in services.sql.tables.relevant(scope, question, 3, passages)] == names


def test_the_routes_list_and_query_what_the_caller_may_read(company):
    company.add("sales.csv", SALES)
    query = {"sql": "SELECT count(*) FROM sales"}
    assert company.post("/v1/sql", json=query).json()["rows"] == [[3]]
    assert [table["name"] for table in company.get("/v1/tables").json()["tables"]] == ["sales"]
    problem(company.new_user("ana").post("/v1/sql", json=query), 404, "unknown_table")
    problem(company.post("/v1/databases", json={"name": "shop", "url": "shop.db"}), 403, "forbidden")


def test_the_command_queries_a_file_and_prints_its_cells_as_text(tmp_path, write):
    path = write("notes.csv", "note,n\n[red]a[/red],1\nb,5\n")
    query = "SELECT note || chr(27) || '[2J', n FROM notes"
    done = citewell(tmp_path / "home", "sql", "--docs", path, query, CITEWELL_EMBEDDING_MODEL="none")
    assert "[red]a[/red]" in done.stdout and "\x1b" not in done.stdout, done.stderr
