"""Renaming, moving and handing over documents keeps what cites them, and opens them to nobody unasked."""

import pytest

from citewell import Forbidden, InvalidInput, StateConflict
from citewell.core.documents import DocumentEdit, DocumentQuery, Folder
from tests.support import problem, texts

OLD, NEW = "Refunds are paid within 14 days.", "Refunds are paid within 30 days."


def changes(firm):
    return [(each.decision, each.why) for each in reversed(firm.audit(action="document"))]


def test_a_renamed_and_moved_document_keeps_its_versions_readers_and_answers(firm):
    hr, ana = firm.member("hana", "hr"), firm.member("ana")
    firm.add("refunds.md", OLD, readers=["group:hr"])
    added = firm.add("refunds.md", NEW, effective_from="2099-01-01")
    answer = firm.ask("Within how many days are refunds paid?", principal=hr)
    moved = firm.change_document(added.document_id, key="sales/returns.md", title="Returns", collection="Sales")
    assert (moved.key, moved.title, moved.collection, len(moved.versions)) == (
        "sales/returns.md",
        "Returns",
        "sales",
        2,
    )
    [hit] = firm.search("refund", collection="sales", principal=hr).hits
    assert (hit.source.key, hit.source.title) == ("sales/returns.md", "Returns")
    assert firm.search("refund", collection="shared").hits == firm.search("refund", principal=ana).hits == []
    assert firm.messages(answer.conversation_id, principal=hr)[-1].answer.citations == answer.citations != []
    assert firm.add("returns.md", OLD + " Always.", key="sales/returns.md", collection="sales").version == 3
    assert firm.change_document(added.document_id, title="").title == "returns"
    assert ("moved", "from shared to sales") in changes(firm)
    assert [len(firm.audit(search=key)) > 0 for key in ("refunds.md", "sales/returns.md")] == [True, True]


def test_a_new_owner_gains_the_document_and_the_old_one_loses_it(firm):
    ana, bo = firm.member("ana"), firm.member("bo")
    added = firm.add("refunds.md", OLD, readers=[], principal=ana)
    assert firm.change_document(added.document_id, owner="bo", principal=ana).owner == "bo"
    assert texts(firm.search("refund", principal=bo)) == OLD and firm.search("refund", principal=ana).hits == []
    assert changes(firm)[-1] == ("transferred", "from ana to bo")


def test_only_a_writer_of_the_collection_chooses_a_key_in_it(firm):
    ana = firm.member("ana")
    added = firm.add("refunds.md", OLD)
    firm.change_document(added.document_id, owner="ana")
    for edit in ({"key": "salaries 2027.xlsx"}, {"collection": "board"}, {"collection": "personal:bo"}):
        with pytest.raises(Forbidden):
            firm.change_document(added.document_id, principal=ana, **edit)
    assert firm.change_document(added.document_id, collection="personal:ana", principal=ana).readers == ["everyone"]


def test_a_refused_edit_changes_nothing(firm, write):
    first, _ = firm.add("a.md", OLD, readers=[]), firm.add("b.md", NEW)
    before = firm.documents()
    with pytest.raises(StateConflict, match="already has a document"):
        firm.change_document(first.document_id, key="b.md", owner="ana")
    with pytest.raises(InvalidInput):
        firm.change_document(first.document_id, key=" ")
    assert firm.documents() == before and firm.search("14", principal=firm.member("ana")).hits[0].source.key == "b.md"
    [synced] = firm.sync(write("drive/c.md", OLD).parent).files
    with pytest.raises(StateConflict, match="next sync would undo"):
        firm.change_document(synced.upload.document_id, key="d.md")


