"""The disk's free space is the only thing that is pretended, since filling a real one needs root."""

import errno
import io
import shutil

import pytest
import sqlalchemy as sa

from citewell import Citewell, CitewellError, Principal
from citewell.app.maintenance.doctor import examine
from citewell.core.documents import UploadFields
from citewell.core.principal import ADMIN
from tests.support import Server, long_text, problem, texts

PLAIN = {"embedding_model": "none", "rerank_model": "none", "reader_model": "none"}
ANA, MB = Principal("ana"), 1_000_000
PAY = "The top salary band is 90,000 euros."


@pytest.fixture
def leave_free(monkeypatch):
    usage = shutil.disk_usage
    return lambda size: monkeypatch.setattr(shutil, "disk_usage", lambda path: usage(path)._replace(free=size))


@pytest.fixture
def kb(tmp_path):
    with Citewell(tmp_path / "home", disk_reserve_mb=100, **PLAIN) as opened:
        yield opened


def refused(call, *arguments):
    with pytest.raises(CitewellError) as caught:
        call(*arguments)
    return caught.value.code


def test_a_server_at_its_reserve_refuses_uploads_says_so_and_still_unshares_and_deletes(tmp_path, write):
    with Citewell(tmp_path / "home", **PLAIN) as kb:
        path = f"/v1/documents/{kb.add(write('pay.md', PAY), readers=['everyone']).document_id}"
    variables = {f"CITEWELL_{name.upper()}": value for name, value in PLAIN.items()}
    with Server(tmp_path / "home", CITEWELL_DISK_RESERVE_MB=str(10**12), **variables) as server:
        admin, ana = server.admin, server.admin.new_user("ana")
        problem(admin.send_file("new.md", "More."), 503, "disk_full")
        assert [each["code"] for each in admin.get("/readyz").json()["degraded"]] == ["disk_full"]
        assert ana.found("salary") == PAY
        assert admin.patch(path, json={"readers": ["group:hr"]}).is_success and ana.found("salary") == ""
        assert admin.delete(path).is_success and admin.found("salary") == ""


def test_the_ballast_is_given_up_when_another_program_fills_the_disk_and_is_taken_again(kb, write, leave_free):
    disk = kb._services.stores.disk
    document_id = kb.add(write("pay.md", PAY), readers=["everyone"]).document_id
    leave_free(0)
    assert disk.free() == 50 * MB
    kb.share(document_id, [])
    assert disk.free() == 0
    leave_free(200 * MB)
    disk.hold_ballast()
    assert disk.free() == 250 * MB


def test_with_no_room_for_the_index_sharing_and_deleting_still_hold(kb, write, leave_free):
    pay, old = (kb.add(write(name, PAY), readers=["everyone"]).document_id for name in ("pay.md", "old.md"))
    leave_free(MB)
    for readers in (["group:hr", "user:ana"], ["group:hr"], ["user:bo"]):
        kb.share(pay, readers)
    assert refused(kb.ask, "What is the top salary band?") == refused(kb.add, write("new.md", "More.")) == "disk_full"
    assert [each.level for each in examine(kb._services, ADMIN) if each.check == "data_folder"] == ["fault"]
    kb.delete(old)
    assert texts(kb.search("salary", principal=ANA)) == "" and kb._services.stores.index.count() == 1
    assert texts(kb.search("salary", principal=Principal("bo"))) == PAY
    leave_free(200 * MB)
    assert "90,000" in kb.ask("What is the top salary band?").text


def test_an_accepted_upload_fails_before_it_uses_up_the_reserve_and_can_be_retried(kb, write, leave_free):
    upload = kb._services.documents.uploads.accept(ADMIN, io.BytesIO(PAY.encode()), "pay.md", UploadFields())
    leave_free(5 * MB)
    assert refused(kb.wait, upload.run_id) == "disk_full"
    leave_free(200 * MB)
    kb.wait(kb._services.documents.library.retry(ADMIN, upload.document_id, 1).run_id)
    assert texts(kb.search("salary")) == PAY


def test_a_catalog_or_a_file_that_cannot_grow_is_disk_full_and_not_an_unexpected_failure(kb, write, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(kb._services.documents.parsers, "run", no_space)
        assert refused(kb.add, write("pay.md", PAY)) == "disk_full"
    kb.delete(kb.documents()[0].id)

    def no_more_pages(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the pages that there are.

    sa.event.listen(kb._services.stores.catalog._engine, "checkout", no_more_pages)
    assert refused(kb.add, write("pumps.md", long_text(500))) == "disk_full"
    assert kb.search("pump").hits == []
