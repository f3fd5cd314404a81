"""What every index must do. Qdrant's adapter runs on the server at TEST_QDRANT_URL, or else in local mode."""

import math
import os
import random
import secrets
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from qdrant_client import QdrantClient

from citewell.core.dates import Window
from citewell.core.errors import InvalidInput, Outage, Unavailable
from citewell.core.query import Scope
from citewell.store.index import Placement, Point
from citewell.store.index.edge.index import EdgeIndex
from citewell.store.index.factory import shared_index
from citewell.store.index.pgvector.index import PgvectorIndex
from citewell.store.index.qdrant import QdrantIndex

VECTOR = np.array([1, 0], dtype=np.float32)
SCOPE = Scope(tenant="acme", readers=("everyone", "group:hr"), day=date(2026, 3, 1))
OPEN = Placement(
    tenant="acme", collection="shared", document="d1", build=1, readers=frozenset(["everyone"]), window=Window()
)
SHARED = ["pgvector", "packed pgvector", "qdrant"]
QDRANT_URL, QDRANT_KEY = os.environ.get("TEST_QDRANT_URL"), os.environ.get("TEST_QDRANT_KEY")
on_a_server = pytest.mark.parametrize("kind", SHARED)
pytestmark = pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode performs exact")


class PackedAtOnce(PgvectorIndex):
    def add(self, *arguments):
        super().add(*arguments)
        self.optimize(lambda: False)


@pytest.fixture(params=["edge", *SHARED])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def database(database_server):
    return database_server.new_database()


@pytest.fixture
def name():
    return f"citewell_{secrets.token_hex(4)}"


@pytest.fixture
def opening(kind, name, request, tmp_path):
    """Opens the test's own index, as often as it is called."""
    if kind == "edge":
        yield lambda: closing(EdgeIndex(tmp_path / "shard", [OPEN]))
    elif kind == "pgvector":
        url = request.getfixturevalue("database")
        yield lambda: closing(shared_index(url, name, None, 4))
    elif kind == "packed pgvector":
        url, patch = request.getfixturevalue("database"), request.getfixturevalue("monkeypatch")
        patch.setattr("citewell.store.index.pgvector.packing._FEWEST_POINTS", 1)
        patch.setattr("citewell.store.index.pgvector.packing._MOST_POINTS", 16)
        yield lambda: closing(PackedAtOnce(url, name, 4))
    elif QDRANT_URL:
        yield lambda: closing(shared_index(QDRANT_URL, name, QDRANT_KEY, None))
        with closing(QdrantClient(QDRANT_URL, port=None, api_key=QDRANT_KEY)) as client:
            client.delete_collection(name)
    else:
        yield lambda: closing(QdrantIndex(QdrantClient(path=str(tmp_path / "qdrant")), name))


@pytest.fixture(scope="module")
def shard(tmp_path_factory):
    with closing(EdgeIndex(tmp_path_factory.mktemp("edge") / "shard")) as opened:
        yield opened


@pytest.fixture
def index(kind, name, opening, request):
    """An empty one. Making a shard, and local mode on disk, would take most of the suite's time."""
    if kind == "edge":
        shard = request.getfixturevalue("shard")
        for number in range(10):
            shard.remove(f"d{number}")
        assert shard.count() == 0
        yield shard
    else:
        local = kind == "qdrant" and not QDRANT_URL
        with closing(QdrantIndex(QdrantClient(":memory:"), name)) if local else opening() as opened:
            yield opened


def points(*ids):
    return [Point(number, {7: 1.0}, VECTOR) for number in ids]


def found(index, scope=SCOPE, hidden=()):
    by_terms = {hit.id for hit in index.by_terms({7: 1.0}, scope, 20, hidden)}
    assert by_terms == {hit.id for hit in index.by_vector(VECTOR, "model", scope, 20, hidden)}
    return by_terms


def name_in(url):
    return url.partition("?")[0].rpartition("/")[2]


def scores(hits):
    return {hit.id: hit.score for hit in hits}


def bm25(query, corpus):
    def rarity(term):
        holders = sum(term in point.terms for point in corpus)
        return math.log(1 + (len(corpus) - holders + 0.5) / (holders + 0.5))

    return {
        point.id: sum(query[term] * point.terms[term] * rarity(term) for term in common)
        for point in corpus
        if (common := query.keys() & point.terms.keys())
    }


