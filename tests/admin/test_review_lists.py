"""The lists that admins work off, and their overview."""

import pytest

from citewell import Citewell, Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.documents import DocumentEdit
from citewell.core.feedback import Feedback
from tests.chat_server import Call
from tests.support import Company, prompt_of

PARKING = "Is there parking for visitors?"
CARD = "What is the limit of the company card?"


def stored(company, name, *groups):
    return company.kb._services.access.accounts.add_user(company.admin, name, groups)[0].principal()


def last_run(company, answer, asker):
    return company.kb.messages(answer.conversation_id, principal=asker)[-1].run_id


def rated(company, asker, question, helpful=False, **options):
    run_id = last_run(company, company.kb.ask(question, principal=asker, **options), asker)
    company.kb._services.admin.ratings.put(asker, run_id, Feedback(helpful=helpful))
    return run_id


@pytest.fixture(params=["sqlite", "postgresql"])
def anywhere(request, tmp_path):
    """An empty tenant on each kind of catalog."""
    if request.param == "sqlite":
        yield request.getfixturevalue("firm")
        return
    url = request.getfixturevalue("database_server").new_database()
    with Citewell(tmp_path / "home", database_url=url, files_url=str(tmp_path / "files"), secret_key="k" * 40) as kb:
        yield Company(kb, tmp_path)


def test_similar_unanswered_questions_are_one_item_and_those_of_the_same_form_are_not(firm):
    ana, bo = firm.member("ana"), firm.member("bo")
    for asker, question in (
        (ana, "What is the wifi password?"),
        (bo, "whats the password for the wireless network"),
        (bo, "What is the dress code?"),
        (bo, "What is the door code?"),
        (bo, "wifi password pls"),
    ):
        firm.kb.ask(question, principal=asker)
    wifi, *others = firm.unanswered()
    assert (wifi.question, wifi.user, wifi.count, wifi.people, len(wifi.similar)) == (
        "wifi password pls",
        "bo",
        3,
        2,
        2,
    )
    assert [each.count for each in others] == [1, 1]
    firm.review("unanswered", wifi.id, "dismissed")
    assert [each.count for each in firm.unanswered()] == [1, 1]
    assert [each.count for each in firm.unanswered(state="dismissed")] == [3]


def test_a_resolved_question_opens_again_when_it_next_goes_unanswered_and_a_dismissed_one_does_not(firm):
    for state, open_after in (("resolved", 1), ("dismissed", 0)):
        firm.ask(PARKING)
        [item] = firm.unanswered()
        firm.review("unanswered", item.id, state)
        assert firm.unanswered() == []
        firm.ask(PARKING)
        assert len(firm.unanswered()) == open_after
    firm.review("unanswered", firm.unanswered(state="all")[0].id, "open")
    assert [each.count for each in firm.unanswered()] == [4]
    assert [each.decision for each in firm.audit(action="review")] == ["reopened", "dismissed", "resolved"]


def test_a_question_that_came_after_the_list_was_read_is_not_resolved_with_it(firm):
    firm.ask(PARKING)
    [seen] = firm.unanswered()
    firm.ask(PARKING)
    firm.review("unanswered", seen.id, "resolved")
    assert len(firm.unanswered()) == 1


def test_asking_again_uses_the_askers_present_groups_and_leaves_them_no_trace(firm):
    ana = stored(firm, "ana")
    firm.add("parking.md", "Visitors park in the yard behind the office.", readers=["group:site"])
    firm.kb.ask("Where do visitors park?", principal=ana)
    [item] = firm.unanswered()
    assert firm.ask_again("unanswered", item.id).status == "abstained"
    firm.kb._services.access.accounts.change_user(firm.admin, "ana", groups=["site"])
    assert "yard" in firm.ask_again("unanswered", item.id).text

    assert len(firm.kb.conversations(principal=ana)) == 1 and firm.conversations() == []
    assert [each.count for each in firm.unanswered()] == [1] and firm.overview(1).days[0].questions == 1
    asked = firm.audit(action="review")[0]
    assert (asked.actor, asked.decision, asked.why) == ("boss", "asked again", "in unanswered, as ana")
    assert [(each.actor, each.name) for each in firm.audit(run_id=asked.run_id, action="read")] == [
        ("boss", "parking.md")
    ]
    with pytest.raises(NotFound):
        firm.kb.run(asked.run_id, principal=ana)

    firm.kb._services.access.accounts.change_user(firm.admin, "ana", disabled=True)
    with pytest.raises(StateConflict, match="disabled"):
        firm.ask_again("unanswered", item.id)
    firm.kb._services.admin.offboarding.erase(firm.admin, "ana")
    with pytest.raises(NotFound):
        firm.run(asked.run_id)


def test_asking_again_reads_none_of_the_askers_private_files_even_by_name(writer, llm):
    ana = stored(writer, "ana")
    private = writer.add(
        "plans.md", "The interview with Rival Ltd is on Friday.", readers=[], principal=ana
    ).document_id
    writer.add("rivals.csv", "firm,offer\nRival Ltd,98765\n", readers=[], principal=ana)
    writer.add("hiring.md", "An interview lasts one hour.")
    llm.script("The interview with Rival Ltd is on Friday [1].")
    runs = [rated(writer, ana, "When is the interview?", **options) for options in ({}, {"documents": [private]})]
    assert "Friday" in prompt_of(llm.requests[0]) and private not in str(writer.overview())
    for run_id in runs:
        llm.requests.clear()
        llm.script(
            Call("read", {"document": private}),
            Call("search", {"query": "interview", "documents": [private]}),
            Call("list_documents", {}),
            Call("sql", {"query": "SELECT * FROM rivals"}),
            "An interview lasts one hour [1].",
        )
        writer.ask_again("feedback", run_id)
        assert len(llm.requests) >= 5
        assert not [word for word in ("Friday", "plans.md", "98765") if word in str(llm.requests)]


