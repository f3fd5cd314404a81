import pytest

from citewell.answer.extractive.questions import questions_in


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        (
            "What does a sensor cost, and who approves large refunds?",
            ["What does a sensor cost?", "Who approves large refunds?"],
        ),
        (
            "What was Norda's revenue in 2022? How many people worked in sales?",
            ["What was Norda's revenue in 2022?", "How many people worked in sales (Norda, 2022)?"],
        ),
        ("When and where was the office opened?", None),
        ("What is the refund window, and who can extend it?", None),
    ],
)
def test_a_message_is_split_only_into_questions_that_stand_alone(message, parts):
    assert questions_in(message) == (parts or [message])
