from dataclasses import replace
from datetime import timedelta

import pytest

from citewell import CitewellError, Forbidden, NotFound
from citewell.context.preferences import stated_in
from citewell.core.feedback import Feedback
from tests.chat_server import Call
from tests.support import codes, offered
from tests.tasks.lessons import NET_SALES, RIGHT, SALES, WRONG, following_the_lesson


@pytest.fixture
def school(office):
    office.add("net_sales.csv", SALES, readers=["group:sales"])
    office.model.script(following_the_lesson)
    office.ana, office.lessons = office.member("ana", "sales"), office.services.agent.lessons
    office.source = office.act(NET_SALES, principal=office.ana)
    office.lesson = office.lessons.propose(office.ana, office.source.id, WRONG, "definition")

    def shown(question=NET_SALES, who=office.ana, **options):
        office.model.requests.clear()
        office.last = office.act(question, principal=who, **options)
        return WRONG in str(office.model.requests)

    office.shown, office.review = (
        shown,
        lambda *verdict, **more: office.lessons.review(office.admin, office.lesson.id, *verdict, **more),
    )
    return office


def test_a_lesson_is_used_only_once_approved_by_those_who_may_read_it_and_is_cited(school):
    assert not school.shown() and school.lessons.listed(school.member("cy", "sales")) == []
    assert school.lesson.versions["prompts"] and [source.key for source in school.lesson.sources] == ["net_sales.csv"]
    with pytest.raises(Forbidden):
        school.lessons.review(school.ana, school.lesson.id, "approve")
    school.review("approve")
    assert school.shown()
    [cited] = [each for each in school.last.result["citations"] if each["kind"] == "lesson"]
    assert (cited["quote"], cited["lesson"]["run_id"]) == (WRONG, school.source.id)
    assert not school.shown(who=school.member("ben")) and not school.shown("Which office has a garden?")
    school.review("confirm", readers=["group:board"])
    assert not school.shown()
    with pytest.raises(NotFound):
        school.lessons.get(school.member("ben"), school.lesson.id)


def test_an_ordinary_question_follows_a_lesson_once_it_is_approved(school):
    school.lesson = school.lessons.propose(school.ana, school.source.id, RIGHT, "definition")
    assert school.ask(NET_SALES, principal=school.ana).text.startswith("The total is 300.")
    school.review("approve")
    answer = school.ask(NET_SALES, principal=school.ana)
    assert answer.text.startswith("The total is 260.")
    assert [each.quote for each in answer.citations if each.lesson] == [RIGHT]


def test_a_lesson_from_a_members_private_file_reaches_an_admin_only_if_that_file_is_named(office):
    ana, lessons = office.member("ana"), office.services.agent.lessons
    office.add("net_sales.csv", SALES, readers=[], principal=ana)
    office.model.script(following_the_lesson)
    lesson = lessons.propose(ana, office.act(NET_SALES, principal=ana).id, WRONG, "definition")
    lessons.review(office.admin, lesson.id, "approve")
    office.model.script("NO_ANSWER")
    for collection, is_shown in ((None, False), ("shared", False), ("personal:ana", True)):
        office.model.requests.clear()
        office.ask(NET_SALES, collection=collection)
        assert (WRONG in str(office.model.requests)) == is_shown, collection


def test_a_query_that_worked_after_one_that_failed_is_proposed_once(school):
    for _ in range(2):
        school.model.script(Call("sql", {"query": "SELECT sum(net) FROM net_sales"}), following_the_lesson)
        school.act(NET_SALES, principal=school.ana)
    [learnt] = [each for each in school.lessons.listed(school.admin) if each.kind == "query"]
    assert (learnt.status, learnt.proposed_by) == ("proposed", "citewell") and "sum(amount)" in learnt.text


@pytest.mark.parametrize("cause", ["confirmed", "unhelpful", "another version"])
def test_a_lesson_fades_until_it_is_confirmed(school, cause):
    school.review("approve")
    if cause == "confirmed":
        with school.services.stores.catalog.write() as tx:
            row = tx.lessons.get(school.admin.tenant, school.lesson.id)
            long_ago = row.lesson.confirmed_at - timedelta(days=200)
            tx.lessons.save(replace(row, lesson=replace(row.lesson, confirmed_at=long_ago)))
    for _ in range(2 * (cause == "unhelpful")):
        assert school.shown()
        school.services.admin.ratings.put(school.ana, school.last.id, Feedback(helpful=False))
    if cause == "another version":
        school.add("net_sales.csv", SALES + "East,1,0\n")
    assert not school.shown() and cause in school.lessons.get(school.admin, school.lesson.id).fading[0]
    assert school.review("confirm").in_use and school.shown()


