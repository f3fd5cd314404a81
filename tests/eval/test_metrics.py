import math

import pytest

from citewell.eval.metrics import answer_scores, estimate, ranking_scores


def test_hit_rate_is_any_evidence_and_recall_is_all_of_it():
    scores = ranking_scores(["x"] * 5 + ["a"], {"a": 1, "b": 1})
    assert scores == pytest.approx(
        {"hit@5": 0, "hit@10": 1, "recall@10": 0.5, "mrr": 0.5, "hit": 1, "recall": 0.5, "complete": 0}
        | {"ndcg@10": (1 / math.log2(3)) / (1 + 1 / math.log2(3))}
    )


@pytest.mark.parametrize(
    ("text", "gold", "accuracy", "number"),
    [
        ("Leave is 25 Days. [1]", "25 days", 1, 1),
        ("Leave is 125 days. [1]", "25 days", 0, 0),
        ("Leave is 2.5 days. [1]", "5", 0, 0),
        ("Purchases: (1,577) [1]", "$1577.00", 0, 1),
        ("There are none. [1]", "1", 0, 0),
        ("식대는 12,000원이며 [1]", "12,000원", 1, 1),
        ("The fee is 1,000 euros. [1]", "1000 euros", 1, 1),
        ("Sales were $2 billion. [1]", "$2 million", 0, 0),
        ("Sales were $1.5 million. [1]", "1,500,000", 0, 1),
        ("Sales: 920 (in millions) [1]", "920 million", 0, 1),
        ("식대는 월20만원 [1]", "20", 1, 1),
        ("Это Москва. [1]", "ква", 0, None),
        ("It is in Normandy. [1]", "Norman", 0, None),
    ],
)
def test_an_answer_holds_the_gold_as_whole_words_or_as_the_same_number(text, gold, accuracy, number):
    scores = answer_scores(text, [gold], None)
    assert (scores["accuracy"], scores.get("number_accuracy")) == (accuracy, number)


def test_all_items_are_required_and_a_long_answer_is_not_short():
    assert answer_scores("Ana", ["Ana, Bo"], ["Ana", "Bo"])["accuracy"] == 0
    assert answer_scores("Bo and Ana" + " x" * 200, ["Ana, Bo"], ["Ana", "Bo"]) == {"accuracy": 1, "short_accuracy": 0}


def test_intervals():
    share, mean = estimate([1] * 8 + [0] * 2), estimate([0.2, 0.4, 0.6] * 20)
    assert (share.value, share.low, share.high) == pytest.approx((0.8, 0.490, 0.943), abs=1e-3)
    assert (mean.low, mean.high) == pytest.approx((0.359, 0.441), abs=5e-3)
