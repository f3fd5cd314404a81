"""`kill -9` after each write of a build, a switch, a share, a delete and a compaction."""

import itertools
import shutil
import signal
import subprocess
import sys

import pytest

from citewell import Citewell, Principal
from tests.ingest import crashing
from tests.support import pdf, texts

OLD, NEW = "Refunds are paid within 14 days.", "Refunds are paid within 30 days."
ANA, BO = Principal("ana"), Principal("bo")


@pytest.fixture
def restarts(tmp_path, write):
    """Yields the folder, opened again after each kill, and last after a run that was let finish."""
    with Citewell(tmp_path / "start", **crashing.SETTINGS) as kb:
        kb.add(write("old.md", OLD), key="refunds", readers=["user:ana"])
    upload, home = write("new.pdf", pdf(NEW)), tmp_path / "home"

    def restarts(action):
        for fatal in itertools.count(1):
            shutil.rmtree(home, ignore_errors=True)
            # Keeps the shard's files sparse.
            subprocess.run(["cp", "-R", tmp_path / "start", home], check=True)
            print(action, home, upload, fatal, sep="\t", file=victim.stdin, flush=True)
            status = int(victim.stdout.readline())
            with Citewell(home, **crashing.SETTINGS) as kb:
                yield kb
                with kb._services.stores.catalog.read() as tx:
                    assert tx.marks.of("index") == tx.marks.of("file") == []
            if status != -signal.SIGKILL:
                assert status == 0 and fatal > 3
                return

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-P", crashing.__file__], **pipes) as victim:
        yield restarts


def test_an_accepted_upload_finishes_once(restarts):
    for kb in restarts("upload"):
        [document] = kb.documents()
        assert texts(kb.search("refunds", principal=ANA)) in (OLD, NEW)
        kb.wait(document.versions[1].run_id)
        kb._services.backend.engine.advance(document.versions[1].run_id)
        assert [version.status for version in kb.document(document.id).versions] == ["ready", "ready"]
        assert (texts(kb.search("refunds", principal=ANA)), kb._services.stores.index.count()) == (NEW, 2)


def test_exactly_the_readers_in_the_catalog_find_a_document(restarts):
    seen = set()
    for kb in restarts("share"):
        [readers] = kb.documents()[0].readers
        seen.add(readers)
        assert [f"user:{who.name}" for who in (ANA, BO) if kb.search("refunds", principal=who).hits] == [readers]
    assert seen == {"user:ana", "user:bo"}


def test_a_document_is_either_whole_or_gone(restarts):
    seen = set()
    for kb in restarts("delete"):
        left = len(kb.documents())
        seen.add(left)
        assert (
            len(kb.search("refunds").hits)
            == kb._services.stores.index.count()
            == len(kb._services.stores.files.hashes())
            == left
        )
    assert seen == {0, 1}


def test_compaction_loses_nothing(restarts):
    for kb in restarts("compact"):
        assert texts(kb.search("refunds", principal=ANA)) == OLD
