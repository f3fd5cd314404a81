import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from citewell import Citewell, CitewellError
from citewell.app.maintenance.backup import back_up
from citewell.app.maintenance.move import move
from citewell.app.maintenance.restore import restore
from citewell.core.connections import Connection
from citewell.core.settings import load_settings
from citewell.store.queries.integrations import ConnectionRow
from tests.receivers import Hook
from tests.serving import over_http
from tests.support import citewell, files_holding, stored_folder

PLAIN = dict.fromkeys(("embedding_model", "rerank_model", "reader_model", "check_model"), "none")
VARIABLES = {f"CITEWELL_{name.upper()}": value for name, value in PLAIN.items()}
# Each secret holds this word. None of the addresses is ever opened.
WORD = b"tangerine"
MODEL = {"url": "https://llm.invalid/v1", "model": "big", "api_key": "sk-tangerine"}
DATABASE, HOOK, PEER = (
    "postgresql://bo:tangerine@db.invalid/shop",
    "https://a.invalid/tangerine",
    "https://b.invalid/tangerine",
)
SECRETS = (MODEL, [DATABASE], (HOOK, f"{HOOK}/status", "whsec_tangerine"), (PEER, "key-tangerine"))
NAMED = ["connection crm", "database shop", "setting chat_model", "webhook hook"]
AS_RELEASED = f"""
INSERT INTO preferences VALUES ('chat_model', '{json.dumps(MODEL)}');
INSERT INTO databases VALUES (7, 'default', 'shop', '{DATABASE}', 0, '2026-01-01 00:00:00');
INSERT INTO destinations (tenant, name, address, audience, notices, status_url, secret) VALUES
    ('default', 'hook', '{HOOK}', 'everyone', false, '{HOOK}/status', 'whsec_tangerine'),
    ('default', 'hr', 'hr@example.com', 'everyone', false, NULL, NULL);
INSERT INTO connections VALUES
    ('con_1', 'default', 'crm', '', 'key-tangerine', '[]', '{json.dumps({"kind": "mcp", "url": PEER})}');
"""


def secrets_of(kb):
    with kb._services.stores.catalog.read() as tx:
        hook, peer = tx.destinations.of("default")["hook"], tx.connections.get("default", "crm")
        return (
            tx.preferences.get("chat_model"),
            [each.url for each in tx.databases.everyones()],
            (hook.address, hook.status_url, hook.secret),
            (peer.connection.url, peer.key),
        )


@pytest.fixture
def released(tmp_path):
    """A folder with plain secrets in its rows, its free pages and its log, as a killed server may leave it."""
    live = stored_folder("0008", tmp_path / "live")
    with closing(sqlite3.connect(live / "catalog.db")) as database:
        database.executescript(f"""
            PRAGMA journal_mode=WAL; PRAGMA secure_delete=OFF;
            INSERT INTO preferences VALUES ('old', '"{"tangerine" * 100_000}"');
            DELETE FROM preferences WHERE name = 'old'; PRAGMA wal_checkpoint(TRUNCATE); {AS_RELEASED}""")
        home = shutil.copytree(live, tmp_path / "home")
    assert len(files_holding(home, WORD)) == 2
    return home


def test_a_released_folders_secrets_are_whole_and_leave_no_plain_copy(released):
    with Citewell(released, **PLAIN) as kb:
        assert secrets_of(kb) == SECRETS and files_holding(released, WORD) == []


def test_new_secrets_are_in_no_file_even_after_use(tmp_path, write):
    with Hook() as hook, Citewell(tmp_path / "home", **PLAIN) as kb:
        kb.add(write("pay.md", "The annual bonus is 8%."), readers=["everyone"])
        secret = kb.set_destination("hook", f"{hook.address}/tangerine", "everyone").secret
        kb.save_template("pay", {"title": "Pay", "sections": [{"heading": "Bonus", "question": "What is the bonus?"}]})
        if kb.send(kb.report(template="pay").id, "hook", format="md").status == "waiting":
            kb.decide(kb.approvals()[0].id, approve=True)
        assert len(hook.received) == 1
        with kb._services.stores.catalog.write() as tx:
            tx.preferences.put("chat_model", MODEL)
            tx.databases.add("default", "shop", DATABASE)
            tx.connections.put("default", ConnectionRow(Connection(name="crm", kind="mcp", url=PEER), "key-tangerine"))
        assert secrets_of(kb) == (*SECRETS[:2], (f"{hook.address}/tangerine", None, secret), SECRETS[3])
        assert files_holding(tmp_path / "home", WORD) == files_holding(tmp_path / "home", secret.encode()) == []


