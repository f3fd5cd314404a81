import shutil

import fsspec
import pytest

from citewell import CitewellError, Principal
from citewell.ingest.folders import MANIFEST
from tests.support import texts


@pytest.fixture
def source(write, tmp_path):
    for name in ("apples", "pears", "deep/plums"):
        write(f"source/{name}.md", f"We sell {name}.")
    return tmp_path / "source"


def keys(kb):
    return sorted({hit.source.key for hit in kb.search("sell").hits})


def test_sync_adds_versions_and_removes_to_match(kb, source, write):
    kb.add(write("mine.md", "We sell figs."), key="source/mine.md")
    assert len(kb.sync(source).files) == 3
    (source / "pears.md").unlink()
    shutil.rmtree(source / "deep")
    synced = kb.sync(source)
    assert (sorted(synced.removed), synced.unchanged) == (["source/deep/plums.md", "source/pears.md"], 1)
    assert keys(kb) == ["source/apples.md", "source/mine.md"]
    write("source/apples.md", "We sell cider.")
    assert [outcome.upload.version for outcome in kb.sync(source).files] == [2]
    assert "cider" in texts(kb.search("sell"))


def test_an_unreachable_or_emptied_source_removes_nothing_without_force(kb, source):
    kb.sync(source)
    shutil.rmtree(source)
    with pytest.raises(CitewellError, match="cannot be read"):
        kb.sync(source, force=True)
    source.mkdir()
    with pytest.raises(CitewellError, match=r"empty.*--force"):
        kb.sync(source)
    assert len(keys(kb)) == 3
    assert len(kb.sync(source, force=True).removed) == 3 and keys(kb) == []


def test_a_folder_of_the_same_name_takes_nothing_from_another(kb, source, write):
    kb.sync(source)
    synced = kb.sync(write("elsewhere/source/apples.md", "We sell nothing.").parent)
    assert ([outcome.error.code for outcome in synced.files], synced.removed) == (["other_source"], [])
    assert "nothing" not in texts(kb.search("sell"))


def test_a_changed_manifest_changes_the_readers(kb, source, write):
    kb.sync(source)
    write(f"source/{MANIFEST}", '["apples.md"]\nreaders = ["group:hr"]')
    assert [outcome.upload.version for outcome in kb.sync(source).files] == [1]
    assert "apples" not in texts(kb.search("sell", principal=Principal("ana")))


def test_any_fsspec_url_is_a_source(kb, source, tmp_path):
    fsspec.filesystem("memory").pipe(f"/{tmp_path.name}/bucket/nuts.md", b"We sell nuts.")
    kb.sync(f"memory://{tmp_path.name}/bucket")
    kb.sync(f"zip://source::{shutil.make_archive(tmp_path / 'packed', 'zip', tmp_path, 'source')}")
    assert keys(kb) == ["bucket/nuts.md", "source/apples.md", "source/deep/plums.md", "source/pears.md"]