def test_many_documents_change_with_one_flush_and_a_refusal_stops_no_other(firm, monkeypatch):
    ana, services, flushes = firm.member("ana"), firm.kb._services, []
    hers = [firm.add(f"{n}.md", f"Depot {n} opens at {n}.", readers=[], principal=ana).document_id for n in range(3)]
    others = [firm.add("open.md", OLD).document_id, firm.add("closed.md", NEW, readers=[]).document_id]
    monkeypatch.setattr(services.stores.index, "flush", lambda: flushes.append(1))
    edits = dict.fromkeys([*others, *hers], DocumentEdit(add_readers=["group:ops"]))
    refused = services.documents.library.change_many(ana, edits)
    assert {at: each.status for at, each in refused.items()} == dict(zip(others, (403, 404), strict=True))
    assert len(flushes) == 1 and len(firm.search("depot", principal=firm.member("bo", "ops")).hits) >= 3


def test_the_api_refuses_an_owner_who_is_no_user(company):
    company.new_user("Ana")
    path = f"/v1/documents/{company.add('refunds.md', OLD)['document_id']}"
    problem(company.patch(path, json={"owner": "anna"}), 422, "bad_owner")
    assert company.patch(path, json={"owner": "ana", "expected": {"title": ""}}).json()["owner"] == "Ana"


def keys(documents):
    return sorted(each.key for each in documents)


def test_documents_are_found_by_folder_reader_owner_state_and_any_versions_name(firm):
    ana = firm.member("Ana")
    firm.add("a.md", "# Leave 2020\n\nLeave is 25 days.", key="hr/leave/a.md", readers=["group:HR"])
    firm.add("urlaub.md", "# Leave 2099\n\nLeave is 30 days.", key="hr/leave/a.md", effective_from="2099-01-01")
    firm.add("b.md", OLD, key="HR/b.md", effective_from="2099-01-01")
    firm.add("c.md", NEW, key="hr_old/c.md", principal=ana)
    [leave] = firm.documents(folder="hr/")
    assert leave.title == "Leave 2020" and firm.documents(search="URLAUB") == firm.documents(reader="group:hr") == [
        leave
    ]
    assert (keys(firm.documents(owner="ana")), keys(firm.documents(in_force=False))) == (["hr_old/c.md"], ["HR/b.md"])
    library = firm.kb._services.documents.library
    assert [each.path for each in library.folders(ana, DocumentQuery())] == ["HR", "hr_old"]
    assert library.folders(firm.admin, DocumentQuery(folder="hr")) == [Folder("hr/leave", 1)]


def test_members_are_not_shown_documents_with_nothing_to_read(firm):
    ana, writer = firm.member("ana"), firm.member("wes")
    firm.set_collection("shared", writers=["user:wes"])
    firm.withdraw(firm.add("gone.md", OLD).document_id, 1)
    with pytest.raises(InvalidInput):
        firm.add("broken.pdf", b"%PDF-1.7 and no more", readers=["everyone"])
    assert firm.documents(principal=ana) == [] and keys(firm.documents(principal=writer)) == ["broken.pdf", "gone.md"]


def test_a_collections_readers_go_to_new_documents_alone_and_never_over_a_choice(firm):
    before = firm.add("before.md", OLD, collection="hr", readers=[])
    firm.set_collection("hr", readers=["group:hr"])
    firm.add("after.md", NEW, collection="hr"), firm.add("chosen.md", "Pay is due.", collection="hr", readers=[])
    firm.change_document(firm.add("moved.md", "We are moving.", readers=[]).document_id, collection="hr")
    assert keys(firm.documents(principal=firm.member("hana", "hr"))) == ["after.md"]
    assert firm.documents(principal=firm.member("ana")) == [] == firm.document(before.document_id).readers
    with pytest.raises(InvalidInput, match="personal"):
        firm.set_collection("personal:ana", readers=["everyone"])


def test_a_collection_is_renamed_with_its_documents_and_deleted_only_when_empty(firm):
    added = firm.add("refunds.md", OLD, collection="sales")
    firm.set_instructions("Be brief.", "sales"), firm.set_collection("other")
    with pytest.raises(StateConflict, match="already"):
        firm.rename_collection("sales", "Other")
    with pytest.raises(Forbidden):
        firm.rename_collection("sales", "mine", principal=firm.member("ana"))
    firm.rename_collection("Sales", "Shop")
    assert texts(firm.search("refund", collection="shop")) == OLD and firm.instructions("shop") == "Be brief."
    with pytest.raises(StateConflict, match="still has documents"):
        firm.delete_collection("shop")
    firm.delete(added.document_id), firm.delete_collection("shop")
    said = [(each.decision, each.why) for each in firm.audit(action="collection", search="shop")]
    assert said == [("deleted", ""), ("renamed", "from sales")]


