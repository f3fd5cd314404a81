import json
import re

import pytest
from markdown_it import MarkdownIt

from citewell import Principal
from citewell.core.query import scope_of
from tests.agent.test_conversations import talk
from tests.support import EXAMPLES

HOTEL = "What is the hotel limit in London?"


def emphasised(answer):
    return answer.text.split("**")[1::2]


def test_all_the_steps_of_a_list_are_quoted(handbook):
    text = handbook.ask("What do I need to do in my first week").text
    assert all(step in text for step in ("Collect a laptop", "two-step sign-in", "bank details", "safety course"))


def test_a_rule_comes_with_its_condition_and_the_key_sentence_is_emphasised(handbook):
    answer = handbook.ask("How many days of leave can I carry over?")
    [key] = emphasised(answer)
    assert "5" in key and "31 March" in answer.text and len(answer.text) <= 1_200


def test_a_long_paragraph_is_cut_around_a_plain_fact(firm):
    filler = " ".join(f"Hall {name} was painted in the spring." for name in "ABCDEFGHIJKLMNOPQRST")
    firm.add("site.md", f"{filler} The weighbridge was built by Oakden. {filler}")
    text = firm.ask("Who built the weighbridge?").text
    assert "**The weighbridge was built by Oakden.**" in text and len(text) <= 400


@pytest.mark.parametrize(
    ("question", "expected"), [("im sick today what do i do", "by 10:00"), ("how long is probaton", "3 months")]
)
def test_a_question_as_people_type_it_is_answered(handbook, question, expected):
    answer = handbook.ask(question)
    assert answer.status == "answered" and expected in answer.text


def test_a_row_is_a_small_table_with_its_units_and_the_asked_cell_emphasised(handbook):
    answer = handbook.ask(HOTEL)
    assert "(in euros per day)\n\n| City | Country | Hotel limit |" in answer.text
    assert emphasised(answer) == ["220"] and "Dublin" not in answer.text


@pytest.mark.parametrize(
    "messages", [["What is the hotel limit in Paris?"], ["hotel limit paris"], [HOTEL, "and Paris?"]]
)
def test_what_a_table_does_not_list_gets_the_rule_for_the_rest(handbook, messages):
    text = talk(handbook, *messages)[-1].text
    assert text.lower().startswith("“paris” is not listed") and "use the rates for Berlin" in text
    assert "| Berlin | Germany |" in text and "London" not in text


def test_another_kind_of_the_same_thing_is_not_the_answer(handbook):
    answer = handbook.ask("How much is a pressure sensor?")
    assert (answer.status, answer.text) == ("abstained", "“pressure sensor” is not listed in “Price list”.")
    assert answer.closest[0].source.title == "Price list"


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("The hotel limit in London is 220 euros a night.", "what is the hotel limit in madrid"),
        ("# Leeds office\n\nThere are 40 parking spaces.", "How many parking spaces does the York office have?"),
    ],
)
def test_a_sentence_about_another_name_is_not_the_answer(firm, text, question):
    firm.add("a.md", text)
    answer = firm.ask(question)
    assert answer.status == "abstained" and "is not about" in answer.text and answer.closest


def test_a_general_rule_answers_for_a_name_that_it_does_not_mention(firm):
    firm.add("a.md", "Taxis to the airport are paid for by the company.")
    assert firm.ask("Does the company pay for a taxi to the airport in Madrid?").status == "answered"


def test_the_closest_passages_are_withheld_once_their_document_is_lost(firm):
    upload, ana = firm.add("a.md", "The hotel limit in London is 220 euros a night."), firm.member("ana")
    answer = firm.ask("What is the hotel limit in Madrid?", principal=ana)
    assert "220" in answer.closest[0].text
    firm.share(upload.document_id, [])
    assert "euros" not in str(firm.messages(answer.conversation_id, principal=ana))


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("heya!", "Hello!"),
        ("so what can you do for me?", "Hello!"),
        ("ty, very helpful, thanks", "You're welcome."),
        ("turn that into a table", "I can only quote"),
    ],
)
def test_a_remark_gets_a_reply_and_is_not_joined_to_the_last_question(handbook, message, reply):
    answer = talk(handbook, HOTEL, message)[-1]
    assert answer.text.startswith(reply) and (answer.understood, answer.citations) == (None, [])


