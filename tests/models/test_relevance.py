"""Every reranker's score is on one scale, whatever the languages of the question and the text."""

import math

import pytest

from citewell.core.trace import Trace
from citewell.models.reranker import REFERENCE, REFERENCE_LEVELS, calibrate
from citewell.retrieval.rerank import RerankService

QUESTIONS = {
    "en": "How many days of paid leave do employees get?",
    "de": "Wie viele Tage bezahlten Urlaub bekommen Mitarbeiter?",
    "zh": "员工有多少天带薪年假？",
    "th": "พนักงานได้วันลาพักร้อนแบบได้รับค่าจ้างกี่วัน",
}
ANSWERS = [
    "Employees get 26 days of paid leave a year.",
    "Los empleados tienen 26 días de vacaciones pagadas al año.",
    "Сотрудники получают 26 дней оплачиваемого отпуска в год.",
]
OTHERS = ["Bicycles belong in the courtyard.", "Las bicicletas se dejan en el patio.", "自転車は中庭に置いてください。"]


def scores(models, question, texts):
    trace = Trace(id="trc_1", question=question)
    found = RerankService(models, 60).scores(question, texts, trace)
    assert trace.degraded == []
    return found


@pytest.mark.parametrize("language", QUESTIONS)
def test_answers_and_other_text_fall_on_the_same_sides_in_every_pair_of_languages(models, language):
    found = scores(models, QUESTIONS[language], ANSWERS + OTHERS)
    assert min(found[:3]) > 0 and max(found[3:]) < -7


def test_an_english_pair_keeps_its_score_beside_foreign_text(models):
    raw = models.reranker().raw_scores(QUESTIONS["en"], ANSWERS[:1])
    assert scores(models, QUESTIONS["en"], ANSWERS)[:1] == raw


@pytest.mark.parametrize("question", ["José García phone", "café menu", "holdiays", "wifi pasword"])
def test_english_with_foreign_names_or_typos_goes_to_the_english_model(models, question):
    assert list(models.rerankers_for(question, ["José García | Zürich | 555 0100"])) == [models.reranker()]


def test_the_reference_levels_are_the_default_rerankers_own(models):
    assert models.reranker().files.manifest.fingerprint == REFERENCE
    assert calibrate(models.reranker().raw_scores).levels == pytest.approx(REFERENCE_LEVELS, abs=0.5)


@pytest.mark.parametrize("scale", [lambda odds: 1 / (1 + math.exp(-odds)), lambda odds: odds * 40 + 300])
def test_a_model_with_another_scale_gives_the_same_scores(models, scale):
    def rescaled(question, texts):
        return list(map(scale, models.reranker().raw_scores(question, texts)))

    texts = [ANSWERS[0], "Leave is requested in the staff portal.", OTHERS[0]]
    calibrated = calibrate(rescaled).apply(rescaled(QUESTIONS["en"], texts))
    assert calibrated == pytest.approx(models.reranker().score(QUESTIONS["en"], texts), abs=0.6)


def test_a_model_that_cannot_tell_answers_apart_is_refused():
    with pytest.raises(ValueError, match="no higher than unrelated"):
        calibrate(lambda question, texts: [0.5] * len(texts))
