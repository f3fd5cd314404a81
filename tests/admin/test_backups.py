import json
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from citewell import Citewell, CitewellError
from citewell.app.maintenance import backup as backups
from citewell.app.maintenance.backup import back_up
from citewell.app.maintenance.restore import restore
from citewell.core.records import dump
from citewell.core.settings import load_settings
from tests.receivers import Mailbox
from tests.support import citewell, files_holding, long_text, pdf, sales_csv, stored_folder

PLAIN = {"embedding_model": "none", "rerank_model": "none"}
QUESTIONS = ("What is the vault code?", "How long is the refund window?", "Who won the 1998 world cup?")


def restored(backup, home):
    return restore(load_settings(home=home, **PLAIN), backup)


@pytest.fixture
def backup(tmp_path):
    back_up(load_settings(home=stored_folder("0004", tmp_path / "old")), tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_backup_taken_while_serving_restores_to_equal_answers_and_ends_its_uploads(server, company, tmp_path):
    vault = company.add("vault.pdf", pdf("Welcome.", "The vault code is tangerine."), readers="group:board")
    for days, start in ((14, "2024-01-01"), (30, "2025-01-01")):
        company.add("refunds.md", f"The refund window is {days} days.", readers="everyone", effective_from=start)
    company.add("sales.csv", sales_csv(500))
    callers = [company.new_user("chair", groups=["board"]), company.new_user("ana")]
    before = [caller.post("/v1/answers", json={"question": asked}).json() for caller in callers for asked in QUESTIONS]
    assert [answer["status"][:3] for answer in before] == ["ans", "ans", "abs", "abs", "ans", "abs"]

    pumps = company.send_file("pumps.md", long_text(60)).json()
    made = back_up(load_settings(home=server.home), tmp_path / "backup.zip")
    assert made.missing == [] and stat.S_IMODE((tmp_path / "backup.zip").stat().st_mode) == 0o600
    company.ended(pumps["run_id"])
    key = server.home / "files" / "secret.key"
    assert citewell(tmp_path / "home", "restore", tmp_path / "backup.zip", "--key-file", key).returncode == 0

    with Citewell(tmp_path / "home") as kb:
        boss, *people = (kb._services.access.accounts.authenticate(caller.key) for caller in (company, *callers))
        after = [dump(kb.ask(asked, principal=who)) for who in people for asked in QUESTIONS]
        for field in ("status", "text", "citations"):
            assert [answer[field] for answer in after] == [answer[field] for answer in before]
        assert kb.sql("SELECT sum(amount) FROM sales", principal=boss).rows == [[125250]]
        original = kb._services.documents.contents.original(boss, vault["document_id"], 1).path.read_bytes()
        assert original == company.get(f"/v1/documents/{vault['document_id']}/versions/1/file").content
        kb.wait(pumps["run_id"], principal=boss)
        assert "62 weeks" in kb.search("pump in unit 59", principal=boss).hits[0].text


def test_a_deletion_during_a_backup_is_in_it_and_an_altered_original_is_reported(tmp_path, write, monkeypatch):
    with Citewell(tmp_path / "home", **PLAIN) as kb:
        kept, doomed = (kb.add(write(f"{word}.md", f"The code is {word}.")) for word in ("apricot", "tangerine"))
        take = backups._take_snapshot

        def take_and_delete(*given):
            monkeypatch.setattr(backups, "_take_snapshot", take)
            wanted = take(*given)
            kb.delete(doomed.document_id)
            return wanted

        monkeypatch.setattr(backups, "_take_snapshot", take_and_delete)
        assert back_up(kb._services.settings, tmp_path / "whole.zip").missing == []
        [lost] = kb._services.stores.files.hashes()
        kb._services.stores.files.path(lost).write_text("The code is altered.")
    done = citewell(tmp_path / "home", "backup", tmp_path / "short.zip", "--json")
    assert (done.returncode, json.loads(done.stdout)["missing"]) == (1, ["apricot.md"])
    assert restored(tmp_path / "short.zip", tmp_path / "short").missing == ["apricot.md"]
    restored(tmp_path / "whole.zip", tmp_path / "new")
    assert files_holding(tmp_path / "new", b"tangerine") == []
    with Citewell(tmp_path / "new", **PLAIN) as kb:
        assert [each.id for each in kb.documents()] == [kept.document_id]


def test_an_older_folder_is_backed_up_as_it_is_and_its_waiting_send_is_not_made_again(backup, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old" / "catalog.db")) as database:
        assert database.execute("SELECT * FROM alembic_version").fetchall() == [("0004",)]
    assert restored(backup, tmp_path / "home").cancelled_runs == 1
    with Mailbox() as mail, Citewell(tmp_path / "home", smtp_url=mail.url, **PLAIN) as kb:
        assert "8%" in kb.ask("What is the annual bonus?").text
        assert kb.approvals() == mail.received == []


def test_nothing_is_overwritten_and_a_restore_that_was_cut_short_starts_again(backup, tmp_path, write, monkeypatch):
    contents, mine = backup.read_bytes(), write("mine/files/notes.txt", "Mine.")
    (tmp_path / "mine" / ".restoring").mkdir()
    for refused, cause in (
        (lambda: back_up(load_settings(home=tmp_path / "old"), backup), "exists already"),
        (lambda: back_up(load_settings(home=tmp_path / "typo"), tmp_path / "new.zip"), "not a data folder"),
        (lambda: restored(backup, tmp_path / "old"), "holds data already"),
        (lambda: restored(backup, tmp_path / "mine"), "holds data already"),
    ):
        with pytest.raises(CitewellError, match=cause):
            refused()
    assert backup.read_bytes() == contents and mine.exists()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        rename = Path.rename
        patch.setattr(Path, "rename", lambda path, to: sys.exit() if to.name == "catalog.db" else rename(path, to))
        restored(backup, tmp_path / "home")
    with pytest.raises(CitewellError, match="cut short"):
        Citewell(tmp_path / "home", **PLAIN)
    assert restored(backup, tmp_path / "home").missing == []


def test_a_damaged_foreign_or_newer_backup_is_refused_and_leaves_nothing(backup, tmp_path, write):
    def changed(name, member, content):
        with ZipFile(backup) as old, ZipFile(tmp_path / name, "w") as new:
            for each in old.namelist():
                if not each.startswith(member) or content:
                    new.writestr(each, content if each.startswith(member) else old.read(each))
        return tmp_path / name

    with closing(sqlite3.connect(tmp_path / "old" / "catalog.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    whole = backup.read_bytes()
    for source, cause in (
        (write("cut.zip", whole[:-200]), "damaged"),
        (write("flipped.zip", whole.replace(b"annual bonus", b"annual malus")), "damaged"),
        (changed("short.zip", "files/", None), "damaged"),
        (changed("altered.zip", "files/", "Altered."), "damaged"),
        (changed("foreign.zip", "manifest.json", "[]"), "damaged"),
        (changed("garbled.zip", "catalog.db", "Not a catalog at all."), "damaged"),
        (changed("later.zip", "manifest.json", '{"format": 2}'), "newer Citewell"),
        (changed("migrated.zip", "catalog.db", (tmp_path / "old" / "catalog.db").read_bytes()), "newer Citewell"),
    ):
        with pytest.raises(CitewellError, match=cause):
            restored(source, tmp_path / "home")
        assert {path.name for path in (tmp_path / "home").iterdir()} <= {"lock"}
