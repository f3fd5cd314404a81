"""The embedded index across several shards. What every index must do is in test_index.py."""

import math
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from citewell.core.dates import Window
from citewell.core.errors import CitewellError, UnreadableFile
from citewell.core.query import Scope
from citewell.processes.workers import Workers
from citewell.store.index import Placement, Point
from citewell.store.index.edge.index import EdgeIndex
from citewell.store.index.edge.shard import DamagedIndex
from tests.support import files_holding

SCOPE = Scope(tenant="acme", readers=("everyone",), day=date(2026, 3, 1))
WIDTH, A_BUILD = 32, 50


def placed(build, **changes):
    usual = {"tenant": "acme", "collection": "shared", "readers": frozenset(["everyone"]), "window": Window()}
    return Placement(document=f"d{build}", build=build, **usual | changes)


def unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float16).astype(np.float32)


def points_of(build, seed=0):
    """Like a real model's, the vectors share a large mean. Half precision holds the weights exactly."""
    chance = np.random.default_rng([build, seed])
    return [
        Point(
            build * 1000 + at,
            {int(term): int(chance.integers(256, 1024)) / 512 for term in chance.choice(40, 6)},
            unit(1 + chance.standard_normal(WIDTH) / 2),
        )
        for at in range(A_BUILD)
    ]


class Mirrored:
    """An index, and what it should hold."""

    def __init__(self, folder):
        self.folder, self.index, self.builds = folder, EdgeIndex(folder), {}

    def add(self, placement, points):
        self.index.add(placement, points, "model")
        self.builds[placement] = points

    def remove(self, build):
        self.index.remove(f"d{build}")
        self.builds = {placement: points for placement, points in self.builds.items() if placement.build != build}

    def reopen(self):
        self.index.flush()
        self.index.close()
        self.index = EdgeIndex(self.folder, self.builds)

    def optimize(self):
        self.index.optimize(lambda: False)

    def shards(self):
        return {path.name for path in self.folder.iterdir()}

    def assert_exact(self, scope=SCOPE):
        assert self.index.count() == sum(map(len, self.builds.values()))
        own = [p for p in self.builds if p.tenant == scope.tenant and p.document in (scope.documents or [p.document])]
        corpus = [point for placement in own for point in self.builds[placement]]
        readable = [point for p in own if p.readers & set(scope.readers) for point in self.builds[p]]
        for question in points_of(999)[:4]:
            holders = {term: sum(term in point.terms for point in corpus) for term in question.terms}
            weights = {t: w * math.log((len(corpus) + 1) / (holders[t] + 0.5)) for t, w in question.terms.items()}
            by_terms = {p.id: sum(weights.get(t, 0) * w for t, w in p.terms.items()) for p in readable}
            by_vector = {p.id: float(p.vector @ question.vector) for p in readable if p.vector is not None}
            for hits, right in (
                (self.index.by_terms(question.terms, scope, 10, ()), by_terms),
                (self.index.by_vector(question.vector, "model", scope, 50, ())[:10], by_vector),
            ):
                assert [hit.score for hit in hits] == pytest.approx(sorted(right.values())[::-1][:10], rel=1e-5)
                assert [hit.score for hit in hits] == pytest.approx([right[hit.id] for hit in hits], rel=1e-5)
                assert len({hit.id for hit in hits}) == len(hits)


