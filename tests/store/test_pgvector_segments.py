"""Packing the index in PostgreSQL. `test_index.py` holds it, packed and loose, to what every index must do."""

import random
import secrets
import zlib
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from citewell import Citewell
from citewell.core.dates import Window
from citewell.core.errors import Outage
from citewell.core.query import Scope
from citewell.store.index import Placement, Point
from citewell.store.index.pgvector.index import PgvectorIndex
from citewell.store.index.pgvector.segments import Directory
from tests.serving import KEYWORDS_ONLY
from tests.support import long_text, texts, until

SCOPE = Scope(tenant="acme", readers=("everyone",), day=date(2026, 3, 1))
RELEASED_TABLES = """
CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA {own};
CREATE TABLE {own}.builds (
    build bigint PRIMARY KEY, tenant text NOT NULL, collection text NOT NULL, document text NOT NULL,
    readers text[] NOT NULL, first_day integer NOT NULL, until_day integer NOT NULL, stamp text NOT NULL,
    points integer NOT NULL DEFAULT 0
);
CREATE INDEX ON {own}.builds (tenant);
CREATE INDEX ON {own}.builds (document);
CREATE TABLE {own}.points (
    id bigint PRIMARY KEY, build bigint NOT NULL REFERENCES {own}.builds ON DELETE CASCADE,
    terms integer[] NOT NULL, weights real[] NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON {own}.points (build);
CREATE INDEX ON {own}.points USING gin (terms) WITH (gin_pending_list_limit = 512);
CREATE TABLE {own}.vectors (
    id bigint PRIMARY KEY REFERENCES {own}.points ON DELETE CASCADE, build bigint NOT NULL,
    space text NOT NULL, embedding vector NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX ON {own}.vectors (build)
"""


@pytest.fixture(scope="module")
def database(database_server):
    return database_server.new_database()


@pytest.fixture
def schema():
    return f"citewell_{secrets.token_hex(4)}"


@pytest.fixture
def sql(database_server, database, schema):
    return lambda statement: database_server.execute(statement.replace("{own}", schema), name_in(database))


@pytest.fixture
def opened(database, schema, monkeypatch):
    monkeypatch.setattr("citewell.store.index.pgvector.packing._FEWEST_POINTS", 2)
    with ExitStack() as stack:
        yield lambda name=schema: stack.enter_context(closing(PgvectorIndex(database, name, 4)))


def name_in(url):
    return url.partition("?")[0].rpartition("/")[2]


def placed(build, reader="everyone"):
    named = {"tenant": "acme", "collection": "shared", "document": f"d{build}", "build": build}
    return Placement(**named, readers=frozenset([reader]), window=Window())


def points(*ids):
    return [Point(number, {7: 1.0}, np.ones(2, np.float32)) for number in ids]


def found(index):
    by_terms = {hit.id for hit in index.by_terms({7: 1.0}, SCOPE, 500, ())}
    assert by_terms == {hit.id for hit in index.by_vector(np.ones(2, np.float32), "model", SCOPE, 500, ())}
    return by_terms


def packed_ids(sql):
    directories = sql("SELECT directory FROM {own}.segments")
    return sorted(number for [data] in directories for number in Directory.from_bytes(data).ids.tolist())


def pack(index):
    index.optimize(lambda: False)


def test_a_released_index_is_searched_at_once_and_packed_later(opened, sql):
    term = (7 ^ zlib.crc32(b"acme")) - 2**31
    sql(RELEASED_TABLES)
    sql("INSERT INTO {own}.builds VALUES (1, 'acme', 'shared', 'd1', '{everyone}', 1, 3652059, 'stamp', 3)")
    sql(f"INSERT INTO {{own}}.points SELECT n, 1, ARRAY[5, {term}], ARRAY[1, n] FROM generate_series(1, 3) AS n")
    sql("INSERT INTO {own}.vectors SELECT n, 1, 'model', ARRAY[n, 1] FROM generate_series(1, 3) AS n")
    index = opened()
    hits = index.by_terms({7: 1.0}, SCOPE, 5, ())
    assert ([hit.id for hit in hits], found(index), packed_ids(sql)) == ([3, 2, 1], {1, 2, 3}, [])
    assert sql("SELECT count(*) FROM pg_indexes WHERE schemaname = '{own}' AND indexdef LIKE '% gin %'") == [(0,)]
    pack(index)
    assert (index.by_terms({7: 1.0}, SCOPE, 5, ()), found(opened()), packed_ids(sql)) == (hits, {1, 2, 3}, [1, 2, 3])


