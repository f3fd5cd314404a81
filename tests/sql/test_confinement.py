from contextlib import closing

import duckdb
import pytest

from citewell import CitewellError, NotFound
from citewell.core.data_tables import DataColumn
from citewell.core.query import scope_of
from citewell.sql.engine import QueryEngine
from citewell.sql.jobs import QueryTable
from citewell.sql.service import SqlService
from citewell.sql.validation import admit

FEES = "kind,fee\na,1\nb,5\n"
ENDLESS = "WITH RECURSIVE t(n) AS (SELECT fee FROM fees UNION ALL SELECT n FROM t) SELECT count(*) FROM t"
REFUSED = [
    "DELETE FROM fees",
    "WITH t AS (SELECT 1) INSERT INTO fees SELECT * FROM t",
    "WITH t AS (DELETE FROM fees RETURNING *) SELECT * FROM t",
    "SELECT * FROM fees; DROP TABLE fees",
    "SELECT * INTO other FROM fees",
    "SELECT * FROM fees FOR UPDATE",
    "COPY fees TO '{file}'",
    "SET enable_external_access = true",
    "SELECT * FROM fees, read_csv('{file}')",
    "SELECT * FROM fees, LATERAL read_text('{file}')",
    "SELECT (SELECT count(*) FROM duckdb_settings()) FROM fees",
    "SELECT current_setting('threads') FROM fees",
    "SELECT * FROM (DESCRIBE fees)",
]


@pytest.fixture(scope="module")
def engine():
    held = QueryTable(identity="1", label="fees", names=(("fees",),), columns=(DataColumn(name="fee", type="integer"),))
    return QueryEngine([(held, ['[{"values": ["5"]}]'])], 500)


@pytest.mark.parametrize("sql", [*REFUSED, "SELECT 1", "WITH fees AS (SELECT 1) SELECT * FROM fees"])
def test_only_one_select_over_tables_is_admitted(sql, write):
    with pytest.raises(CitewellError) as refusal:
        admit(sql.format(file=write("own.csv", FEES)))
    assert refusal.value.code == "sql_not_allowed"


@pytest.mark.parametrize("sql", [*REFUSED, "FROM '{file}'", "FROM information_schema.tables", "FROM salaries"])
def test_the_engine_refuses_the_same_by_itself(engine, sql, write):
    with pytest.raises((CitewellError, duckdb.ParserException)):
        engine.select(sql.format(file=write("own.csv", FEES)), {})
    assert engine.select("SELECT fee FROM fees", {}).fetchall() == [(5,)]


def test_behind_both_parsers_files_and_settings_are_still_closed(engine, write):
    with pytest.raises(duckdb.PermissionException):
        engine._db.execute(f"FROM read_csv('{write('own.csv', FEES)}')")
    with pytest.raises(duckdb.Error, match="locked"):
        engine._db.execute("SET memory_limit = '9GB'")


def test_a_forbidden_table_looks_like_one_that_does_not_exist(firm):
    def seen():
        ana = firm.member("ana")
        with pytest.raises(NotFound) as refusal:
            firm.kb.sql("FROM salaries", principal=ana)
        return str(refusal.value), [table.name for table in firm.kb.tables(principal=ana)]

    firm.add("fees.csv", FEES)
    before = seen()
    firm.add("salaries.csv", FEES, readers=["group:hr"])
    firm.add("fees.csv", FEES, key="hr/fees.csv", readers=["group:hr"])
    assert firm.kb.sql("SELECT sum(fee) FROM salaries", principal=firm.member("hana", "hr")).rows == [[6]]
    assert seen() == before and before[1] == ["fees"]


def test_a_query_that_never_ends_or_fills_memory_is_stopped_and_the_next_one_runs(firm):
    firm.add("fees.csv", FEES)
    scope, checks = scope_of(firm.admin), iter(range(5))
    with closing(SqlService(firm.kb._services.stores.catalog, 4, 300)) as tables:
        for sql, code in [("SELECT range(fee * 100000000) FROM fees", "sql_memory"), (ENDLESS, "sql_timeout")]:
            with pytest.raises(CitewellError) as refusal:
                tables.run(scope, sql)
            assert refusal.value.code == code
        assert tables.run(scope, "SELECT sum(fee) FROM fees").rows == [[6]]
        with pytest.raises(StopIteration):
            tables.run(scope, ENDLESS, check=lambda: next(checks))