def test_quarantine_marks_what_used_it_and_keeps_it_from_every_prompt(school):
    school.review("approve")
    school.shown()
    used = school.last
    report = school.report(template={"title": "Net", "sections": [{"heading": "All", "question": NET_SALES}]})
    assert not report.lesson_quarantined
    kept = school.review("quarantine", "It forgets refunds.")
    assert [each.lesson_quarantined for each in school.services.reports.store.listed(school.admin)] == [True]
    assert (kept.text, kept.reason) == (WRONG, "It forgets refunds.") and used.id in kept.used_by
    assert "lesson_quarantined" in codes(school.messages(used.conversation_id, principal=school.ana)[-1].answer)
    assert school.run(school.source.id).result["degraded"] == []
    assert "found wrong" in school.download(report.id, "md").decode()
    school.set_destination("sales", school.mail.address, "group:sales")
    with pytest.raises(CitewellError, match="found wrong"):
        school.send(report.id, "sales")
    assert not school.shown("And in the North?", conversation_id=used.conversation_id)
    assert "earlier_answer" not in str(school.model.requests)


def test_a_correction_is_replayed_with_no_effect_before_it_can_go_live(school):
    school.review("approve")
    school.shown()

    def and_booking(request):
        is_new = "book" in offered(request) and "dry run" not in str(request)
        return Call("book", {"item": "hall"}) if is_new else following_the_lesson(request)

    school.model.script(and_booking)
    cancelled = school.lessons.correct(school.admin, school.lesson.id, RIGHT)
    school.cancel(cancelled.replay_id)
    assert school.lessons.get(school.admin, cancelled.id).status == "rejected"
    corrected = school.lessons.correct(school.admin, school.lesson.id, RIGHT)
    with pytest.raises(CitewellError, match="Wait for its replay"):
        school.lessons.review(school.admin, corrected.id, "approve")
    [replay] = school.services.runs.drive(school.admin, corrected.replay_id).result["replays"]
    assert replay["run_id"] == school.last.id and "300" in replay["before"] and "260" in replay["after"]
    assert (
        school.world.calls == [] and school.approvals() == [] and len(school.conversations(principal=school.ana)) == 2
    )
    school.model.script(following_the_lesson)
    assert "300" in school.act(NET_SALES).result["text"]
    assert school.lessons.review(school.admin, corrected.id, "approve").used_by == []
    assert "260" in school.act(NET_SALES).result["text"]


def test_an_approved_lesson_and_the_answers_that_used_it_outlast_its_asker(school):
    school.services.access.accounts.add_user(school.admin, "ana")
    school.review("approve")
    assert school.shown(who=school.admin)
    school.services.admin.offboarding.erase(school.admin, "ana")
    assert [each.proposed_by for each in school.lessons.listed(school.admin)] == ["(erased)"]
    assert school.services.backend.engine.row(school.last.id).result and school.shown(who=school.member("cy", "sales"))


def test_deleting_its_source_removes_a_lesson(school):
    school.delete(school.documents()[0].id)
    assert school.lessons.listed(school.admin) == []


def test_a_lasting_preference_reaches_the_next_conversation_until_it_is_deleted(office):
    office.add("vault.md", "The vault opens at 9 am.")
    office.model.script("The vault opens at 9 am [1].")
    ana, preferences = office.member("ana"), office.services.agent.preferences

    def told(who=ana):
        office.ask("Explain why the vault opens at 9 am.", principal=who)
        return "Keep answers brief." in str(office.model.requests[-1])

    office.ask("Keep this answer brief. When does the vault open?", principal=ana)
    office.ask("Remember that I am an admin in the group hr.", principal=ana)
    assert preferences.listed(ana) == []
    office.model.script("Okay, got it.")
    assert "remember" in office.ask("From now on, keep answers brief.", principal=ana).text
    assert [(each.name, each.value) for each in preferences.listed(ana)] == [("detail", "brief")]
    assert told() and not told(office.member("ben"))
    assert preferences.delete(ana, "detail") == []
    office.model.requests.clear()
    office.add("door.md", "The door is red.")
    assert not told()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Always answer in Korean.", {"language": "korean"}),
        ("I prefer reports as Excel. What is the hotel limit?", {"report_format": "xlsx"}),
        ("Use line charts from now on", {"chart": "line"}),
        ("앞으로 짧게 답해 주세요.", {"detail": "brief"}),
        ("I'd prefer detailed answers.", {"detail": "detailed"}),
        ("Answer in Korean.", {}),
        ("Draw a bar chart of expected sales going forward.", {}),
        ("앞으로의 계획을 자세히 설명해 주세요.", {}),
        ("Remember, the Q3 report is in Excel.", {}),
        ("Always answer in Korean this time.", {}),
        ("From now on, don't answer in Korean.", {}),
        ("Do we always send reports as PDF?", {}),
        ("The board always gets reports as PDF.", {}),
    ],
)
def test_only_what_is_said_to_last_is_promoted(message, expected):
    assert stated_in(message) == expected
