import pytest

from citewell.core.principal import ADMIN
from citewell.core.query import scope_of
from citewell.retrieval.planner import QueryPlanner

LIMIT = "What is the nightly hotel limit for sales trips?"


@pytest.mark.parametrize(
    ("question", "core"),
    [
        (f"Thanks for your help. {LIMIT} Keep it brief.", LIMIT),
        (f"{LIMIT} I am going to Seoul. Keep it brief.", f"{LIMIT} I am going to Seoul."),
        ("".join(f"We met Ana on day {n}. " for n in range(99)) + f"{'So, ' * 40}well. {LIMIT}", LIMIT),
        ("My laptop was stolen. What should I do?", "My laptop was stolen. What should I do?"),
        ("hotel limit. sales trips", "hotel limit. sales trips"),
    ],
)
def test_sentences_around_a_whole_question_are_set_aside_unless_they_add_to_it(handbook, question, core):
    with handbook._services.stores.catalog.read() as tx:
        assert QueryPlanner([]).plan(tx, question, scope_of(ADMIN)).core == core