def test_another_process_finds_what_an_unpacked_index_would_after_each_change(opened, schema, monkeypatch):
    monkeypatch.setattr("citewell.store.index.pgvector.packing._MOST_POINTS", 24)
    chance, writer, reader, plain = random.Random(0), opened(), opened(), opened(f"{schema}_plain")

    def vector():
        return np.array([chance.gauss(0, 1) for _ in range(4)], np.float32)

    def terms():
        return {term: chance.uniform(0.4, 2) for term in chance.sample(range(12), chance.randrange(1, 6))}

    for _ in range(60):
        build, change = chance.randrange(8), chance.random()
        placement = placed(build, chance.choice(["everyone", "everyone", "user:ana"]))
        made = [
            Point(number, terms(), vector() if number % 7 else None)
            for number in chance.sample(range(150), chance.randrange(30))
        ]
        for index in (writer, plain):
            if change < 0.6:
                index.add(placement, made, "model")
            elif change < 0.8:
                index.place(placement)
            else:
                index.remove(placement.document)
        if chance.random() < 0.6:
            pack(writer)
        asked, near, hidden = terms(), vector(), chance.choice([(), (), [build]])
        for scope in (SCOPE, replace(SCOPE, documents=("d1", "d2", "d3"))):
            assert reader.by_terms(asked, scope, 9, hidden) == plain.by_terms(asked, scope, 9, hidden)
            assert reader.by_vector(near, "model", scope, 9, hidden) == plain.by_vector(near, "model", scope, 9, hidden)


def test_what_is_written_while_a_build_is_packed_is_not_lost(opened):
    index = opened()
    for build in range(3):
        index.add(placed(build), points(build), "model")

    def write():
        index.add(placed(0), points(9), "model")
        index.remove("d1")

    index.optimize(write)
    assert found(index) == {0, 2, 9}


def test_packing_that_is_stopped_leaves_nothing_half_done(opened, sql, monkeypatch):
    monkeypatch.setattr("citewell.store.index.pgvector.packing._MOST_POINTS", 4)
    index = opened()
    index.add(placed(1), points(*range(10)), "model")
    index.optimize(iter([False, True]).__next__)
    assert (found(index), packed_ids(sql)) == (set(range(10)), [])
    pack(opened())
    assert (found(index), sql("SELECT points FROM {own}.segments ORDER BY 1")) == (set(range(10)), [(2,), (4,), (4,)])


def test_a_process_that_hangs_while_packing_holds_up_no_others_packing(opened, sql, monkeypatch):
    monkeypatch.setattr("citewell.store.index.pgvector.packing._STALL_SECONDS", 1)
    hung, other = opened(), opened()
    hung.add(placed(1), points(1, 2, 3), "model")

    def hang():
        until(lambda: pack(other) or packed_ids(sql), 20)

    with pytest.raises(Outage):
        hung.optimize(hang)
    hung.purge()
    assert (found(hung), packed_ids(sql)) == ({1, 2, 3}, [1, 2, 3])


def test_small_segments_are_merged(opened, sql):
    index = opened()
    for build in range(31):
        index.add(placed(build), points(2 * build, 2 * build + 1), "model")
        pack(index)
    assert packed_ids(sql) == list(range(62))
    assert 1 < sql("SELECT count(*) FROM {own}.segments")[0][0] <= 5


def test_purging_takes_removed_points_out_of_the_segments(opened, sql):
    index = opened()
    index.add(placed(1), points(1, 2, 3), "model")
    index.add(placed(2), points(4), "model")
    pack(index)
    index.remove("d2")
    pack(index)
    assert (found(index), packed_ids(sql)) == ({1, 2, 3}, [1, 2, 3, 4])
    index.purge(lambda: None)
    assert (found(index), packed_ids(sql)) == ({1, 2, 3}, [1, 2, 3])
    index.remove("d1")
    index.purge(lambda: None)
    assert (found(index), packed_ids(sql), sql("SELECT count(*) FROM {own}.quantized")) == (set(), [], [(0,)])


@pytest.mark.parametrize("reader", ["group:few", None])
def test_rescoring_a_few_finds_the_nearest_of_vectors_that_all_point_much_the_same_way(opened, monkeypatch, reader):
    monkeypatch.setattr("citewell.store.index.pgvector.packing._MOST_POINTS", 3_000)
    monkeypatch.setattr("citewell.store.index.pgvector.search._FEWEST_RESCORED", 0)
    generator, index = np.random.default_rng(0), opened()
    spread = np.linalg.qr(generator.standard_normal((384, 384))).Q / np.arange(5, 389)[:, None] ** 0.5
    vectors = (0.2 + generator.standard_normal((4_030, 384)) @ spread).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for build in range(8):
        made = [Point(number, {}, vectors[number]) for number in range(build, 4_000, 8)]
        index.add(placed(build, "user:ana" if build else "group:few"), made, "model")
    pack(index)
    scope, readable = replace(SCOPE, readers=reader and (reader,)), np.arange(0, 4_000, 8 if reader else 1)
    right = 0
    for asked in vectors[4_000:]:
        nearest = readable[np.argsort(vectors[readable] @ asked)[-10:]]
        right += len({hit.id for hit in index.by_vector(asked, "model", scope, 10, ())} & set(nearest.tolist()))
    assert right >= 0.98 * 300


def test_a_program_with_no_worker_packs_its_index_unasked(database_server, tmp_path, write, monkeypatch):
    monkeypatch.setattr("citewell.app.services.OFTEN", 0.2)
    url = database_server.new_database()
    with Citewell(tmp_path / "home", database_url=url, **KEYWORDS_ONLY) as kb:
        kb.add(write("pumps.md", long_text(300)))
        [[schema]] = database_server.execute(
            "SELECT schemaname FROM pg_tables WHERE tablename = 'segments'", name_in(url)
        )
        until(lambda: database_server.execute(f"SELECT 1 FROM {schema}.segments", name_in(url)), 30)
        assert "unit 217 " in texts(kb.search("pump unit 217"))