def test_both_searches_hold_an_admin_to_their_own_readers_in_personal_collections(index):
    places = [("shared", "user:ana"), ("personal:ana", "user:ana"), ("personal:ana", "everyone")]
    for number, (collection, reader) in enumerate(places, 1):
        placed = replace(OPEN, document=f"d{number}", build=number, collection=collection, readers=frozenset([reader]))
        index.add(placed, points(number), "model")
    admin = replace(SCOPE, readers=None, personal_collections=("personal:ana", "personal:bo"))
    assert found(index, admin) == {1, 2, 3}
    assert found(index, replace(admin, personal_readers=("everyone", "user:boss"))) == {1, 3}


def test_both_searches_filter_by_tenant_reader_date_collection_and_document(index):
    changes = [
        {},
        {"readers": frozenset(["group:hr"]), "collection": "people"},
        {"window": Window(start=date(2026, 3, 1))},
        {"readers": frozenset(["user:ana"])},
        {"tenant": "other"},
        {"window": Window(end=date(2026, 3, 1))},
        {"window": Window(start=date(2026, 3, 2))},
        {"readers": frozenset()},
    ]
    for number, change in enumerate(changes, 1):
        index.add(replace(OPEN, document=f"d{number}", build=number, **change), points(number), "model")
    assert found(index) == {1, 2, 3}
    assert found(index, replace(SCOPE, readers=None)) == {1, 2, 3, 4, 8}
    assert found(index, replace(SCOPE, readers=())) == set()
    assert found(index, replace(SCOPE, day=date(2026, 2, 28), last_day=date(2026, 3, 2))) == {1, 2, 3, 6, 7}
    assert found(index, replace(SCOPE, collections=("people",))) == {2}
    assert found(index, replace(SCOPE, documents=("d3", "d4", "d5"))) == {3}
    assert found(index, replace(SCOPE, documents=())) == set()
    assert found(index, hidden=[1, 2]) == {3}


def test_keyword_scores_are_bm25_over_the_tenant_or_its_chosen_documents(index):
    chance = random.Random(0)
    changes = [{}, {}, {"readers": frozenset(["user:ana"])}, {}, {"tenant": "other"}]
    made = [
        [
            Point(build * 100 + at, {term: chance.uniform(0.4, 2) for term in chance.sample(range(20), at)}, None)
            for at in range(1, 11)
        ]
        for build in range(len(changes))
    ]
    for build, change in enumerate(changes):
        index.add(replace(OPEN, document=f"d{build}", build=build, **change), made[build], "")
    query = {3: 1.0, 11: 0.3, 5: 0.5, 999: 1.0}
    # Builds 2 and 3 count towards rarity, though one is another reader's and the other is hidden.
    for documents, corpus in [(None, [0, 1, 2, 3]), (("d1", "d2", "d4"), [1, 2])]:
        every = bm25(query, [point for build in corpus for point in made[build]])
        right = {number: score for number, score in every.items() if number < 200}
        scope = replace(SCOPE, documents=documents)
        assert scores(index.by_terms(query, scope, 50, [3])) == pytest.approx(right, rel=1e-5)
        assert list(scores(index.by_terms(query, scope, 3, [3]))) == sorted(right, key=right.get, reverse=True)[:3]


def test_other_tenants_and_removed_points_do_not_change_scores(index):
    index.add(OPEN, [Point(1, {7: 1.0}, None), Point(2, {8: 1.0}, None)], "")
    before = index.by_terms({7: 1.0}, SCOPE, 5, ())
    index.add(replace(OPEN, tenant="other", document="d2", build=2), points(*range(3, 9)), "model")
    index.add(replace(OPEN, document="d3", build=3), points(*range(9, 19)), "model")
    index.remove("d3")
    assert index.by_terms({7: 1.0}, SCOPE, 5, ()) == before


def test_vector_search_is_exact_under_a_selective_filter(index):
    vectors = np.random.default_rng(0).standard_normal((201, 16)).astype(np.float16).astype(np.float32)
    index.add(OPEN, [Point(n, {}, vectors[n]) for n in range(20)], "random")
    others = replace(OPEN, document="d2", build=2, readers=frozenset(["user:ana"]))
    index.add(others, [Point(n, {}, vectors[n]) for n in range(20, 200)], "random")
    products = vectors[:20] @ vectors[200]
    hits = index.by_vector(vectors[200], "random", SCOPE, 15, ())
    assert [hit.id for hit in hits] == np.argsort(-products)[:15].tolist()
    assert [hit.score for hit in hits] == pytest.approx(sorted(products, reverse=True)[:15], abs=1e-5)


