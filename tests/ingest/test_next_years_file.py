"""A new version under another name is recognised by its text, kept from new readers, and can be merged."""

from datetime import date

import pytest

from citewell import Citewell, NotFound, StateConflict
from citewell.core.documents import UploadFields
from tests.support import citewell, pdf, problem, texts


def policy(year, rate, extra=""):
    return (
        f"# Travel policy {year}\n\nApproved by the board on 12 November {year - 1}. "
        f"This policy takes effect on 1 March {year}.\n\n"
        f"## Hotels\n\nA hotel may cost up to {rate} euros a night. Book it through the travel desk a week ahead.\n\n"
        "## Trains\n\nStaff travel in second class, and keep each ticket for their expense claim. "
        f"A manager approves any journey that needs a flight. {extra}"
    )


OLD, NEW = policy(2020, 120), policy(2021, 140, "Taxis are refunded after ten at night.")
CANTEEN = "# Canteen\n\nThe canteen opens at noon, serves two warm dishes, and closes on public holidays each year."
QUESTION = "How much may a hotel cost a night?"


def test_a_new_version_is_offered_with_the_start_that_it_states_and_merged(firm):
    ana = firm.member("ana")
    old, other = firm.add("Travel policy 2020.md", OLD), firm.add("canteen.md", CANTEEN)
    new = firm.add("scan 0042 FINAL.md", NEW)
    hints = firm.version_hints(new.document_id)
    assert (hints.likely_version_of.document_id, hints.likely_version_of.may_merge) == (old.document_id, True)
    assert (hints.stated_start.day, hints.stated_start.quote) == (
        date(2021, 3, 1),
        "This policy takes effect on 1 March 2021.",
    )
    assert [firm.version_hints(each.document_id).likely_version_of for each in (old, other)] == [None, None]
    merged = firm.merge(new.document_id, old.document_id, effective_from=hints.stated_start.day)
    assert (merged.title, [each.in_force for each in merged.versions]) == ("Travel policy 2021", [False, True])
    answer = firm.ask(QUESTION, principal=ana)
    assert "140" in answer.text and not answer.conflicts
    assert "120" in texts(firm.search(QUESTION, as_of="2021-02-28", documents=[old.document_id], principal=ana))
    assert [each.decision for each in firm.audit(search="scan 0042 FINAL.md", action="document")] == ["merged", "added"]


def test_a_korean_start_date_is_told_from_the_day_of_approval(firm):
    text = "# 출장 규정\n\n2026년 11월 12일 이사회에서 승인되었다.\n\n## 부칙\n\n이 규정은 2027년 1월 1일부터 시행한다."
    assert firm.version_hints(firm.add("출장.md", text).document_id).stated_start.day == date(2027, 1, 1)
    party = firm.add("party.md", "The summer party is on 12 July 2027. Claims are due by 31 March 2027.")
    assert firm.version_hints(party.document_id).stated_start is None


def test_a_start_date_is_offered_without_the_check_models(tmp_path, write):
    unused = dict.fromkeys(("check_model", "multilingual_check_model", "embedding_model"), "none")
    with Citewell(tmp_path / "home", **unused) as kb:
        assert kb.version_hints(kb.add(write("a.md", NEW)).document_id).stated_start.day == date(2021, 3, 1)


def test_answers_that_cite_a_merged_document_stay_open_and_follow_its_new_home(firm):
    hr = firm.member("hana", "hr")
    old, new = (firm.add(name, text, readers=["group:hr"]) for name, text in (("a.md", OLD), ("b.md", NEW)))
    answer = firm.ask(QUESTION, documents=[new.document_id], principal=hr)
    firm.merge(new.document_id, old.document_id)

    def reply():
        return firm.messages(answer.conversation_id, principal=hr)[-1]

    assert reply().answer.citations == answer.citations != []
    assert "140" in str(firm.blocks(new.document_id, 1, principal=hr))
    assert firm.document(new.document_id, principal=hr).versions[1].formerly[0].document_id == new.document_id
    assert (firm.dependents(old.document_id, 1).answers, firm.dependents(old.document_id, 2).answers) == (0, 1)
    firm.share(old.document_id, [])
    assert reply().withheld
    with pytest.raises(NotFound):
        firm.blocks(new.document_id, 1, principal=hr)
    firm.delete(old.document_id)
    with firm.kb._services.stores.catalog.read() as tx:
        assert tx.runs.get(reply().run_id).result is None


def test_a_filter_on_a_merged_document_follows_it_for_those_who_may_read_it(firm):
    ana, hr = firm.member("ana"), firm.member("hana", "hr")
    old, new = firm.add("a.md", OLD, readers=["group:hr"]), firm.add("b.md", NEW, readers=["everyone"])
    firm.merge(new.document_id, old.document_id)
    assert "140" in firm.ask(QUESTION, documents=[new.document_id], principal=hr).text
    assert "140" in texts(firm.search(QUESTION, documents=[new.document_id], principal=hr))
    assert firm.search(QUESTION, documents=[new.document_id], principal=ana).hits == []


