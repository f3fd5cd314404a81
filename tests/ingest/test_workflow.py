from dataclasses import replace

import pytest

from citewell import Citewell, CitewellError, InvalidInput
from citewell.core.documents import UploadFields
from citewell.core.principal import ADMIN
from tests.support import long_text, pdf, texts, until


def queue(kb, path, **fields):
    """An upload that nothing advances but the test."""
    with path.open("rb") as stream:
        return kb._services.documents.uploads.accept(ADMIN, stream, path.name, UploadFields(**fields))


def status(kb, upload):
    return kb.document(upload.document_id).versions[upload.version - 1].status


def advance_until(kb, upload, wanted):
    while status(kb, upload) != wanted:
        assert kb._services.backend.engine.advance(upload.run_id)


def test_a_quick_build_serves_and_says_so_until_the_full_one_replaces_it(kb, write):
    upload = queue(kb, write("manual.pdf", pdf("The gasket is made of viton.", "The impeller is made of bronze.")))
    advance_until(kb, upload, "searchable")
    while status(kb, upload) == "searchable":
        result = kb.search("gasket")
        assert texts(result) == "The gasket is made of viton."
        assert [fallback.code for fallback in result.degraded] == ["quick_build"]
        kb._services.backend.engine.advance(upload.run_id)
    result = kb.search("gasket")
    assert (len(result.hits), result.degraded, kb._services.stores.index.count()) == (2, [], 2)


def test_cancelling_takes_the_quick_build_back_and_a_retry_finishes_once(kb, write):
    kb.add(write("old.md", "The pump is oiled weekly."), key="pumps")
    new = write("new.md", long_text(40))
    upload = queue(kb, new, key="pumps")
    advance_until(kb, upload, "searchable")
    assert kb.cancel(upload.run_id).status == status(kb, upload) == "cancelled"
    assert texts(kb.search("pump")) == "The pump is oiled weekly."

    again = kb.add(new, key="pumps", wait=False)
    other = kb.add(write("valves.md", long_text(3, "valve")), wait=False)
    assert [kb.wait(run.run_id).status for run in (again, other)] == ["succeeded"] * 2
    assert again.version == upload.version
    found = [hit.text for hit in kb.search("serviced", top_k=100).hits]
    assert len(found) == len(set(found)) == 43


def test_a_document_deleted_at_any_step_of_its_build_never_appears(kb, write, tmp_path):
    path = write("pumps.md", long_text(34))
    for steps in range(100):
        upload = queue(kb, path)
        for _ in range(steps):
            kb._services.backend.engine.advance(upload.run_id)
        finished = status(kb, upload) == "ready"
        kb.delete(upload.document_id)
        kb._services.backend.engine.advance(upload.run_id)
        assert (kb.search("pump").hits, kb._services.stores.index.count()) == ([], 0)
        assert list((tmp_path / "home").glob("scratch/*")) == list((tmp_path / "home").glob("files/??/*")) == []
        if finished:
            break
    assert 8 < steps < 99


def test_an_older_build_cannot_take_a_newer_ones_place(kb, write):
    upload = kb.add(write("pumps.md", long_text(1)))
    with kb._services.stores.catalog.write() as tx:
        live = tx.builds.live(tx.versions.get(upload.document_id, 1).id)
        older, newer = tx.builds.stage(replace(live, live=False)), tx.builds.stage(replace(live, live=False))
        assert [tx.builds.go_live(build) for build in (newer, older, live.id)] == [True, False, False]


def test_unfinished_runs_resume_at_start(tmp_path, write):
    with Citewell(tmp_path / "home") as kb:
        upload = queue(kb, write("pumps.md", long_text(40)))
        advance_until(kb, upload, "searchable")
    with Citewell(tmp_path / "home") as kb:
        until(lambda: kb.run(upload.run_id).status == "succeeded")
        assert kb._services.stores.index.count() == 40


def test_a_small_file_overtakes_large_ones(kb, write):
    large = [kb.add(write(f"large{n}.md", long_text(900, f"pump{n}")), wait=False) for n in range(3)]
    small = kb.add(write("small.md", "The canteen opens at noon."), wait=False)
    until(lambda: kb.run(small.run_id).status == "succeeded")
    assert "succeeded" not in {kb.run(upload.run_id).status for upload in large}


@pytest.mark.parametrize(
    ("setting", "code"), [({"parse_timeout": 0.01}, "parse_timeout"), ({"parse_memory_mb": 1}, "parse_memory")]
)
def test_a_parser_past_its_limit_is_stopped_and_the_limit_is_named(tmp_path, write, setting, code):
    with Citewell(tmp_path / "home", **setting) as kb:
        with pytest.raises(InvalidInput, match=r"pumps\.md.*limit.*CITEWELL_PARSE") as raised:
            kb.add(write("pumps.md", long_text(3)))
        [version] = kb.documents()[0].versions
        assert (raised.value.code, version.status, version.error.code) == (code, "failed", code)


def test_an_unexpected_failure_ends_the_run_and_leaves_nothing_half_indexed(kb, write, monkeypatch):
    monkeypatch.setattr(kb._services.models.embedder(), "passages", lambda _: 1 / 0)
    with pytest.raises(CitewellError, match="unexpectedly"):
        kb.add(write("pumps.md", long_text(40)))
    assert (kb.search("pump").hits, kb._services.stores.index.count()) == ([], 0)


def test_a_long_file_read_by_several_children_has_each_page_once_in_its_quick_build(kb, write):
    upload = queue(kb, write("long.pdf", pdf(*(f"Pump {n} is oiled weekly." for n in range(1, 171)))))
    while kb.document(upload.document_id).versions[0].status == "processing":
        kb._services.backend.engine.advance(upload.run_id)
    read = [(block.page, block.text) for block in kb.blocks(upload.document_id, 1)]
    assert read == [(n, f"Pump {n} is oiled weekly.") for n in range(1, 171)]