def test_vectors_of_two_models_are_never_compared(index):
    wide = np.ones(3072, dtype=np.float32)
    for number, (space, vector) in enumerate([("model", VECTOR), ("another", VECTOR), ("wide", wide)], 1):
        index.add(replace(OPEN, build=number), [Point(number, {}, vector)], space)
    assert scores(index.by_vector(VECTOR, "another", SCOPE, 5, ())) == {2: 1}
    assert scores(index.by_vector(wide, "wide", SCOPE, 5, ())) == {3: 3072}
    assert index.by_vector(VECTOR, "unused", SCOPE, 5, ()) == []


def test_an_empty_index_finds_and_counts_nothing(index):
    index.add(OPEN, [], "model")
    index.place(OPEN)
    index.remove("d2")
    assert (found(index), index.count(), index.count("d1"), index.count_placed(OPEN)) == (set(), 0, 0, 0)


def test_a_point_may_lack_terms_or_a_vector(index):
    made = [Point(1, {7: 1.0}, None), Point(2, {}, VECTOR), Point(3, {}, None), Point(4, {8: 1.0}, None)]
    index.add(OPEN, made, "model")
    assert index.count() == 4
    assert scores(index.by_terms({7: 1.0}, SCOPE, 5, ())) == pytest.approx(bm25({7: 1.0}, made))
    assert scores(index.by_vector(VECTOR, "model", SCOPE, 5, ())) == {2: 1}
    assert index.by_terms({}, SCOPE, 5, ()) == []


def test_a_point_added_again_is_replaced(index):
    index.add(OPEN, points(1, 2, 3), "model")
    index.add(OPEN, points(1, 1), "model")
    index.add(OPEN, [Point(2, {8: 2.0}, None)], "model")
    assert (found(index), index.count(), index.count_placed(OPEN)) == ({1, 3}, 3, 3)
    assert scores(index.by_terms({8: 1.0}, SCOPE, 5, ())) == pytest.approx({2: 2 * math.log(1 + 2.5 / 1.5)})
    index.add(replace(OPEN, document="d2", build=2), points(3), "model")
    assert (index.count("d1"), index.count("d2")) == (2, 1)


def test_placing_changes_one_builds_readers_and_dates(index):
    index.add(OPEN, points(1, 2), "model")
    index.add(replace(OPEN, build=2), points(3), "model")
    private = replace(OPEN, readers=frozenset(["user:ana"]))
    index.place(private)
    assert (found(index), found(index, replace(SCOPE, readers=("user:ana",)))) == ({3}, {1, 2})
    assert (index.count_placed(private), index.count_placed(OPEN)) == (2, 0)
    index.place(replace(OPEN, window=Window(end=SCOPE.day)))
    assert (found(index), found(index, replace(SCOPE, day=date(2026, 2, 28)))) == ({3}, {1, 2, 3})


def test_removing_a_document_spares_the_builds_to_keep(index):
    for number, document in enumerate(["d1", "d1", "d1", "d2"], 1):
        index.add(replace(OPEN, document=document, build=number), points(number), "model")
    index.remove("d1", keep_builds=[2, 3])
    assert (found(index), index.count("d1")) == ({2, 3, 4}, 2)
    index.remove("d1")
    index.place(OPEN)
    assert (found(index), index.count("d1"), index.count()) == ({4}, 0, 1)


def test_a_build_of_many_batches_is_written_placed_and_removed_whole(index):
    index.add(OPEN, points(*range(130)), "model")
    private = replace(OPEN, readers=frozenset(["user:ana"]))
    index.place(private)
    assert index.count_placed(private) == 130
    index.remove("d1")
    assert index.count() == 0


def test_what_was_flushed_is_there_on_reopening(opening):
    with opening() as index:
        index.add(OPEN, points(1, 2), "model")
        index.flush()
    with opening() as index:
        index.add(OPEN, points(3), "model")
        assert (found(index), index.count_placed(OPEN)) == ({1, 2, 3}, 3)


def test_term_ids_use_all_32_bits_and_point_ids_more(index):
    terms = [2**32 - 1, 2**31, 2**31 - 1, 0]
    made = [Point(2**40 + at, {term: 1.0, 5: 0.5}, None) for at, term in enumerate(terms)]
    index.add(replace(OPEN, build=2**40), made, "")
    for term in terms:
        assert scores(index.by_terms({term: 1.0}, SCOPE, 5, [1])) == pytest.approx(bm25({term: 1.0}, made))