def test_a_merge_that_opens_a_file_to_more_people_has_to_be_confirmed(firm):
    ana = firm.member("ana")
    old, new = firm.add("a.md", OLD), firm.add("b.md", NEW, readers=["group:hr"])
    with pytest.raises(StateConflict, match="open its versions to everyone"):
        firm.merge(new.document_id, old.document_id)
    assert "140" not in texts(firm.search(QUESTION, principal=ana))
    firm.merge(new.document_id, old.document_id, confirm=True)
    assert "140" in texts(firm.search(QUESTION, principal=ana))


def test_adding_the_folder_again_after_a_merge_changes_nothing(firm, write):
    write("rules/2020.md", OLD)
    folder = write("rules/2021.md", NEW).parent
    old, new = (each.upload.document_id for each in firm.add_folder(folder))
    merged = firm.merge(new, old, effective_from="2021-03-01")
    assert [each.upload.version for each in firm.add_folder(folder)] == [1, 2] and firm.documents() == [merged]


def test_no_hint_names_a_document_that_the_uploader_cannot_read(firm):
    ana = firm.member("ana")
    firm.add("secret.md", OLD, readers=["group:hr"])
    hers = firm.add("mine.md", NEW, principal=ana)
    assert firm.version_hints(hers.document_id, principal=ana).likely_version_of is None and not hers.readers_limited
    assert firm.version_hints(hers.document_id).likely_version_of.key == "secret.md"


def test_documents_from_one_template_are_not_versions_of_each_other(firm):
    for name in ("Ana", "Bo", "Cy", "Di"):
        added = firm.add(f"{name}.md", f"{OLD} Signed by {name}.")
    assert firm.version_hints(added.document_id).likely_version_of is None


@pytest.mark.parametrize("way", ["add_folder", "sync"])
def test_a_restricted_file_that_is_both_renamed_and_changed_is_not_published(firm, write, way):
    path = write("rules/travel.md", OLD)
    getattr(firm, way)(path.parent)
    firm.share(firm.documents()[0].id, ["group:hr"])
    path.unlink()
    write("rules/trips.pdf", pdf(NEW)), write("rules/canteen.md", CANTEEN)
    done = getattr(firm, way)(path.parent)
    limited = {each.key: each.upload.readers_limited for each in getattr(done, "files", done)}
    assert limited == {"rules/trips.pdf": True, "rules/canteen.md": False}
    assert [each.key for each in firm.documents(principal=firm.member("ana"))] == ["rules/canteen.md"]
    assert "140" in texts(firm.search(QUESTION, principal=firm.member("hana", "hr")))


def test_default_readers_get_a_file_only_once_it_has_been_read(firm, write):
    services, ana = firm.kb._services, firm.member("ana")
    with write("travel.md", NEW).open("rb") as stream:
        added = services.documents.uploads.accept(
            firm.admin, stream, "travel.md", UploadFields(), default_readers=["everyone"]
        )
    with pytest.raises(NotFound):
        services.documents.contents.original(ana, added.document_id, 1)
    firm.wait(added.run_id)
    assert firm.document(added.document_id, principal=ana).readers == ["everyone"]


def test_the_preview_knows_a_renamed_copy_by_its_hash(company):
    stored = company.add("pay.md", OLD, readers=["group:hr"])
    sha256 = company.get(f"/v1/documents/{stored['document_id']}").json()["versions"][0]["sha256"]
    asked = {"keys": ["copy.md", "new.md"], "sha256": {"copy.md": sha256}, "default_readers": ["everyone"]}
    files = company.post("/v1/documents/preview", json=asked).json()["files"]
    assert [each["readers"] for each in files] == [["group:hr"], ["everyone"]]
    itself = {"into": stored["document_id"]}
    problem(company.post(f"/v1/documents/{stored['document_id']}/merge", json=itself), 422, "invalid_input")


def test_the_command_that_adds_a_file_offers_the_merge(server, write):
    def run(*arguments):
        done = citewell(server.home, *arguments, "--collection", "travel")
        return done.stdout + done.stderr

    run("add", write("2020.md", OLD))
    offer = run("add", write("2021 v2.md", NEW)).partition("To make it one: citewell")[2].split()
    assert "now version 2 of 2020.md, in force from 2021-03-01" in run(*offer)
    assert "trips.md is titled 'Trips'" in run("edit", "2020.md", "--key", "trips.md", "--title", "Trips")
    assert "deleted: 1." in run("bulk", "--search", "2021 v2", "--delete")
    assert "Deleted the collection" in citewell(server.home, "collections", "delete", "travel").stdout
