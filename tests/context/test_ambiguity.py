import json
from uuid import uuid4

import pytest

from tests.support import EXAMPLES

MARGINS = "| Measure | 2023 |\n| --- | --- |\n| Gross margin | 41% |\n| Operating margin | 12% |"
SENSORS = ["Carbon dioxide sensor", "Humidity sensor", "Temperature sensor"]


def choices(kb, write, question, *texts):
    added = [kb.add(write(f"{at}.md", text), key=uuid4().hex) for at, text in enumerate(texts)]
    return sorted(kb.ask(question, documents=[upload.document_id for upload in added]).choices)


def report(name, revenue):
    filler = f"In 2022 the board of {name} met often, and customers of {name} bought pumps in many lands.\n\n" * 70
    return (
        f"# {name} annual report 2022\n\n{name} Inc.\n\n{filler}## Results\n\nRevenue in 2022 was ${revenue} million."
    )


def test_a_thing_of_several_kinds_is_asked_back(handbook):
    answer = handbook.ask("How much does the sensor cost?")
    assert (answer.status, sorted(answer.choices)) == ("needs_clarification", SENSORS)


def test_no_example_question_is_unclear_or_disputed(handbook):
    for line in (EXAMPLES.parent / "questions.jsonl").read_text(encoding="utf-8").splitlines():
        asked = json.loads(line)
        answer = handbook.ask(asked["question"], as_of=asked.get("as_of"))
        assert (asked["id"], answer.choices, answer.conflicts) == (asked["id"], [], [])


def test_a_measure_or_subject_that_was_left_open_gives_the_documents_own_words(kb, write):
    question = "What was the margin?"
    assert choices(kb, write, question, MARGINS) == ["Gross margin", "Operating margin"]
    prose = "The gross margin was 41% and the operating margin was 12%."
    assert choices(kb, write, question, prose) == ["gross margin", "operating margin"]
    shops = "# Leeds shop\n\nThe shop opens at 8:00.", "# York shop\n\nThe shop opens at 9:00."
    assert choices(kb, write, "What time does the shop open?", *shops) == ["Leeds shop", "York shop"]


def test_a_question_that_narrows_or_has_a_plain_answer_is_clear(kb, write):
    assert choices(kb, write, "What was the gross margin?", MARGINS) == []
    revenue = "| Item | 2023 |\n| --- | --- |\n| Product revenue | $4m |\n| Service revenue | $1m |\n| Total | $5m |"
    assert choices(kb, write, "What was the revenue?", revenue) == []
    fees = "The fee is $20. The student fee is $10. The family fee is $35."
    assert choices(kb, write, "What is the fee?", fees) == []
    assert choices(kb, write, "What is the deposit?", "The deposit is $20.", "The deposit is $30.") == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [("What was the revenue in 2022?", ["Acme Inc.", "Globex Inc."]), ("What was Acme's revenue in 2022?", [])],
)
def test_a_figure_of_several_organisations_needs_one_named(kb, write, question, expected):
    for name, revenue in (("Acme", 120), ("Globex", 80)):
        kb.add(write(f"{name}.md", report(name, revenue)))
    assert sorted(kb.ask(question).choices) == expected
