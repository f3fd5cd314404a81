import secrets
import sqlite3
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa

from citewell import CitewellError, Forbidden, InvalidInput, NotFound
from citewell.core.query import scope_of
from citewell.sql.connections import connected
from citewell.sql.remote_rows import only

SHOP = """
CREATE TABLE "Customer" (id integer PRIMARY KEY, name text, email text);
CREATE TABLE product (id integer PRIMARY KEY, name text);
CREATE TABLE sale (c integer REFERENCES "Customer"(id), p integer REFERENCES product(id), paid numeric(9, 2), day date);
CREATE VIEW takings AS SELECT c, count(*) AS n FROM sale GROUP BY c;
INSERT INTO "Customer" VALUES (1, '김하나', 'hana@example.org');
INSERT INTO product VALUES (1, 'Pump');
INSERT INTO sale VALUES (1, 1, 0.15, '2026-03-01'), (1, 1, 0.2, '2026-03-02');
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def shop(request, tmp_path):
    """A database's URL, and a way to change it."""
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
            db.executescript(f"PRAGMA journal_mode = WAL; {SHOP}")
            yield f"sqlite:///{tmp_path / 'shop.db'}", db.executescript
        return
    socket, name = request.getfixturevalue("postgres"), f"shop_{secrets.token_hex(4)}"
    with psycopg.connect(host=socket, user="owner", dbname="postgres", autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name}")
    with psycopg.connect(host=socket, user="owner", dbname=name, autocommit=True) as db:
        db.execute(SHOP)
        yield f"postgresql://owner:hunter2@/{name}?host={socket}", db.execute


def test_a_database_is_read_live_and_exactly_by_each_tables_readers(firm, shop):
    assert "hunter2" not in repr(firm.add_database("shop", shop[0], readers={"SALE": ["everyone"]}))
    ana, query = firm.member("ana"), "SELECT sum(paid), max(day) FROM shop.sale"
    assert firm.kb.sql(query, principal=ana).rows == [["0.35", "2026-03-02"]]
    shop[1]("DELETE FROM sale WHERE paid > 0.19")
    assert firm.kb.sql(query, principal=ana).rows == [["0.15", "2026-03-01"]]
    assert firm.sql("SELECT name, n + 1 FROM customer JOIN takings ON c = id").rows == [["김하나", 2]]
    assert "Customer" not in repr(firm.kb.tables(principal=ana))
    with pytest.raises(NotFound):
        firm.kb.sql("FROM shop.Customer", principal=ana)
    with pytest.raises(Forbidden):
        firm.kb.databases(principal=ana)
    joined = firm.kb._services.sql.tables.relevant(scope_of(firm.admin), "Which customers bought a product?", 2)
    assert {table.name for table in joined} == {"shop.Customer", "shop.product", "shop.sale"}
    report = firm.report(template={"title": "Sales", "sections": [{"heading": "All", "sql": "FROM shop.sale"}]})
    assert firm.kb._services.sql.databases.dependents(firm.admin, "shop").own_titles == ["Sales"]
    firm.remove_database("shop")
    assert firm.tables() == [] and [each.id for each in firm.unavailable_reports()] == [report.id]


def test_a_hidden_column_is_nowhere_even_after_it_is_renamed(firm, shop):
    firm.add_database("shop", shop[0])
    firm.change_database("shop", hidden_columns={"customer": ["EMAIL"]})
    whole = firm.sql("SELECT *, c FROM customer c")
    assert whole.sources[0].version == 2
    for query in ("SELECT email FROM customer", "SELECT id FROM customer c WHERE c.email LIKE 'h%'"):
        with pytest.raises(InvalidInput) as refusal:
            firm.sql(query)
        assert refusal.value.code == "unknown_column" and "email" not in refusal.value.hint
    shop[1]('ALTER TABLE "Customer" RENAME COLUMN email TO mail')
    firm.change_database("shop", refresh=True)
    assert "mail" not in repr((whole, firm.tables(), firm.sql("FROM customer")))


def test_the_connection_itself_cannot_write(shop):
    with connected(shop[0], 5) as connection, pytest.raises(sa.exc.DBAPIError, match=r"read-?only"):
        connection.exec_driver_sql("DELETE FROM sale")


@pytest.mark.parametrize("shop", ["sqlite"], indirect=True)
def test_sqlite_itself_refuses_a_column_that_is_not_permitted(shop):
    with connected(shop[0], 5) as connection, only(connection, "Customer", ["id"]):
        assert connection.exec_driver_sql("SELECT id FROM Customer").all() == [(1,)]
        with pytest.raises(sa.exc.DBAPIError, match="prohibited"):
            connection.exec_driver_sql("SELECT email FROM Customer")


def test_the_catalog_and_what_is_no_database_are_refused_without_a_password(firm, tmp_path, write):
    (tmp_path / "link.db").symlink_to(firm.kb._services.stores.folder.catalog)
    for url, cause in [
        (tmp_path / "link.db", "own data folder"),
        (write("text.db", "words " * 50), "not a database"),
        (f"postgresql://owner:hunter2@/shop?host={tmp_path}", "cannot be read"),
    ]:
        with pytest.raises(CitewellError, match=cause) as refusal:
            firm.add_database("shop", url)
        assert "hunter2" not in str(refusal.value)
