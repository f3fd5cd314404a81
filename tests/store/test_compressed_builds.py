import random
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command, op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from citewell.core.blocks import Block
from citewell.core.chunks import Chunk
from citewell.core.data_tables import DataRow
from citewell.core.principal import ADMIN
from citewell.core.query import scope_of
from citewell.core.records import pack, unpack
from citewell.store.catalog import alembic_config
from citewell.store.postgres_catalog import PostgresCatalog
from citewell.store.schema import metadata
from citewell.store.sqlite_catalog import SqliteCatalog
from tests.support import files_holding, stored_folder

BLOCKS = [
    Block(kind="paragraph" if n % 70 else "table", text=f"{n} 환불\n\u2028\0" * 30, page=n // 9 + 1) for n in range(600)
]
ROWS = [DataRow(number=n, values=(f"{n}", None), originals=(f"{n}", "")) for n in range(2_500)]
CHUNKS = [Chunk(text=f"Chunk {n}\n", section=("A",), page=None, parts=(), context="") for n in range(450)]
VECTORS = {n: np.full(4, n, "<f2") for n in range(0, 450, 2)}
LAST_ID = 9_000


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, tmp_path):
    """A catalog of the last format without compression, whose build 1 has the records above."""
    with closing(SqliteCatalog(stored_folder("0008", tmp_path / "home") / "catalog.db")) as source:
        with source.writing() as connection:
            command.upgrade(alembic_config(connection), "0019")
        if request.param == "sqlite":
            yield filled(source)
            return
        url = request.getfixturevalue("database_server").new_database(vectors=False)
        with closing(PostgresCatalog(url)) as catalog:
            with catalog.writing() as target, source.reading() as connection:
                command.upgrade(alembic_config(target), "0019")
                for name in ("tenants", "collections", "documents", "versions", "builds"):
                    stored = connection.execute(reflected(connection, name).select()).mappings().all()
                    target.execute(reflected(target, name).insert(), stored)
                target.exec_driver_sql(f"SELECT setval('chunks_id_seq', {LAST_ID})")
            yield filled(catalog)


def reflected(connection, name):
    return sa.Table(name, sa.MetaData(), autoload_with=connection)


def filled(catalog):
    with catalog.writing() as connection:
        for name, records in (("blocks", BLOCKS), ("data_rows", ROWS), ("chunks", CHUNKS)):
            table = reflected(connection, name)
            rows = [{"build_id": 1, "position": n, "data": pack(record)} for n, record in enumerate(records)]
            for n, row in enumerate(rows if name == "chunks" else ()):
                row |= {"id": 100 + n, "digest": None, "vector": None}
                row |= {"digest": f"{n:032x}", "vector": VECTORS[n].tobytes()} if n in VECTORS else {}
            connection.execute(table.delete())
            connection.execute(table.insert(), rows)
        connection.execute(table.insert(), {"id": LAST_ID, "build_id": 1, "position": 999, "data": ""})
        connection.execute(table.delete().where(table.c.id == LAST_ID))
    return catalog


def assert_whole(tx):
    assert (list(tx.builds.blocks(1)), list(tx.builds.data_rows(1))) == (BLOCKS, ROWS)
    for first, limit in ((0, 0), (0, 1), (85, 300), (590, 2_000), (5_000, 1)):
        assert list(tx.builds.blocks(1, first, limit)) == BLOCKS[first : first + limit]
        assert list(tx.builds.data_rows(1, first, limit)) == ROWS[first : first + limit]
        assert [row.chunk for row in tx.builds.chunks(1, first, limit)] == CHUNKS[first : first + limit]
    assert [(place.page, place.size) for place in tx.builds.outline(1)] == [(b.page, len(pack(b))) for b in BLOCKS]
    assert list(tx.tables.blocks(1)) == list(enumerate(BLOCKS))[::70]
    assert list(tx.tables.blocks(1, (70, 71, 490))) == [(70, BLOCKS[70]), (490, BLOCKS[490])]
    assert [holder.table_blocks for holder in tx.tables.holders(scope_of(ADMIN))] == [9]
    assert [unpack(list[DataRow], batch) for batch in tx.tables.batches(1, 700, 1_500)] == [ROWS[700:2_200]]


def test_an_uncompressed_build_opens_whole_also_after_an_interrupted_migration(released, monkeypatch):
    def drop_until_the_last(name, drop=op.drop_table):
        if name == "old_chunks":
            raise KeyboardInterrupt
        drop(name)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(op, "drop_table", drop_until_the_last)
        released.migrate()
    released.migrate()
    with released.read() as tx:
        assert_whole(tx)
        rows = tx.builds.chunks(1, 0, 1_000)
        assert [row.id for row in rows] == list(range(100, 550))
        assert {row.position: row.vector[0] for row in rows if row.vector is not None} == {n: n for n in VECTORS}
        assert tx.builds.known_vectors([f"{n:032x}" for n in (4, 5)]).keys() == {f"{4:032x}"}
    with released.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_new_build_reads_as_it_was_written_and_takes_no_id_from_before_the_migration(released):
    released.migrate()
    with released.writing() as connection:
        for name in ("blocks", "data_rows", "chunks"):
            connection.execute(metadata.tables[name].delete())
    with released.write() as tx:
        for content, records in (("blocks", BLOCKS), ("rows", ROWS), ("chunks", CHUNKS)):
            tx.builds.add(content, 1, 0, [pack(record) for record in records[:400]])
            tx.builds.add(content, 1, 400, [pack(record) for record in records[400:]])
        assert_whole(tx)
        [first] = tx.builds.chunks(1, 0, 1)
        assert first.id > LAST_ID
        # The second chunk was deleted while it was being embedded.
        tx.builds.set_vectors([(first.id, "aa", VECTORS[2]), (100, "bb", VECTORS[4])])
        assert {digest: list(v) for digest, v in tx.builds.known_vectors(["aa", "bb"]).items()} == {"aa": [2] * 4}


def test_a_deleted_documents_frames_and_pages_leave_the_catalog(kb, write, tmp_path):
    catalog, words = kb._services.stores.catalog, random.Random(1)
    kb.add(write("refunds.md", "Refunds are paid within 14 days."))
    catalog.purge()
    before = catalog.path.stat().st_size
    rows = "".join(f"Zanzibarco,{words.getrandbits(160)}\n" for _ in range(2_000))
    secret = kb.add(write("plan.csv", f"target,bid\n{rows}"))
    with catalog.reading() as connection:
        newest = (f"SELECT data FROM {name} ORDER BY rowid DESC" for name in ("blocks", "data_rows", "chunks"))
        ends = [connection.exec_driver_sql(query).scalar()[-12:] for query in newest]
    catalog.purge()
    grown = catalog.path.stat().st_size - before
    assert all(bytes(catalog.path) in files_holding(tmp_path / "home", part) for part in (*ends, b"Zanzibarco |"))
    kb.delete(secret.document_id)
    kb.compact()
    assert [files_holding(tmp_path / "home", part) for part in (*ends, b"Zanzibarco")] == [[]] * 4
    assert catalog.path.stat().st_size - before < grown / 4
