import sqlite3
from contextlib import closing

import pytest

from citewell import Citewell, InvalidInput, NotFound
from citewell.context.conversation.history import RECENT
from tests.support import Company, files_holding, prompt_of

LEAVE = """# Leave

Employees get 25 days of annual leave a year.

Contractors get 10 days of annual leave a year.

Employees get 8 days of sick leave a year.

Annual leave is approved by the team lead.
"""
FIRST = "How many days of annual leave do employees get?"


def talk(company, *messages, **options):
    conversation, answers = options.pop("conversation_id", None), []
    for message in messages:
        answers.append(company.ask(message, conversation_id=conversation, **options))
        conversation = answers[-1].conversation_id
    return answers


@pytest.mark.parametrize(
    ("message", "understood", "expected"),
    [
        ("and for contractors?", "How many days of annual leave do contractors get?", "10 days"),
        ("What about sick leave?", "How many days of sick leave do employees get?", "8 days"),
        ("Who approves it?", "Who approves annual leave?", "team lead"),
        ("Who approves annual leave?", None, "team lead"),
    ],
)
def test_a_follow_up_is_resolved_and_a_whole_question_left_alone(firm, message, understood, expected):
    firm.add("leave.md", LEAVE)
    _, answer = talk(firm, FIRST, message)
    assert answer.understood == understood and expected in answer.text.split("[1]")[0]
    assert firm.messages(answer.conversation_id)[2].text == firm.trace(answer.trace_id).question == message


def test_a_follow_up_that_the_documents_do_not_answer_does_not_repeat_the_last_answer(firm):
    firm.add("leave.md", LEAVE)
    *_, interns, contractors = talk(firm, FIRST, "and for interns?", "and for contractors?")
    assert interns.status == "abstained" and "10 days" in contractors.text


def test_thanks_breaks_no_thread_and_a_bare_word_goes_on_with_it(firm):
    firm.add("leave.md", LEAVE)
    assert "10 days" in talk(firm, FIRST, "Thanks!", "contractors?")[-1].text


@pytest.mark.parametrize("message", ["Stop payment request", "Always-on VPN setup", "Don't know how to stop a payment"])
def test_a_search_that_opens_like_an_order_is_searched(firm, message):
    assert firm.ask(message).status == "abstained"


def test_a_follow_up_is_not_withheld_for_an_earlier_topics_document(firm):
    pay, _ = firm.add("pay.md", "The director's salary is 98,000 euros."), firm.add("leave.md", LEAVE)
    conversation = talk(firm, "What is the director's salary?", FIRST, "and for contractors?")[0].conversation_id
    firm.delete(pay.document_id)
    assert [message.withheld for message in firm.messages(conversation)[1::2]] == [True, False, False]


def test_a_question_with_no_subject_is_asked_back_and_a_choice_completes_one(firm):
    firm.add("prices.md", "| Product | Price |\n|---|---|\n| Humidity sensor | €64 |\n| Smoke sensor | €49 |")
    assert firm.ask("How much does it cost?").status == "needs_clarification"
    unclear, answer = talk(firm, "How much does the sensor cost?", "smoke sensor")
    assert (unclear.status, len(unclear.choices)) == ("needs_clarification", 2)
    assert "€49" in answer.text and "€64" not in answer.text


def test_two_questions_in_one_message_are_both_answered_or_named_as_unanswered(firm):
    firm.add("leave.md", LEAVE)
    text = firm.ask("Who approves annual leave, and what is the capital of Peru?").text
    assert "team lead" in text and "no answer to: What is the capital of Peru?" in text


def test_a_models_rewrite_of_a_follow_up_is_used_only_if_it_adds_nothing(writer, llm):
    writer.add("leave.md", LEAVE)
    for rewrite, understood in {
        "Who approves annual leave for employees?": "Who approves annual leave for employees?",
        "Who approves the secret executive bonus pool?": "Who approves annual leave?",
    }.items():
        first = writer.ask(FIRST, mode="quote")
        llm.script(rewrite, "The team lead approves annual leave [1].")
        assert writer.ask("Who approves it?", conversation_id=first.conversation_id).understood == understood
        assert "25 days" in prompt_of(llm.requests[-1]).partition("<earlier_answer>")[2].partition("</")[0]


