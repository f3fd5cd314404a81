"""Erasing someone deletes what was theirs alone, and passes the rest to an heir without their name."""

from types import SimpleNamespace

import pytest

from citewell.store.schema.learning import lesson_sources
from tests.serving import KEYWORDS_ONLY, served
from tests.support import files_holding, problem, until

GUIDE, DIARY = "The boiler is reset with the red lever.", "My boiler at home hides a pistachio."


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("leavers")
    with served(home, **KEYWORDS_ONLY) as running:
        running.home = home
        yield running


@pytest.fixture
def office(site):
    boss = site.new_tenant()
    leaver, heir, colleague = (boss.new_user(name) for name in ("zelda", "bo", "cy"))
    guide = leaver.add("guide.md", GUIDE, readers="everyone")["document_id"]
    diary = leaver.add("diary.md", DIARY)["document_id"]
    return SimpleNamespace(boss=boss, leaver=leaver, heir=heir, colleague=colleague, guide=guide, diary=diary)


def ask(caller, question="How is the boiler reset?", **filters):
    return caller.ended(caller.post("/v1/runs", json={"question": question, **filters}).json()["id"])["id"]


def preview(office):
    return office.boss.get("/v1/users/zelda/erasure").raise_for_status().json()


def erase(office):
    erased = office.boss.delete("/v1/users/zelda", params={"heir": "BO"}).raise_for_status().json()
    wanted = {"action": "erasure", "search": erased["id"]}
    [outcome] = until(lambda: office.boss.get("/v1/audit", params=wanted).json()["entries"])
    assert (outcome["decision"], erased["heir"]) == ("verified", "bo")


def test_a_shared_personal_document_passes_to_the_heir_with_the_answers_made_from_it(site, office):
    taken = office.heir.add("guide.md", "Bo's own notes.", key="inherited/guide.md")
    answered = ask(office.colleague)
    shown = preview(office)
    assert [[each["key"] for each in shown[part]["documents"]] for part in ("goes", "stays")] == [
        ["diary.md"],
        ["guide.md"],
    ]
    assert office.leaver.found("pistachio") == DIARY
    erase(office)
    kept = office.heir.get(f"/v1/documents/{office.guide}").json()
    assert [kept[name] for name in ("owner", "collection", "key", "readers", "may_change")] == [
        *("bo", "personal:bo", "inherited/2/guide.md", ["everyone"], True)
    ]
    assert office.colleague.found("boiler") == office.colleague.found("boiler", collection="personal:bo") == GUIDE
    assert GUIDE in office.colleague.get(f"/v1/runs/{answered}").json()["result"]["text"]
    assert len(office.heir.get(f"/v1/documents/{taken['document_id']}").json()["versions"]) == 1
    assert "zelda" not in office.boss.get("/v1/documents").text + office.boss.get("/v1/collections").text
    assert files_holding(site.home, b"pistachio") == []


def test_approved_lessons_stay_and_none_opens_up_by_losing_a_private_source(site, office):
    def lesson(text, run_id, approved=True):
        made = office.leaver.post("/v1/lessons", json={"run_id": run_id, "text": text}).raise_for_status().json()
        if approved:
            office.boss.post(f"/v1/lessons/{made['id']}", json={"verdict": "approve"}).raise_for_status()
        return made["id"]

    from_guide = ask(office.leaver, documents=[office.guide])
    lesson("The lever is red.", from_guide)
    lesson("The lever is stiff.", from_guide, approved=False)
    lesson("Nuts are kept warm.", ask(office.leaver, "What does my boiler hide?", documents=[office.diary]))
    resting = lesson("Resetting is safe.", from_guide)
    with site.services.stores.catalog.write() as tx:
        # As a proposed query does, which may hold anything that its run read.
        tx.lessons._insert(lesson_sources, lesson_id=resting, document_id=office.diary, version=1)
    assert (preview(office)["goes"]["lessons"], preview(office)["stays"]["lessons"]) == (2, 2)
    erase(office)
    left = office.boss.get("/v1/lessons")
    assert {each["text"]: each["readers"] for each in left.json()["lessons"]} == {
        "The lever is red.": ["everyone"],
        "Resetting is safe.": [],
    }
    assert "zelda" not in left.text
    assert [each["in_use"] for each in office.colleague.get("/v1/lessons").json()["lessons"]] == [True]


def test_handoffs_to_and_from_the_leaver_keep_their_replies_and_nothing_private(site, office):
    def hand(sender, to, run_id):
        return "/v1/handoffs/" + sender.post("/v1/handoffs", json={"run_id": run_id, "to": to}).json()["id"]

    answered, waiting = (hand(office.colleague, "user:zelda", ask(office.colleague)) for _ in range(2))
    office.leaver.post(answered, json={"accept": True, "reply": "Pull it twice."}).raise_for_status()
    given = hand(office.leaver, "user:cy", ask(office.leaver, "Does the boiler with the red lever hide anything?"))
    before = office.colleague.post(given, json={"accept": True, "reply": "I will look."}).json()
    assert before["package"]["filtered"] and preview(office)["stays"]["handoffs"] == 3
    erase(office)
    kept = office.colleague.get(answered).json()
    assert (kept["reply"], kept["to"], kept["decided_by"]) == ("Pull it twice.", "(erased)", None)
    assert office.heir.post(waiting, json={"accept": True}).json()["status"] == "accepted"
    after = office.colleague.get(given).json()
    assert (after["sender"], after["reply"]) == ("bo", "I will look.")
    assert after["package"] == before["package"] | {"trace_id": None}
    assert "zelda" not in office.boss.get("/v1/handoffs").text and files_holding(site.home, b"pistachio") == []
    assert office.boss.get("/v1/runs", params={"everyone": True}).is_success
    office.heir.delete(f"/v1/documents/{office.guide}").raise_for_status()
    assert office.colleague.get(given).json()["package"] is None


def test_an_heir_who_cannot_be_one_is_refused_before_anything_changes(office):
    office.boss.patch("/v1/users/cy", json={"disabled": True})
    for heir in ("nobody", "Zelda", "cy"):
        problem(office.boss.delete("/v1/users/zelda", params={"heir": heir}), 422, "bad_heir")
    problem(office.heir.get("/v1/users/zelda/erasure"), 403, "forbidden")
    assert office.leaver.found("pistachio") == DIARY
    erase(office)
