"""Renaming, moving and handing over documents keeps what cites them, and opens them to nobody unasked."""

import pytest

from citewell import Forbidden, InvalidInput, StateConflict
from citewell.core.documents import DocumentEdit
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