@pytest.fixture
def mirrored(tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.store.index.edge.index._POINTS_TO_SEAL", 120)
    monkeypatch.setattr("citewell.store.index.edge.index._REMOVED_TO_REWRITE", 50)
    monkeypatch.setattr("citewell.store.index.edge.index._REMOVED_TO_DELETE", 50)
    monkeypatch.setattr("citewell.store.index.edge.index.MOST_POINTS", 500)
    made = Mirrored(tmp_path / "index")
    yield made
    made.index.close()


@pytest.fixture
def before_sealing(monkeypatch):
    """Seals in this process, which is quicker, and first calls whatever the test has added to the list."""
    calls = []

    def run(workers, job, check):
        while calls:
            calls.pop()()
        check()
        try:
            return job()
        except DamagedIndex:
            raise UnreadableFile("It crashed.", "Try again.") from None

    monkeypatch.setattr(Workers, "run", run)
    return calls


def test_sealed_shards_give_what_one_exact_search_would_for_every_reader(mirrored):
    for build in range(20):
        readers = frozenset(["everyone", *["half"] * (build % 2), *["few"] * (build == 7)])
        mirrored.add(placed(build, readers=readers, tenant="other" if build == 4 else "acme"), points_of(build))
    assert len(mirrored.shards()) == 9
    mirrored.optimize()
    assert len(mirrored.shards()) == 3
    mirrored.remove(3)
    for _ in range(2):
        for reader in ("everyone", "half", "few"):
            mirrored.assert_exact(replace(SCOPE, readers=(reader,)))
        mirrored.assert_exact(replace(SCOPE, documents=("d2", "d4", "d9", "d19")))
        mirrored.reopen()


def test_a_reader_finds_their_own_best_behind_any_number_of_nearer_points_of_others(mirrored, monkeypatch):
    monkeypatch.setattr("citewell.store.index.edge.index._POINTS_TO_SEAL", 2000)
    for build in range(20):
        is_secret = build % 4 > 0
        mirrored.add(placed(build, readers=frozenset(["boss" if is_secret else "everyone"])), points_of(build))
    vector = points_of(999)[0].vector
    mirrored.add(
        placed(50, readers=frozenset(["boss"])), [Point(at, {1: 9.0}, vector) for at in range(10**6, 10**6 + 700)]
    )
    right = max((p for b in range(0, 20, 4) for p in points_of(b)), key=lambda point: point.vector @ vector)
    assert [hit.id for hit in mirrored.index.by_vector(vector, "model", SCOPE, 1, ())] == [right.id]
    mirrored.assert_exact()


def test_a_point_that_is_written_again_counts_once_through_sealing_and_restarts(mirrored, before_sealing):
    for build in range(3):
        mirrored.add(placed(build), [replace(point, vector=None) for point in points_of(build)])
    for build in range(5):
        mirrored.add(placed(build), points_of(build))
    mirrored.reopen()
    mirrored.assert_exact()
    before_sealing += [lambda: mirrored.add(placed(1), points_of(1, seed=1)), lambda: mirrored.remove(2)]
    mirrored.optimize()
    mirrored.assert_exact()
    mirrored.reopen()
    mirrored.assert_exact()


def test_a_crash_that_leaves_a_merged_shard_beside_its_sources_doubles_nothing(mirrored, before_sealing, monkeypatch):
    for build in range(5):
        mirrored.add(placed(build), points_of(build))
    with monkeypatch.context() as patch:
        patch.setattr("citewell.store.index.edge.index.delete_shard", lambda folder: None)
        mirrored.optimize()
    mirrored.reopen()
    mirrored.assert_exact()
    assert len(mirrored.shards()) == 4
    mirrored.optimize()
    mirrored.assert_exact()
    assert len(mirrored.shards()) == 2


def test_purging_rewrites_only_the_shard_that_held_a_removed_point(mirrored, before_sealing):
    for build in range(20):
        mirrored.add(placed(build), points_of(build))
    mirrored.optimize()
    before, remnant = mirrored.shards(), points_of(2)[0].vector.astype("<f2").tobytes()
    mirrored.remove(2)
    mirrored.optimize()
    assert mirrored.shards() == before and files_holding(mirrored.folder, remnant)
    mirrored.index.purge()
    assert len(mirrored.shards() - before) == 1 and files_holding(mirrored.folder, remnant) == []
    mirrored.assert_exact()


def test_the_points_of_replaced_quick_builds_leave_the_disk_by_themselves(mirrored):
    mirrored.add(placed(1), [replace(point, vector=None) for point in points_of(1)])
    mirrored.remove(1)
    mirrored.optimize()
    assert mirrored.shards() == set()


def test_closing_stops_the_sealing_and_loses_nothing(mirrored):
    for build in range(3):
        mirrored.add(placed(build), points_of(build))
    before = mirrored.shards()
    mirrored.index.optimize(lambda: True)
    assert mirrored.shards() == before
    mirrored.assert_exact()


@pytest.mark.parametrize("name", ["quantized.data", "positions.npy"])
def test_a_damaged_sealed_shard_is_never_merged_and_goes_once_its_points_are_written_again(
    mirrored, before_sealing, name, tmp_path
):
    for build in range(3):
        mirrored.add(placed(build), points_of(build))
    mirrored.optimize()
    [path] = mirrored.folder.rglob(name)
    with path.open("r+b") as file:
        file.seek(200)
        file.write(b"\x01\x02\x03\x04")
    shutil.copytree(min(mirrored.folder.iterdir()), tmp_path / "copy" / "1-1")
    with closing(EdgeIndex(tmp_path / "copy", mirrored.builds)) as copy:
        assert "checksum" in copy.damage_at_start and copy.count() == 0
    mirrored.remove(0)
    with pytest.raises(CitewellError, match="could not be rewritten"):
        mirrored.index.purge()
    assert [mirrored.index.count_placed(placed(build)) for build in (1, 2)] == [0, 30]
    for build in (1, 2):
        mirrored.add(placed(build), points_of(build))
    mirrored.index.purge()
    assert mirrored.index.damage() is None and not path.exists()
    mirrored.assert_exact()


@pytest.mark.parametrize("has_vector", [False, True])
def test_a_shard_too_small_for_edge_to_optimize_is_sound_once_sealed(mirrored, before_sealing, has_vector):
    for build in range(2):
        [point, *_] = points_of(build)
        mirrored.add(placed(build), [point if has_vector else replace(point, vector=None)])
    mirrored.remove(0)
    mirrored.index.purge()
    assert mirrored.index.damage() is None
    mirrored.reopen()
    assert (mirrored.index.damage_at_start, mirrored.index.count()) == (None, 1)


def test_a_lost_point_is_missed_though_its_chunk_once_had_one_without_a_vector(mirrored, before_sealing):
    mirrored.add(placed(0), [replace(point, vector=None) for point in points_of(0)])
    mirrored.add(placed(1), [replace(point, vector=None) for point in points_of(1)[:9]])
    before = mirrored.shards()
    mirrored.add(placed(1), points_of(1)[:9])
    [with_vectors] = mirrored.shards() - before
    mirrored.optimize()
    (mirrored.folder / with_vectors / "shard.json").write_text("damaged")
    mirrored.reopen()
    assert [mirrored.index.count_placed(placed(build)) for build in (0, 1)] == [A_BUILD, 0]


def test_purging_never_passes_over_a_shard_that_once_failed_its_check(mirrored, before_sealing):
    for build in range(3):
        mirrored.add(placed(build), points_of(build))
    mirrored.optimize()
    [path] = mirrored.folder.rglob("terms.npy")
    path.rename(path.with_name("away"))
    assert mirrored.index.damage()
    path.with_name("away").rename(path)
    mirrored.remove(0)
    with pytest.raises(CitewellError, match="could not be rewritten"):
        mirrored.index.purge()
    assert mirrored.index.damage() is None
    mirrored.index.purge()
    assert not path.exists()
    mirrored.assert_exact()