def test_conversations_are_listed_renamed_and_deleted_by_their_owner_alone(firm):
    firm.add("leave.md", LEAVE)
    ana = firm.member("ana")
    older, newer = (firm.ask(question, principal=ana) for question in (FIRST, "Who approves annual leave?"))
    assert [each.title for each in firm.conversations(principal=ana)] == ["Who approves annual leave?", FIRST]
    firm.ask("and for contractors?", conversation_id=older.conversation_id, principal=ana)
    firm.rename_conversation(older.conversation_id, " Holidays\n", principal=ana)
    assert firm.conversations(principal=ana)[0].title == "Holidays" and firm.conversations() == []
    for other in (firm.admin, firm.member("ben")):
        for action in (firm.messages, firm.delete_conversation):
            with pytest.raises(NotFound):
                action(older.conversation_id, principal=other)
    with pytest.raises(InvalidInput):
        firm.rename_conversation(older.conversation_id, " ", principal=ana)
    firm.delete_conversation(older.conversation_id, principal=ana)
    assert [each.id for each in firm.conversations(principal=ana)] == [newer.conversation_id]
    with pytest.raises(NotFound):
        firm.trace(older.trace_id)


def test_only_the_replies_that_drew_on_a_lost_document_are_withheld(writer, llm):
    ana, salaries = writer.member("ana"), writer.add("pay.md", "The director's salary is 98,000 euros.")
    writer.add("leave.md", LEAVE)
    llm.script("The director's salary is 98,000 euros [1].", "Employees get 25 days of annual leave [1].")
    conversation = talk(writer, "What is the director's salary?", FIRST, principal=ana)[0].conversation_id
    writer.share(salaries.document_id, [])
    messages = writer.messages(conversation, principal=ana)
    assert [message.withheld for message in messages] == [False, True, False, False] and "98,000" not in str(messages)
    llm.script("Contractors get 10 days of annual leave [1].")
    assert "10 days" in writer.ask("and for contractors?", conversation_id=conversation, principal=ana).text
    assert "98,000" not in prompt_of(llm.requests[-1]) and "25 days" in prompt_of(llm.requests[-1])


def test_a_conversation_goes_on_from_its_compacted_state_alone(writer, llm):
    writer.add("leave.md", LEAVE)
    pay, ana = writer.add("pay.md", "The director's salary is 98,000 euros."), writer.member("ana")
    goal, prohibition = "I am preparing the answer to ticket HR-20481.", "Never mention the Lisbon office."
    opening = [
        f"{goal} Who approves annual leave?",
        prohibition,
        "What is the director's salary?",
        "Who won the 1998 world cup?",
        FIRST,
    ]
    answers = talk(writer, *opening, *["Do not use tables."] * (RECENT + 1), principal=ana, mode="quote")
    conversation = answers[0].conversation_id
    with closing(sqlite3.connect(writer.kb._parts.catalog.path)) as database, database:
        for trace_id in (answer.trace_id for answer in answers[: len(opening)]):
            database.execute("UPDATE runs SET input = '{}', result = NULL WHERE result LIKE ?", [f"%{trace_id}%"])
    writer.share(pay.document_id, [])
    llm.script("Contractors get 10 days of annual leave [1].")
    answer = writer.ask("and for contractors?", conversation_id=conversation, principal=ana)
    assert (answer.understood, answer.model) == ("How many days of annual leave do contractors get?", "big")
    fields = dict(part.split('">\n', 1) for part in prompt_of(llm.requests[-1]).split('<summary of="')[1:])
    fields = {name: text.partition("\n</summary>")[0] for name, text in fields.items()}
    assert (
        fields["the user's goal"] == goal and fields["the user's prohibitions"] == f"{prohibition}\nDo not use tables."
    )
    assert fields["identifiers"] == "HR-20481" and fields["intended and not done"] == "Who won the 1998 world cup?"
    assert fields["failures"] == "Who won the 1998 world cup? (abstained)"
    assert f"{FIRST} (leave.md, version 1, line 3)" in fields["done"] and "pay.md" not in prompt_of(llm.requests[-1])


def test_deleting_a_document_or_a_conversation_leaves_none_of_its_words_on_disk(tmp_path, llm):
    with Citewell(tmp_path / "home", llm_url=llm.url, llm_model="big", embedding_model="none") as kb:
        company = Company(kb, tmp_path)
        upload = company.add("a.md", "# Zanzibar\n\nThe vault code is tangerine. The vault opens at 9 am.", authority=1)
        company.add("b.md", "The vault opens at 11 am.")
        llm.script("The vault code is tangerine [1].")
        talk(company, "What is the vault code?", "When does the vault open?", *["Who is it for?"] * (RECENT + 1))
        private = company.ask("Is the kumquat in the vault?")
        company.delete(upload.document_id), company.delete_conversation(private.conversation_id), kb.compact()
        assert [files_holding(tmp_path / "home", word) for word in (b"tangerine", b"Zanzibar", b"kumquat")] == [[]] * 3