def test_names_stay_text(index):
    texts = ["o'brien\"; -- %s :x", "{a,b}\\", "NULL", "nul\0byte", "인사팀"]
    for number, text in enumerate(texts):
        placed = replace(OPEN, tenant=text, collection=text, document=text, build=number, readers=frozenset([text]))
        scope = replace(SCOPE, tenant=text, readers=(text,), collections=(text,), documents=(text,))
        index.add(placed, points(number), "model")
        assert found(index, scope) == found(index, replace(scope, documents=None)) == {number}
        assert (index.count(text), index.count_placed(placed)) == (1, 1)
        assert found(index, replace(scope, readers=("nul", "nulbyte", "a", "인사"))) == set()
        index.remove(text)
        assert index.count() == 0


def test_documents_are_those_with_a_point_and_purging_loses_none(index, monkeypatch):
    monkeypatch.setattr("citewell.store.index.qdrant._PAGE", 2)
    assert index.documents() == set()
    for number in range(1, 5):
        index.add(replace(OPEN, document=f"d{number}", build=number), points(number), "model")
    index.add(replace(OPEN, document="d2", build=2), points(3), "model")
    index.remove("d1")
    index.purge()
    assert (index.documents(), found(index)) == ({"d2", "d4"}, {2, 3, 4})


@on_a_server
def test_several_writers_may_start_at_once(kind, opening):
    if kind == "qdrant" and not QDRANT_URL:
        pytest.skip("Local mode takes one client at a time")
    together = threading.Barrier(4)

    def write(number):
        with opening() as index:
            together.wait(10)
            index.add(OPEN, points(number, 9), "model")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    with opening() as index:
        assert (found(index), index.count()) == ({0, 1, 2, 3, 9}, 5)


@pytest.mark.parametrize("url", ["postgresql://ana:secret@127.0.0.1:{}/index", "http://ana:secret@127.0.0.1:{}"])
def test_a_server_that_is_down_is_an_outage(url, name):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        with closing(shared_index(url.format(unserved.getsockname()[1]), name, None, 2)) as index:
            for call in (index.count, index.purge, lambda: index.add(OPEN, points(1), "model"), lambda: found(index)):
                with pytest.raises(Outage, match="CITEWELL_INDEX_URL") as raised:
                    call()
                assert "secret" not in str(raised.value)


@pytest.mark.parametrize("url", ["mysql://ana:secret@db/x", "ana:secret@db", "http://ana:secret@db:port"])
def test_a_bad_url_is_refused_without_its_password(url, name):
    with pytest.raises(InvalidInput, match="INDEX_URL") as raised:
        shared_index(url, name, None, 2)
    assert (raised.value.code, "secret" in str(raised.value)) == ("bad_setting", False)


def test_a_missing_qdrant_client_names_its_install_command(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    monkeypatch.delitem(sys.modules, "citewell.store.index.qdrant")
    with pytest.raises(Unavailable, match=r'pip install "\.\[qdrant\]"'):
        shared_index("http://127.0.0.1", name, None, 2)


def test_two_installations_share_a_database_and_no_point(database, name):
    with closing(shared_index(database, name, None, 2)) as one, closing(shared_index(database, "x", None, 2)) as other:
        one.add(OPEN, points(1), "model")
        other.add(OPEN, points(2), "model")
        assert (found(one), found(other)) == ({1}, {2})


def test_a_server_without_pgvector_is_told_to_install_it(database_server, name):
    url = database_server.new_database()
    # This table hides the server's own list of extensions.
    database_server.execute("CREATE TABLE pg_available_extensions (name text)", name_in(url))
    index = shared_index(f"{url}&options=-csearch_path%3Dpublic,pg_catalog", name, None, 2)
    with closing(index), pytest.raises(Unavailable, match="Install pgvector"):
        index.count()


def test_a_role_without_privileges_is_told_each_fix(database_server, name):
    url = database_server.new_database()
    database = name_in(url)
    database_server.execute(f"CREATE ROLE {name} LOGIN")
    with closing(shared_index(url.replace("owner@", f"{name}@"), name, None, 2)) as index:
        with pytest.raises(Unavailable, match="CREATE EXTENSION vector"):
            index.count()
        # As some hosts have it: off the search path.
        extension = "CREATE SCHEMA aside; GRANT USAGE ON SCHEMA aside TO public; CREATE EXTENSION vector SCHEMA aside"
        database_server.execute(extension, database)
        with pytest.raises(Unavailable, match="GRANT CREATE ON DATABASE"):
            index.count()
        database_server.execute(f"GRANT CREATE ON DATABASE {database} TO {name}")
        index.add(OPEN, points(1), "model")
        assert found(index) == {1}
