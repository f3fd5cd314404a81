"""From one machine to PostgreSQL, and backups between the two."""

import json

import pytest

from citewell import Citewell, CitewellError, InvalidInput, Principal, Unavailable
from citewell.app.maintenance.backup import back_up
from citewell.app.maintenance.move import move
from citewell.app.maintenance.restore import restore
from citewell.core.errors import Outage
from citewell.core.principal import ADMIN
from citewell.core.settings import load_settings
from citewell.runs.service import new_run
from citewell.store.jobs import Jobs
from tests.receivers import Mailbox
from tests.serving import KEYWORDS_ONLY, over_http
from tests.support import citewell, long_text, stored_folder, until


def replies(kb):
    questions = ("How often is the pump in unit 3 serviced?", "What is the annual bonus?", "Who won the cup?")
    answers = [kb.ask(each, principal=who) for each in questions for who in (ADMIN, Principal("bo"))]
    return [(answer.text, answer.citations) for answer in answers], kb.sql("SELECT sum(amount) FROM sales").rows


def test_a_move_and_a_backup_of_it_give_the_same_answers_and_go_on_working(tmp_path, write, database_server):
    home, url, files = stored_folder("0004", tmp_path / "home"), database_server.new_database(), tmp_path / "shared"
    with Citewell(home) as kb:
        kb.add(write("pumps.md", long_text(5)))
        before, head = replies(kb), over_http(kb, "GET", "audit/verify")["head"]
        with pytest.raises(Unavailable, match="in use"):
            move(load_settings(home=home, database_url=url))
    with pytest.raises(Unavailable, match="citewell move"):
        Citewell(home, database_url=url)
    moved = citewell(home, "move", "--json", CITEWELL_DATABASE_URL=url, CITEWELL_FILES_URL=str(files))
    assert json.loads(moved.stdout)["passages"] > 5
    assert json.loads(moved.stdout)["left"] == f"{home / 'catalog.moved.db'} and {home / 'files'}"
    with pytest.raises(Unavailable, match="moved to PostgreSQL"):
        Citewell(home)
    with pytest.raises(Unavailable, match="FILES_URL"):
        Citewell(tmp_path / "another machine", database_url=url)

    shared = {"database_url": url, "files_url": str(files)}
    with Mailbox() as mail, Citewell(tmp_path / "another machine", smtp_url=mail.url, **shared) as kb:
        assert replies(kb) == before and over_http(kb, "GET", "audit/verify", params={"head": head})["intact"]
        assert kb._services.access.accounts.authenticate("cw_ana").name == "ana"
        assert kb.decide(kb.approvals()[0].id, approve=True).result["status"] == "done"
        kb.delete(kb.add(write("new.md", "Ids go on from the old ones.")).document_id)
        assert back_up(kb._services.settings, tmp_path / "backup.zip").missing == []
    with pytest.raises(CitewellError, match="holds data already"):
        restore(load_settings(home=tmp_path / "over", **shared), tmp_path / "backup.zip")
    for name, target in (("laptop", {}), ("staging", {"database_url": database_server.new_database()})):
        restore(load_settings(home=tmp_path / name, **target), tmp_path / "backup.zip")
        with Citewell(tmp_path / name, **target) as kb:
            assert replies(kb) == before and over_http(kb, "GET", "audit/verify", params={"head": head})["intact"]
            assert all(map(kb._services.stores.files.has, (each.versions[0].sha256 for each in kb.documents())))


