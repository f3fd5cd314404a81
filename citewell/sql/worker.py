"""What a query's process is asked to do. Each job imports its libraries there, and the server never loads them."""

from citewell.core.data_tables import DataColumn
from citewell.core.results import QueryResult
from citewell.sql.jobs import ParsedSelect, QueryJob, QueryTable, RemoteOutline


def warm_up() -> None:
    """A whole query, since DuckDB and sqlglot load much of themselves on first use."""
    columns, rows = (DataColumn(name="n", type="decimal"),), ('[{"values": ["1.5"]}]',)
    table = QueryTable(identity="", label="t", names=(("t",),), columns=columns, batches=rows)
    sql = read("SELECT sum(n) FROM t").sql
    run(QueryJob(sql=sql, tables=(table,), parameters={}, max_rows=1, seconds=30, memory_mb=1_000))


def read(sql: str) -> ParsedSelect:
    from citewell.sql.validation import admit

    return admit(sql)


def run(job: QueryJob) -> QueryResult | None:
    """None if the process needs rows that the job does not bring."""
    from citewell.sql.execution import execute

    return execute(job)


def survey(url: str) -> list[RemoteOutline]:
    from citewell.sql.introspection import outlines

    return outlines(url)