def test_an_upload_to_a_restricted_collections_old_name_is_refused_and_not_shown_to_everyone(firm):
    firm.set_collection("hr", readers=["group:hr"])
    firm.rename_collection("hr", "people")
    with pytest.raises(StateConflict, match="renamed to 'people'"):
        firm.add("refunds.md", OLD, collection="HR")
    firm.set_collection("hr")
    assert firm.document(firm.add("refunds.md", OLD, collection="hr").document_id).collection == "hr"


def test_many_documents_are_shared_dated_and_deleted_in_steps(firm, monkeypatch):
    monkeypatch.setattr("citewell.ingest.documents.bulk.DOCUMENTS_A_CHANGE", 2)
    sales = firm.member("sam", "sales")
    ids = [firm.add(f"{n}.md", f"Depot {n} opens.", readers=["group:sales", "user:bo"]).document_id for n in range(3)]
    assert firm.change_documents(ids[:2], remove_readers=["group:Sales"]).changed == 2
    assert texts(firm.search("depot", principal=sales)) == "Depot 2 opens."
    assert firm.document(ids[0]).readers == ["user:bo"]
    firm.add("1.md", "Something else.", collection="archive")
    moved = firm.change_documents(ids, collection="archive")
    assert (moved.changed, [(each.document_id, each.error.code) for each in moved.refusals]) == (
        2,
        [(ids[1], "key_taken")],
    )
    assert firm.date_documents(ids, effective_to="2020-01-01").changed == 3 and "Depot" not in texts(
        firm.search("depot")
    )
    refused = firm.delete_documents(ids[2:], principal=sales)
    assert (refused.changed, refused.refused) == (0, 1)
    assert firm.delete_documents(ids).changed == 3 and keys(firm.documents()) == ["1.md"]


def test_a_filter_reaches_no_private_file_and_no_more_documents_than_were_counted(company):
    company.new_user("ana").add("diary.md", NEW)
    company.add("a.md", OLD)
    everyone = {"edit": {"readers": ["everyone"]}}
    counted = company.post("/v1/documents/bulk/preview", json={}).json()
    assert (counted["count"], counted["left_out"]) == (1, 1)
    problem(company.post("/v1/documents/bulk", json=everyone), 422, "invalid_input")
    problem(company.post("/v1/documents/bulk", json={"filter": {"folder": "/"}, "delete": True}), 422, "invalid_input")
    problem(company.post("/v1/documents/bulk", json=everyone | {"expected_count": 2}), 409, "changed_meanwhile")
    problem(company.post("/v1/documents/bulk", json={"ids": [], "delete": True}), 422, "invalid_input")
    run = company.ended(company.post("/v1/documents/bulk", json=everyone | {"expected_count": 1}).json()["id"])
    assert run["result"]["changed"] == 1 and company.new_user("bo").found("refund") == OLD


def test_an_erased_user_is_no_longer_among_a_collections_readers(company):
    company.new_user("ana")
    company.put("/v1/collections/hr", json={"readers": ["user:Ana", "group:hr"]}).raise_for_status()
    company.put("/v1/collections/plain", json={}).raise_for_status()
    company.delete("/v1/users/ana").raise_for_status()
    assert [each["readers"] for each in company.get("/v1/collections").json()["collections"]] == [["group:hr"], None]


def test_an_attachment_that_is_moved_to_the_library_no_longer_goes_with_its_conversation(company):
    attached = company.add("a.md", OLD, key="attached/1234567890/a.md", collection="personal:boss", origin="con_1")
    moved = company.patch(f"/v1/documents/{attached['document_id']}", json={"key": "a.md", "collection": "shared"})
    assert (moved.json()["origin"], moved.json()["readers"]) == (None, [])