def test_the_list_of_documents_has_only_those_that_the_asker_may_read(handbook):
    text = handbook.ask("what docs do I have?", principal=Principal("ana")).text
    assert "- Price list [" in text and "Salary" not in text


def test_every_suggested_question_is_answered(handbook):
    services, ana = handbook._services, Principal("ana")
    suggested = services.questions.suggestions.of(ana, scope_of(ana))
    assert len(suggested) == 4
    assert [each for each in suggested if handbook.ask(each, principal=ana).status != "answered"] == []


def test_a_thing_of_several_kinds_is_asked_back(handbook):
    answer = handbook.ask("How much does the sensor cost?")
    assert sorted(answer.choices) == ["Carbon dioxide sensor", "Humidity sensor", "Temperature sensor"]


def test_two_documents_that_answer_for_their_own_subjects_are_both_quoted_under_their_titles(firm):
    firm.add("a.md", "# Leeds shop\n\nThe shop opens at 8:00.")
    firm.add("b.md", "# York shop\n\nThe shop opens at 9:00.")
    answer = firm.ask("What time does the shop open?")
    assert not answer.conflicts
    assert (
        "Leeds shop:\nThe shop opens at 8:00." in answer.text and "York shop:\nThe shop opens at 9:00." in answer.text
    )


def test_no_example_question_is_unclear_or_disputed(handbook):
    for line in (EXAMPLES.parent / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        asked = json.loads(line)
        answer = handbook.ask(asked["question"], as_of=asked.get("as_of"))
        assert (asked["id"], answer.choices, answer.conflicts) == (asked["id"], [], [])


def report(name, revenue):
    filler = f"In 2022 the board of {name} met often, and customers of {name} bought pumps in many lands.\n\n" * 70
    return (
        f"# {name} annual report 2022\n\n{name} Inc.\n\n{filler}## Results\n\nRevenue in 2022 was ${revenue} million."
    )


@pytest.mark.parametrize(
    ("question", "expected"),
    [("What was the revenue in 2022?", ["Acme Inc.", "Globex Inc."]), ("What was Acme's revenue in 2022?", [])],
)
def test_a_figure_of_several_organisations_needs_one_named(kb, write, question, expected):
    for name, revenue in (("Acme", 120), ("Globex", 80)):
        kb.add(write(f"{name}.md", report(name, revenue)))
    assert sorted(kb.ask(question).choices) == expected


STAFF = (
    "Name,Office,Phone,Notes\nAnna Weber,Leeds,0113 496 0101,Fire warden\n"
    "Ben Okafor,York,,\nCarla Diaz,York,0117 496 0333,\n"
)
PRICES = (
    "SKU,Product,Price (GBP),Lead time,Description\nP-100,Standing desk,420,3 weeks,Oak top\n"
    "P-200,Office chair,180,1 week,Mesh back\nP-300,Desk lamp,35,2 days,LED\nP-400,Monitor arm,,1 week,On request\n"
    f"P-500,Service plan,99,1 day,{' '.join(f'Point {n} is checked by a technician and logged.' for n in range(60))}\n"
)
STEPS = (
    "# Equipment\n\n## Lost laptop\n\nIf your laptop is lost, do the following:\n\n1. Call the desk.\n"
    "2. Change your passwords:\n   - email\n   - VPN\n3. Tell your manager.\n\nA replacement arrives within 2 days.\n"
)


def test_a_follow_up_for_another_column_keeps_to_the_row_that_was_named_last(handbook):
    *_, meals, transport = talk(handbook, HOTEL, "and Dublin?", "thanks", "and meals?", "and local transport?")
    assert (emphasised(meals), emphasised(transport)) == (["55"], ["15"]) and "London" not in transport.text


def test_a_follow_up_for_another_row_of_a_sheet_is_not_taken_for_a_sum(firm):
    firm.add("prices.csv", PRICES)
    assert emphasised(talk(firm, "how much is a standing desk", "and the lamp?")[-1]) == ["35"]


@pytest.mark.parametrize(
    ("question", "reply"), [("how much is a gaming chair", "is not listed"), ("how much is P-900", "could not find")]
)
def test_a_price_that_a_sheet_lacks_is_not_taken_for_a_sum(firm, question, reply):
    firm.add("prices.csv", PRICES)
    assert reply in firm.ask(question).text


def test_a_row_with_a_very_long_cell_keeps_its_other_cells(firm):
    firm.add("prices.csv", PRICES)
    text = firm.ask("what is the price of the service plan").text
    assert "| P-500 | Service plan | **99** | 1 day" in text and "missing" not in text
    assert "Point 0 is checked" in firm.ask("what is the description of the service plan").text


def test_an_empty_cell_of_a_named_row_is_shown(firm):
    firm.add("prices.csv", PRICES)
    assert "| P-400 | Monitor arm |  | 1 week |" in firm.ask("how much is the monitor arm").text


def test_a_namesake_in_a_table_is_not_the_answer(firm):
    firm.add("staff.csv", STAFF)
    assert firm.ask("what is Anna Schmidt's phone number").text == "“Anna Schmidt” is not listed in “staff”."
    assert emphasised(firm.ask("what is Anna's phone number")) == ["0113 496 0101"]


def test_a_phone_number_that_was_not_asked_for_is_not_emphasised(firm):
    firm.add("staff.csv", STAFF)
    answer = firm.ask("who is the fire warden")
    assert "Anna Weber" in answer.text and emphasised(answer) == []


def test_some_rows_of_a_long_table_do_not_pass_for_all(firm):
    people = "".join(f"Person {n},{'Leeds' if n % 40 < 2 else 'York'},{n + 4000}\n" for n in range(400))
    firm.add("staff.csv", f"Name,Office,Extension\n{people}")
    assert firm.ask("Leeds office extensions").text.endswith("The table has more rows, which its citation opens.")
    assert "more rows" not in firm.ask("extension of Person 217").text


def test_a_list_keeps_its_levels_and_what_follows_stays_out_of_it(firm):
    firm.add("equipment.md", STEPS)
    html = MarkdownIt().render(firm.ask("i lost my laptop what do i do").text)
    assert html.count("<ol") == 1 and html.index("</ul>") < html.index("</ol>") < html.index("A replacement")


def test_a_list_in_a_summary_stays_within_its_item(firm):
    firm.add("equipment.md", STEPS)
    html = MarkdownIt().render(firm.ask("summarise equipment").text)
    assert html.count("<ol") == 1 and "<li>Call the desk." in html and html.endswith("</ol>\n</li>\n</ul>\n")


def test_each_side_of_a_settled_conflict_is_cited_when_the_winner_is_a_row(firm):
    for name, limit, authority in (("a", 220, 3), ("b", 200, 2), ("c", 180, 1)):
        table = f"| City | Hotel limit |\n|---|---|\n| London | {limit} |\n| Rome | 90 |"
        firm.add(f"{name}.md", f"# Travel\n\n{table}", authority=authority)
    answer = firm.ask(HOTEL)
    [conflict], quotes = answer.conflicts, {each.id: each.quote for each in answer.citations}
    assert [quotes[each][-3:] for each in conflict.citation_ids] == ["220", "200", "180"]
    assert emphasised(answer) == ["220"] and quotes[conflict.winner].endswith("220")


def test_a_struck_sentence_is_never_given_as_the_answer(firm):
    struck = "~~Returns are welcome. A restocking fee of 15 percent applies to every return. It is kept.~~"
    firm.add("returns.md", f"{struck} Refunds go to the original card.")
    answer = firm.ask("How much is the restocking fee?")
    assert not any("15 percent" in key for key in emphasised(answer))
    assert "15 percent" not in re.sub("~~.*?~~", "", answer.text)


def test_documents_with_one_title_are_listed_with_their_keys(firm):
    firm.add("lease-north.md", "# Lease\n\nThe notice period is 90 days.")
    firm.add("lease-south.md", "# Lease\n\nThe notice period is 30 days.")
    text = firm.ask("List all documents").text
    assert "Lease (lease-north" in text and "Lease (lease-south" in text
