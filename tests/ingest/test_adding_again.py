"""Adding files again takes nothing out of force, and opens nothing to more readers."""

import json
from datetime import date

import pytest

from citewell import Citewell, Principal, StateConflict
from citewell.ingest.formats import MANIFEST
from tests.serving import KEYWORDS_ONLY
from tests.support import citewell, problem, stored_folder, texts

OLD, NEW = "Refunds are paid within 14 days.", "Refunds are paid within 30 days."


def readers(firm, upload):
    return firm.document(upload.document_id).readers


@pytest.mark.parametrize("start", ["2020-01-01", "2099-01-01"])
def test_a_folders_start_date_is_only_for_its_new_and_changed_files(server, write, start):
    def run(*arguments):
        return citewell(server.home, *arguments, "--collection", f"again-{start}").stdout

    write("rules/same.md", OLD)
    folder = write("rules/changed.md", OLD).parent
    run("add", folder)
    write("rules/changed.md", NEW)
    assert run("add", folder, "--effective-from", start).count("keeps its dates") == 1
    listed = json.loads(run("list", "--json"))["documents"]
    starts = {each["key"]: [version["effective_from"] for version in each["versions"]] for each in listed}
    assert starts == {"rules/same.md": [None], "rules/changed.md": [None, start]}
    assert f"from {start} to no end" in run("dates", "rules/same.md", "--effective-from", start)
    for each in listed:
        server.admin.delete(f"/v1/documents/{each['id']}")


@pytest.mark.parametrize(
    "dates",
    [
        {"effective_from": "2099-01-01"},
        {"effective_to": "2025-06-01"},
        {"effective_from": "2020-01-01"},
    ],
    ids=["starts later", "has ended", "comes before the older version"],
)
def test_an_unchanged_file_keeps_its_dates_if_others_would_take_it_out_of_force(firm, dates):
    firm.add("refunds.md", OLD, effective_from="2024-01-01")
    firm.add("refunds.md", NEW, effective_from="2025-01-01")
    assert firm.add("refunds.md", NEW, **dates).dates_kept
    assert texts(firm.search("refund")) == NEW


def test_a_batchs_start_date_leaves_an_unchanged_files_past_alone(company):
    company.add("refunds.md", OLD)
    sent = company.post(
        "/v1/documents/batch", files={"files": ("refunds.md", OLD)}, data={"effective_from": "2020-01-01"}
    )
    assert sent.json()["files"][0]["upload"]["dates_kept"] and company.found("refund", as_of="2019-01-01") == OLD


def test_a_date_that_the_manifest_states_corrects_an_unchanged_file(firm, write):
    folder = write("rules/refunds.md", OLD).parent
    firm.sync(folder)
    write(f"rules/{MANIFEST}", '["refunds.md"]\neffective_from = 2099-01-01')
    assert not firm.sync(folder).files[0].upload.dates_kept
    assert firm.documents()[0].versions[0].effective_from == date(2099, 1, 1)


def test_clearing_a_start_that_changes_todays_version_has_to_be_confirmed(firm):
    firm.add("refunds.md", OLD)
    added = firm.add("refunds.md", NEW, effective_from="2099-01-01")
    with pytest.raises(StateConflict, match="in force at once"):
        firm.set_dates(added.document_id, 2, effective_from=None)
    assert texts(firm.search("refund")) == OLD
    assert firm.set_dates(added.document_id, 2, effective_from=None, confirm=True).in_force
    firm.set_dates(added.document_id, 2, effective_from="2025-01-01")
    firm.set_dates(added.document_id, 1, effective_from="2024-01-01")
    with pytest.raises(StateConflict, match="no longer the one in force"):
        firm.set_dates(added.document_id, 2, effective_from="")
    assert firm.set_dates(added.document_id, 1, effective_from=None).effective_from is None


def test_a_file_with_a_restricted_documents_name_is_not_published_by_default(firm, write):
    folder = write("policies/Übersicht.md", OLD).parent
    [first] = firm.add_folder(folder)
    firm.share(first.upload.document_id, ["group:hr"])
    alone = firm.add("u\u0308bersicht.MD", NEW, collection="elsewhere")
    assert alone.readers_limited and readers(firm, alone) == ["group:hr"]
    [moved] = firm.add_folder(write("policies 2027/hr/Übersicht.md", NEW).parent.parent)
    assert readers(firm, moved.upload) == ["group:hr"]
    assert firm.search("refund", principal=firm.member("ana")).hits == []
    assert readers(firm, firm.add("Übersicht.md", NEW, readers=["everyone"])) == ["everyone"]


@pytest.mark.parametrize("way", ["add_folder", "sync"])
def test_a_restricted_file_that_is_renamed_in_its_folder_is_not_published(firm, write, way):
    path = write("policies/pay.md", OLD)
    getattr(firm, way)(path.parent)
    firm.share(firm.documents()[0].id, ["group:hr"])
    path.rename(path.with_name("pay 2027.md"))
    write("policies/news.md", NEW)
    getattr(firm, way)(path.parent)
    stored = {each.key: each.readers for each in firm.documents()}
    assert (stored["policies/pay 2027.md"], stored["policies/news.md"]) == (["group:hr"], ["everyone"])


def test_a_colleagues_private_file_or_an_attachment_restricts_no_namesake(firm):
    ana, bo = firm.member("ana"), firm.member("bo")
    firm.add("notes.md", OLD, readers=[], principal=ana)
    firm.add("notes.md", OLD, readers=[], key="attached/1234567890/notes.md", collection="personal:boss")
    for principal in (bo, firm.admin):
        assert readers(firm, firm.add("notes.md", NEW, principal=principal)) == ["everyone"]


def test_the_preview_says_what_the_upload_then_does_and_nothing_of_an_unreadable_documents_readers(company):
    ana = company.new_user("ana")
    company.put("/v1/collections/team", json={"writers": ["user:ana"]})
    company.add("pay.md", OLD, key="hr/pay.md", collection="team", readers=["group:hr", "group:board"])

    def preview(caller, default, collection="team"):
        asked = {"keys": ["hr/pay.md", "pay.md", "news.md"], "collection": collection, "default_readers": default}
        return caller.post("/v1/documents/preview", json=asked)

    def shown(caller, *default):
        files = preview(caller, default).json()["files"]
        return [(each["is_new"], each["readers"], len(each["namesakes"])) for each in files]

    wider = ["group:HR", "group:sales"]
    assert shown(company, *wider) == [
        (False, ["group:hr", "group:board"], 0),
        (True, ["group:HR"], 1),
        (True, wider, 0),
    ]
    assert shown(ana, "everyone") == [(False, None, 0), (True, [], 0), (True, ["everyone"], 0)]
    problem(preview(ana, [], "shared"), 403, "forbidden")
    added = ana.add("pay.md", NEW, collection="team", default_readers="everyone")
    assert ana.get(f"/v1/documents/{added['document_id']}").json()["readers"] == []


def test_a_restricted_document_of_an_earlier_release_protects_its_namesakes(tmp_path, write):
    with Citewell(stored_folder("0001", tmp_path / "home"), **KEYWORDS_ONLY) as kb:
        [bonus] = [each for each in kb.documents() if each.key == "bonus"]
        added = kb.add(write(bonus.versions[0].filename.upper(), NEW))
        assert added.readers_limited and kb.search("refund", principal=Principal("ana")).hits == []