def test_a_follow_up_is_asked_again_with_what_it_followed(writer, llm):
    ana = writer.member("ana")
    llm.script("NO_ANSWER")
    first = writer.kb.ask("How much leave do I get in Spain?", principal=ana)
    run_id = rated(writer, ana, "and Portugal?", conversation_id=first.conversation_id)
    llm.requests.clear()
    writer.ask_again("feedback", run_id)
    assert "How much leave do I get in Spain?" in str(llm.requests[0])


def test_only_a_tenants_admins_work_off_its_lists_and_only_listed_questions_are_asked_again(firm, tmp_path):
    ana, stranger = firm.member("ana"), Company(firm.kb, tmp_path)
    firm.add("card.md", "The limit of the company card is 500 euros.")
    unrated, run_id = last_run(firm, firm.kb.ask(CARD, principal=ana), ana), rated(firm, ana, PARKING)
    for name in ("feedback", "unanswered", "conflicts"):
        for refused, by, item in (
            (Forbidden, ana, run_id),
            (NotFound, stranger.admin, run_id),
            (NotFound, firm.admin, unrated),
        ):
            with pytest.raises(refused):
                firm.kb.ask_again(name, item, principal=by)
            with pytest.raises(refused):
                firm.kb.review(name, item, "resolved", principal=by)
    with pytest.raises(InvalidInput, match="resolved"):
        firm.review("feedback", run_id, "done")


def test_feedback_that_is_given_anew_opens_again(firm):
    ana = firm.member("ana")
    run_id = rated(firm, ana, PARKING)
    firm.review("feedback", run_id, "resolved")
    assert firm.feedback() == [] and [each.state for each in firm.feedback(state="all")] == ["resolved"]
    assert len(firm.unanswered()) == 1
    firm.kb._services.admin.ratings.put(ana, run_id, Feedback(helpful=False, comment="Still wrong."))
    assert [each.comment for each in firm.feedback()] == ["Still wrong."]


def test_a_conflict_says_when_authority_has_settled_it_and_can_be_worked_off(anywhere):
    firm = anywhere
    firm.add("old.md", "The limit of the company card is 500 euros.")
    new = firm.add("new.md", "The limit of the company card is 800 euros.").document_id
    assert firm.kb.ask(CARD, principal=stored(firm, "ana")).status == "conflict"
    [item] = firm.conflicts()
    assert (item.winner, item.settled) == (None, False)
    firm.kb._services.documents.library.change(firm.admin, new, DocumentEdit(authority=2))
    [item] = firm.conflicts()
    [winner] = [each.source.key for each in item.citations if each.id == item.winner]
    assert (winner, item.settled, item.reason) == ("new.md", True, "“new” has higher authority.")
    assert "800" in firm.ask_again("conflicts", item.id).text
    assert [(each.count, each.state) for each in firm.conflicts()] == [(1, "open")]
    for state, open_after in (("resolved", 1), ("dismissed", 0)):
        firm.review("conflicts", item.id, state)
        assert firm.conflicts() == [] and len(firm.conflicts(state=state)) == 1
        firm.ask(CARD)
        assert len(firm.conflicts()) == open_after


def test_the_overview_counts_by_day_and_forgets_a_deleted_document(anywhere):
    firm, ana = anywhere, anywhere.member("ana")
    card = firm.add("card.md", "The limit of the company card is 500 euros.").document_id
    firm.add("lunch.md", "Lunch is served at noon.")
    rated(firm, ana, CARD, helpful=True)
    rated(firm, ana, PARKING)
    for question in (CARD, "When is lunch served?"):
        firm.ask(question)
    overview = firm.overview(3)
    counts = [(day.questions, day.answered, day.unanswered, day.helpful, day.unhelpful) for day in overview.days]
    assert counts == [(0, 0, 0, 0, 0), (0, 0, 0, 0, 0), (4, 3, 1, 1, 1)]
    assert [(each.key, each.by_day) for each in overview.most_cited] == [
        ("card.md", [0, 0, 2]),
        ("lunch.md", [0, 0, 1]),
    ]
    assert {each.name for each in firm.audit(search="CARD")} == {"card.md"} and len(firm.unanswered()) == 1
    assert firm.handoffs(unread=True) == []
    firm.delete(card)
    assert "card" not in str(firm.overview(3))


def test_the_checklist_follows_what_has_been_done(firm, writer):
    assert not any(vars(firm.checklist()).values())
    ana = stored(firm, "ana")
    firm.add("mine.md", "A note of my own.", principal=ana)
    assert (firm.checklist().people, firm.checklist().documents) == (True, False)
    firm.add("lunch.md", "Lunch is served at noon.")
    assert firm.checklist().documents and firm.dismiss_checklist().dismissed
    assert (writer.checklist().model, writer.checklist().dismissed) == (True, False)
    with pytest.raises(Forbidden):
        firm.kb.checklist(principal=ana)
