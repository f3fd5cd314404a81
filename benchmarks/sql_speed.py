"""A grouped sum over a CSV of 100,000 rows, and choosing tables among many: python benchmarks/sql_speed.py"""

import statistics
import tempfile
import time
from pathlib import Path

from measuring import report, serve

from citewell import Citewell
from citewell.core.principal import ADMIN
from citewell.core.query import scope_of

ROWS, TABLES = 100_000, 500
QUERY = "SELECT region, sum(amount) FROM sales GROUP BY region"


def seconds(work):
    started = time.perf_counter()
    work()
    return round(time.perf_counter() - started, 3)


def first_query(home):
    with serve(home, CITEWELL_EMBEDDING_MODEL="none", CITEWELL_RERANK_MODEL="none") as server:
        return seconds(lambda: server.http.post("/v1/sql", json={"sql": QUERY}).raise_for_status())


def main(folder):
    sales, depots = folder / "sales.csv", folder / "depots.md"
    sales.write_text("id,region,amount\n" + "".join(f"{n},r{n % 20}x,{n % 997}.25\n" for n in range(ROWS)))
    rows = "".join(f"| Part {n} | {n * n},500 |\n" for n in range(1, 16))
    depots.write_text("".join(f"## Depot {n}\n\n| Item | Stock |\n|---|---|\n{rows}\n" for n in range(TABLES)))
    with Citewell(folder / "home", embedding_model="none", rerank_model="none") as kb:
        kb.add(sales)
        kb.add(depots)
        ranking = [
            seconds(lambda: kb._services.sql.tables.relevant(scope_of(ADMIN), "stock in depot 7", 4)) for _ in range(6)
        ]
        cold = seconds(lambda: kb.sql(QUERY))
        warm = statistics.median(seconds(lambda: kb.sql(QUERY)) for _ in range(9))
        kb.sql("SELECT sum(stock) FROM depots_table_1")
        reloaded = seconds(lambda: kb.sql(QUERY))
    served = sorted(first_query(folder / "home") for _ in range(5))
    report(
        {
            "sum_seconds": {
                "servers_first": served,
                "librarys_first": cold,
                "after_another_table": reloaded,
                "same_table": warm,
            },
            "ranking_seconds": {"first": ranking[0], "later": statistics.median(ranking[1:])},
        }
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
