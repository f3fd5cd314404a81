import json

import pytest

from citewell import Citewell
from tests.serving import doctor
from tests.support import citewell, texts, until

PLAIN = {"embedding_model": "none", "rerank_model": "none"}
REFUNDS = "The refund window is 30 days."
TERMS = "*/segments/*/vector_storage-terms/store/page_0.dat"


def overwrite(home, pattern, content):
    [path] = (home / "index").glob(pattern)
    with path.open("r+b") as file:
        changed = content(file.read(4096)) if callable(content) else content
        file.seek(0)
        file.write(changed)


def finding(kb):
    return next(each for each in doctor(kb) if each.check == "index")


@pytest.mark.parametrize(
    ("pattern", "content"),
    [
        (TERMS, bytes(4096)),
        (TERMS, b"\xff" * 4096),
        ("*/segments/*/payload_index/*-build-map/page_0.dat", bytes(4096)),
        ("*/segments/*/payload_storage/page_0.dat", bytes(4096)),
        ("*/segments/*/mutable_id_tracker.mappings", bytes(13)),
        ("*/shard.json", b"\xff\xfe\x00"),
        ("*/shard.json", lambda was: was.replace(b'"width": 0', b'"width": 8')),
    ],
    ids=["zeroed terms", "garbled terms", "filter", "payload", "ids", "manifest", "changed manifest"],
)
def test_damage_is_mended_at_the_next_start_and_a_sound_index_is_kept(tmp_path, write, pattern, content):
    home = tmp_path / "home"
    with Citewell(home, **PLAIN) as kb:
        kb.add(write("refunds.md", REFUNDS))
    overwrite(home, pattern, content)
    with Citewell(home, **PLAIN) as kb:
        assert texts(kb.search("refund")) == REFUNDS
        assert finding(kb).level == "warning" and "was made again" in finding(kb).message
    with Citewell(home, **PLAIN) as kb:
        assert finding(kb).level == "ok"


def test_shared_deleted_and_embedded_passages_pass_the_check_and_a_changed_vector_does_not(tmp_path, write):
    home = tmp_path / "home"
    with Citewell(home, rerank_model="none") as kb:
        kept, gone = (kb.add(write(name, f"{REFUNDS} {name}")).document_id for name in ("kept.md", "gone.md"))
        kb.share(kept, ["group:hr", "user:ana"])
        kb.delete(gone)
    with Citewell(home, rerank_model="none") as kb:
        assert finding(kb).level == "ok"
    overwrite(home, "*/segments/*/vector_storage-*/vectors/chunk_0.mmap", bytes(40_000))
    found = json.loads(citewell(home, "doctor", "--json").stdout)["findings"]
    assert [each["level"] for each in found if each["check"] == "index"] == ["warning"]


def test_damage_under_a_running_server_is_a_fault_until_the_routine_compaction_mends_it(tmp_path, write):
    with Citewell(tmp_path / "home", **PLAIN) as kb:
        kb.add(write("refunds.md", REFUNDS))
        overwrite(tmp_path / "home", TERMS, bytes(4096))
        assert finding(kb).level == "fault"
        kb._services.documents.maintenance.compact_if_due()
        until(lambda: finding(kb).level == "ok")
        assert texts(kb.search("refund")) == REFUNDS


def test_an_earlier_releases_index_is_removed_and_made_again(tmp_path, write):
    index = tmp_path / "home" / "index"
    with Citewell(tmp_path / "home", **PLAIN) as kb:
        kb.add(write("refunds.md", REFUNDS))
    [shard] = index.iterdir()
    (shard / "shard.json").unlink()
    (index / "current").write_text(shard.rename(index / "4f9780c28c39").name)
    with Citewell(tmp_path / "home", **PLAIN) as kb:
        assert texts(kb.search("refund")) == REFUNDS
    assert list(index.iterdir()) == [shard]
