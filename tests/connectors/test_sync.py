import shutil

import fsspec
import pytest

from citewell import CitewellError, Principal
from citewell.ingest.formats import MANIFEST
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


def test_syncing_a_folder_into_another_collection_removes_nothing_from_the_first(kb, source):
    kb.sync(source, collection="HR", readers=["group:hr"])
    assert kb.sync(source).removed == []
    assert kb.sync(source, collection="shared").unchanged == 3
    (source / "pears.md").unlink()
    assert kb.sync(source, collection="hr").removed == ["source/pears.md"]
    assert sorted(document.collection for document in kb.documents()) == ["hr"] * 2 + ["shared"] * 3


def test_a_link_to_a_file_is_synced_and_a_broken_one_keeps_its_document(kb, source, write):
    (source / "figs.md").symlink_to(target := write("figs.md", "We sell figs."))
    (source / "loop").symlink_to(source)
    assert len(kb.sync(source).files) == 4
    target.unlink()
    synced = kb.sync(source)
    assert ([outcome.error.code for outcome in synced.files], synced.removed) == (["missing_file"], [])


def test_the_manifest_corrects_an_older_version_and_a_cancelled_one_is_built_again(kb, source, write):
    entry = '["{}.md"]\nkey = "fruit"\neffective_from = {}\n'.format
    kb.cancel(kb.add(source / "apples.md", key="fruit", effective_from="2020-01-01", wait=False).run_id)
    kb.add(source / "pears.md", key="fruit", effective_from="2022-01-01")
    write(
        f"source/{MANIFEST}", entry("apples", "2019-01-01") + 'readers = ["group:hr"]\n' + entry("pears", "2022-01-01")
    )
    assert [outcome.error for outcome in kb.sync(source).files] == [None] * 3
    assert "apples" in texts(kb.search("sell", as_of="2019-06-01"))
    assert "pears" not in texts(kb.search("sell", principal=Principal("ana")))


def readers_of(kb):
    return {document.key.removeprefix("source/"): document.readers for document in kb.documents()}


def test_a_sync_does_not_reopen_a_document_that_was_restricted_since(kb, source, write):
    kb.sync(source, readers=["group:staff"])
    apples = next(each.id for each in kb.documents() if each.key == "source/apples.md")
    kb.share(apples, ["group:hr", "user:bo"])
    assert kb.sync(source, readers=["group:staff"]).unchanged == 3
    write("source/apples.md", "We sell apples at a secret price.")
    kb.sync(source, readers=["group:staff"])
    assert readers_of(kb)["apples.md"] == ["group:hr", "user:bo"]
    kb.sync(source, readers=["group:staff", "group:hr"])
    assert (readers_of(kb)["apples.md"], set(readers_of(kb)["pears.md"])) == (["group:hr"], {"group:staff", "group:hr"})
    (source / "apples.md").rename(source / "fruit.md")
    for _ in range(2):
        kb.sync(source, readers=["everyone"])
        assert (readers_of(kb)["fruit.md"], readers_of(kb)["pears.md"]) == (["group:hr"], ["everyone"])
    kb.share(apples, ["everyone"])
    kb.sync(source, readers=["group:staff"])
    assert readers_of(kb)["fruit.md"] == ["group:staff"]
