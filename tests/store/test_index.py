from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from citewell.core.dates import Window
from citewell.core.query import Scope
from citewell.store.index import Placement, Point
from citewell.store.index.edge import EdgeIndex

VECTOR = np.array([1, 0], dtype=np.float32)
SCOPE = Scope(tenant="acme", readers=("everyone", "group:hr"), day=date(2026, 3, 1))
OPEN = Placement(
    tenant="acme", collection="shared", document="d1", build=1, readers=frozenset(["everyone"]), window=Window()
)


@pytest.fixture
def index(tmp_path):
    with closing(EdgeIndex(tmp_path / "shard")) as opened:
        yield opened


def found(index, scope=SCOPE, hidden=()):
    by_terms = {hit.id for hit in index.by_terms({7: 1.0}, scope, 20, hidden)}
    assert by_terms == {hit.id for hit in index.by_vector(VECTOR, "model", scope, 20, hidden)}
    return by_terms


def test_both_legs_filter_by_tenant_reader_date_collection_and_document(index):
    changes = [
        {},
        {"readers": frozenset(["group:hr"]), "collection": "people"},
        {"window": Window(start=date(2026, 3, 1))},
        {"readers": frozenset(["user:ana"])},
        {"tenant": "other"},
        {"window": Window(end=date(2026, 3, 1))},
        {"window": Window(start=date(2026, 3, 2))},
    ]
    for number, change in enumerate(changes, 1):
        index.add(
            replace(OPEN, document=f"d{number}", build=number, **change), [Point(number, {7: 1.0}, VECTOR)], "model"
        )
    assert found(index) == {1, 2, 3}
    assert found(index, replace(SCOPE, readers=None)) == {1, 2, 3, 4}
    assert found(index, replace(SCOPE, collections=("people",))) == {2}
    assert found(index, replace(SCOPE, documents=("d3", "d4"))) == {3}
    assert found(index, replace(SCOPE, documents=())) == set()
    assert found(index, hidden=[1, 2]) == {3}


def test_other_tenants_and_removed_points_do_not_change_scores(index):
    index.add(OPEN, [Point(1, {7: 1.0}, None), Point(2, {8: 1.0}, None)], "")
    before = index.by_terms({7: 1.0}, SCOPE, 5, ())
    index.add(
        replace(OPEN, tenant="other", document="d2", build=2), [Point(n, {7: 1.0}, None) for n in range(3, 9)], ""
    )
    index.add(replace(OPEN, document="d3", build=3), [Point(n, {7: 1.0}, None) for n in range(9, 19)], "")
    index.remove("d3")
    assert index.by_terms({7: 1.0}, SCOPE, 5, ()) == before


def test_vectors_of_two_models_are_never_compared(index):
    index.add(OPEN, [Point(1, {}, VECTOR)], "model")
    index.add(replace(OPEN, build=2), [Point(2, {}, VECTOR)], "another")
    assert [hit.id for hit in index.by_vector(VECTOR, "another", SCOPE, 5, ())] == [2]
