"""The measures of one question, and their means over many."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal

import numpy as np

from citewell.eval.results import Estimate, Scores

_SHORT_ANSWER = 400
_Z = 1.96
_RESAMPLES = 1_000
_SCALES = {"": 1, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER = re.compile(
    r"(?<![a-z\d.])(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(?: (thousand|million|billion|trillion)\b)?", re.I
)
_ONE_NUMBER = re.compile(rf"[\W_]*{_NUMBER.pattern}\W*(?:[^\W\d]+\W*)?", re.I)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_JOINS = r"[^\W\u3040-\u9fff가-힣]|[.,]"
"""What would make a match only part of a word or number."""
_MARKER = re.compile(r" ?\[\w+\]")


def ranking_scores(ranked: Sequence[Hashable], grades: Mapping[Hashable, float]) -> Scores:
    """`ranked` has a place for each hit. Hit rate and recall count hits; nDCG and MRR count distinct places."""
    places = list(dict.fromkeys(ranked))
    gain = sum(grades.get(place, 0) / math.log2(at + 2) for at, place in enumerate(places[:10]))
    ideal = sum(grade / math.log2(at + 2) for at, grade in enumerate(sorted(grades.values(), reverse=True)[:10]))
    return {
        "hit@5": float(any(place in grades for place in ranked[:5])),
        "hit@10": float(any(place in grades for place in ranked[:10])),
        "recall@10": len(grades.keys() & set(ranked[:10])) / len(grades),
        "ndcg@10": gain / ideal,
        "mrr": next((1 / rank for rank, place in enumerate(places, 1) if place in grades), 0.0),
    } | set_scores(ranked, grades)


def set_scores(held: Sequence[Hashable], grades: Mapping[Hashable, float]) -> Scores:
    """Whether a stage holds any of the evidence, what share of it, and whether all."""
    share = len(grades.keys() & set(held)) / len(grades)
    return {"hit": float(share > 0), "recall": share, "complete": float(share == 1)}


def answer_scores(text: str, answers: Sequence[str], items: Sequence[str] | None) -> Scores:
    text = _MARKER.sub("", text)
    right = all(holds(text, item) for item in items) if items else any(holds(text, gold) for gold in answers)
    scores = {"accuracy": float(right), "short_accuracy": float(right and len(text) <= _SHORT_ANSWER)}
    if numbers := [found.groups("") for gold in answers if (found := _ONE_NUMBER.fullmatch(gold))]:
        scores["number_accuracy"] = float(any(_same(a, b) for a in numbers for b in _NUMBER.findall(text)))
    return scores


def estimate(values: Sequence[float]) -> Estimate:
    """Wilson's interval for a share of questions, and a seeded bootstrap for any other mean."""
    count, mean = len(values), float(np.mean(values))
    if set(values) <= {0, 1}:
        spread, scale = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2)), 1 + _Z**2 / count
        low, high = ((mean + _Z**2 / (2 * count) + sign * spread) / scale for sign in (-1, 1))
    else:
        low, high = resampled(values)
    return Estimate(value=round(mean, 4), low=abs(round(low, 4)), high=round(high, 4), count=count)


def resampled(values: Sequence[float]) -> tuple[float, float]:
    generator, given = np.random.default_rng(0), np.asarray(values)
    means = [generator.choice(given, len(given)).mean() for _ in range(_RESAMPLES)]
    return float(np.percentile(means, 2.5)), float(np.percentile(means, 97.5))


def holds(text: str, gold: str) -> bool:
    """As whole words, whatever the case and punctuation. Korean attaches particles, and Chinese has no spaces."""
    wanted, words = (
        " ".join(re.findall(r"\d[\d,.]*\d|\w+", _THOUSANDS.sub("", said.casefold()))) for said in (gold, text)
    )
    return bool(wanted) and re.search(rf"(?<!{_JOINS}){re.escape(wanted)}(?!{_JOINS})", words) is not None


def _same(*numbers: Sequence[str]) -> bool:
    """Each is its digits and its scale. One without a scale may have it from the question or a table's caption."""
    (a, a_scale), (b, b_scale) = ((Decimal(n.replace(",", "")), _SCALES[scale.casefold()]) for n, scale in numbers)
    return a * a_scale == b * b_scale or (a == b and 1 in (a_scale, b_scale))