def test_a_backup_holds_neither_secret_nor_key_and_is_restored_with_the_key_or_without_secrets(released, tmp_path):
    Citewell(released, **PLAIN).close()
    key_file, backup = released / "files" / "secret.key", tmp_path / "backup.zip"
    assert "secret.key" in citewell(released, "backup", backup).stdout.replace("\n", "")
    with ZipFile(backup) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert WORD not in contents and key_file.read_bytes().strip() not in contents

    for given, cause in ((None, f"{', '.join(NAMED)}.*--key-file"), (backup, "does not hold a key")):
        with pytest.raises(CitewellError, match=cause):
            restore(load_settings(home=tmp_path / "new", **PLAIN), backup, key_file=given)
    (tmp_path / "copy.key").write_bytes(f"{key_file.read_text().strip()}\r\n".encode("utf-8-sig"))
    assert citewell(tmp_path / "new", "restore", backup, "--key-file", "copy.key", **VARIABLES).returncode == 0
    with Citewell(tmp_path / "new", **PLAIN) as kb:
        assert secrets_of(kb) == SECRETS

    done = citewell(tmp_path / "bare", "restore", backup, "--without-secrets", "--json", **VARIABLES)
    assert json.loads(done.stdout)["removed"] == NAMED
    with Citewell(tmp_path / "bare", **PLAIN) as kb:
        for kind, left in (("destinations", "hr"), ("connections", "desk")):
            assert [each["name"] for each in over_http(kb, "GET", kind)[kind]] == [left]
        assert kb.databases() == [] and kb.documents()


def test_a_missing_key_is_refused_and_the_key_can_be_changed(released):
    Citewell(released, **PLAIN).close()
    key_file = released / "files" / "secret.key"
    Citewell(released, secret_key="n" * 32, **PLAIN).close()
    key_file.unlink()
    for wrong in ({}, {"secret_key": "w" * 32}):
        with pytest.raises(CitewellError, match=", ".join(NAMED)) as caught:
            Citewell(released, **wrong, **PLAIN)
        assert caught.value.code == "wrong_secret_key"
    with Citewell(released, secret_key="n" * 32, **PLAIN) as kb:
        assert secrets_of(kb) == SECRETS and not key_file.exists()


def test_a_move_and_a_restore_over_the_same_files_keep_the_key(released, tmp_path, database_server):
    shared = {"database_url": database_server.new_database(), "files_url": str(tmp_path / "shared"), **PLAIN}
    move(load_settings(home=released, **shared))
    with Citewell(tmp_path / "another machine", **shared) as kb:
        assert secrets_of(kb) == SECRETS and files_holding(released, WORD) == []
        back_up(kb._services.settings, tmp_path / "backup.zip")
    (tmp_path / "shared" / "owner").unlink()
    shared["database_url"] = database_server.new_database()
    restore(load_settings(home=tmp_path / "restored", **shared), tmp_path / "backup.zip")
    with Citewell(tmp_path / "restored", **shared) as kb:
        assert secrets_of(kb) == SECRETS


def test_plain_secrets_in_postgresql_leave_its_tables_files(tmp_path, write, database_server):
    url = database_server.new_database()
    name = url.split("/")[3].split("?")[0]
    [(oid,)] = database_server.execute(f"SELECT oid FROM pg_database WHERE datname = '{name}'")

    def holding():
        database_server.execute("CHECKPOINT")
        return files_holding(Path(database_server.folder, "data", "base", str(oid)), WORD)

    with Citewell(tmp_path / "home", database_url=url, **PLAIN) as kb:
        kb.add(write("pay.md", "The annual bonus is 8%."))
    database_server.execute(AS_RELEASED, name)
    assert len(holding()) == 4
    with Citewell(tmp_path / "home", database_url=url, **PLAIN) as kb:
        assert secrets_of(kb) == SECRETS and holding() == []