def test_two_installations_cannot_share_files_until_one_is_given_up(tmp_path, write, database_server):
    files = {"files_url": str(tmp_path / "files"), **KEYWORDS_ONLY}
    with Citewell(tmp_path / "first", **files) as kb:
        kb.add(write("pumps.md", "The pump is serviced in May."))
        back_up(kb._services.settings, tmp_path / "backup.zip")
    with pytest.raises(Unavailable, match="another installation"):
        Citewell(tmp_path / "second", database_url=database_server.new_database(), **files)
    with pytest.raises(Unavailable, match="another installation"):
        restore(load_settings(home=tmp_path / "third", **files), tmp_path / "backup.zip")
    (tmp_path / "files" / "owner").unlink()
    restore(load_settings(home=tmp_path / "third", **files), tmp_path / "backup.zip")
    assert not list((tmp_path / "third" / "files").glob("??/*"))
    Citewell(tmp_path / "third", **files).close()
    url = database_server.new_database()
    assert move(load_settings(home=tmp_path / "third", database_url=url, **files)).passages == 1
    with pytest.raises(Unavailable, match="another installation"):
        Citewell(tmp_path / "first", **files)


def test_a_shared_index_changes_its_place_only_by_a_move(tmp_path, write, database_server):
    usual = {"database_url": database_server.new_database(), **KEYWORDS_ONLY}
    other = {"index_url": database_server.new_database(), **usual}
    with Citewell(tmp_path, **usual) as kb:
        kb.add(write("pumps.md", "The pump is serviced in May."))
    with pytest.raises(Unavailable, match="same CITEWELL_INDEX_URL"):
        Citewell(tmp_path, **other)
    Citewell(tmp_path, index_url=usual["database_url"], **usual).close()
    assert move(load_settings(home=tmp_path, **other)).passages == 1
    with Citewell(tmp_path, **other) as kb:
        kb.add(write("valves.md", "The valve is serviced in June."))
    assert move(load_settings(home=tmp_path, **usual)).passages == 2


def test_a_run_whose_caller_met_an_outage_goes_on(tmp_path, write, database_server, monkeypatch):
    with Citewell(tmp_path, database_url=database_server.new_database(), **KEYWORDS_ONLY) as kb:
        kb.add(write("pumps.md", "The pump is serviced in May."))

        def once(*_):
            monkeypatch.undo()
            raise Outage("The index does not answer.")

        monkeypatch.setattr(kb._services.stores.index, "by_terms", once)
        with pytest.raises(Unavailable, match="goes on") as caught:
            kb.ask("When is the pump serviced?")
        until(lambda: kb.run(caught.value.run_id).status == "succeeded")


def test_a_database_from_a_newer_release_or_out_of_reach_is_one_message(tmp_path, database_server):
    url = database_server.new_database()
    Citewell(tmp_path, database_url=url, **KEYWORDS_ONLY).close()
    database_server.execute("UPDATE alembic_version SET version_num = '9999'", url.split("/")[3].split("?")[0])
    for wrong, kind, cause in (
        (url, Unavailable, "newer Citewell"),
        (database_server.url("absent"), Unavailable, '"absent" does not exist.*DATABASE_URL'),
        ("mysql://bo:hunter2@nowhere/db", InvalidInput, "not a PostgreSQL URL"),
    ):
        with pytest.raises(kind, match=cause) as caught:
            Citewell(tmp_path, database_url=wrong)
        assert "hunter2" not in str(caught.value)
    assert list((tmp_path / "processes").iterdir()) == []


def test_workers_are_offered_the_tenants_jobs_in_turns_and_each_run_once(tmp_path, database_server):
    with Citewell(tmp_path, database_url=database_server.new_database(), **KEYWORDS_ONLY) as kb:
        catalog = kb._services.stores.catalog
        jobs = Jobs(catalog)
        with catalog.write() as tx:
            runs = [new_run(tx, Principal("ana", tenant=tenant), "ingest", {}) for tenant in "aaaabbc"]
        for run in runs * 2:
            jobs.defer(run, "ingest")
        with catalog.reading() as connection:
            offered = connection.exec_driver_sql(
                "SELECT args->>'tenant' FROM procrastinate_jobs ORDER BY priority DESC, id"
            )
            assert "".join(offered.scalars()) == "abcabaa"
