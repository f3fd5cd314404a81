import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.context.checking import Checker, Draft
from citewell.context.evidence import Evidence
from citewell.core.chunks import Passage
from citewell.core.settings import load_settings
from citewell.core.trace import Trace
from citewell.ingest.building.chunking import Chunker
from citewell.ingest.formats import parse_whole
from citewell.models.registry import Models
from citewell.models.tokens import TokenCounter

POLICY = """# Larkfield policies

## Refunds

Customers may return a product within 30 days of delivery. Opened software cannot be refunded unless it is defective.
Refunds are paid within 5 working days. Claims go to help@larkfield.example.

## Warranty

Hardware carries a warranty of 24 months. The warranty does not cover batteries. It began on 1 March 2026.

## Leave

Employees must request leave at least 2 weeks before it starts. Leave in Dublin is approved by Maria Lind, and leave in
Seoul is approved by Peter Kwon. Lunch is repaid up to €15 and dinner up to €40. Error ORA-00942 blocks the portal.

## Cash flows

| (Dollars in millions) | 2018 | 2017 |
| --- | ---: | ---: |
| Net income | (363) | 869 |
| Purchases of property, plant and equipment | (1,577) | (1,373) |
| Dividends paid | 3,193 | 2,803 |
| Dividends per share | 5.44 | 4.70 |

## Travel

| City | Hotel limit (EUR) | Meals (EUR) |
| --- | ---: | ---: |
| London | 220 | 65 |
| Berlin | 150 | 50 |

## 식대

점심 식대는 12,000원이며 총무팀이 지급합니다. 출장 중에는 식대를 지급하지 않습니다.
연차는 최대 5일까지 이월할 수 있습니다.
"""


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    path = tmp_path_factory.mktemp("checking") / "policies.md"
    path.write_text(POLICY, encoding="utf-8")
    parsed = parse_whole(path, path.name)
    passages = (
        Passage(
            id=at, build_id=1, position=at, chunk=chunk, document_id="d", key=path.name, title=parsed.title, version=1
        )
        for at, chunk in enumerate(Chunker(parsed.title, TokenCounter(None)).chunks(parsed.blocks), 1)
    )
    return [Evidence(id=str(p.id), score=1, relevance=None, hit=p.id, passages=(p,), tokens=0) for p in passages]


@pytest.fixture(scope="module")
def no_model():
    return Models(load_settings(check_model="none"))


@pytest.fixture
def trace():
    return Trace(id="t", question="")


@pytest.fixture
def check(models, evidence, trace):
    def check(reply, question="", models=models, timeout=60, **options):
        draft, checking = Draft(), Checker(models, timeout).against(evidence, question, trace, **options)
        return [checking.verdict(written) for written in [*draft.feed(reply), *draft.close(whole=True)]]

    return check


def reasons(verdicts):
    return [verdict.reason for verdict in verdicts]


@pytest.mark.parametrize(
    "sentence",
    [
        "You have thirty days after delivery to send a product back.",
        "The hardware warranty lasts two years.",
        "Opened software is refundable only if it is defective.",
        "Batteries are excluded from the warranty.",
        "Employees have to ask for leave no less than 14 days in advance.",
        "Peter Kwon signs off leave in Seoul.",
        "Capital expenditure was $1,577 million in 2018.",
        "In FY2018, capex came to $1.6 billion.",
        "Dividends paid rose from $2,803 million in 2017 to $3,193 million in 2018.",
        "Dividends per share were $5.44 in 2018.",
        "In Berlin the hotel limit is €150, and meals are 50 euros.",
        "Customers may return a product within 30 days, and hardware has a 24-month warranty.",
        "Lunch allowance is 12,000 won.",
        "배터리는 보증 대상이 아닙니다 [2].",
        "점심 식대로 1만 2천 원이 지급됩니다.",
    ],
)
def test_a_faithful_rewording_stands(check, trace, sentence):
    assert reasons(check(sentence)) == [""]
    assert trace.degraded == []


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("Customers may return a product within 45 days of delivery.", "number"),
        ("Customers may return a product within 5 working days of delivery.", "number"),
        ("Lunch is repaid up to €40 and dinner up to €15.", "number"),
        ("Refunds are paid within 5 days.", "unit"),
        ("Lunch is repaid up to $15.", "unit"),
        ("The warranty began on 1 May 2026.", "date"),
        ("Capital expenditure was $1,373 million in 2018.", "number"),
        ("Capital expenditure was $3,193 million in 2018.", "number"),
        ("Capital expenditure was $1,577 billion in 2018.", "unit"),
        ("Capital expenditure was $1.5 billion in 2018.", "number"),
        ("Net income was $363 million in 2018.", "number"),
        ("Dividends paid fell from $2,803 million in 2017 to $3,193 million in 2018.", "negation"),
        ("The hotel limit in London is €65.", "number"),
        ("The hotel limit in London is €150.", "number"),
        ("The hotel limit in Paris is €150.", "number"),
        ("The hotel limit in London is not €220.", "unsupported"),
        ("Leave in Dublin is approved by Anna Berg.", "name"),
        ("Leave in Dublin is approved by Peter Kwon.", "unsupported"),
        ("According to the Siemens policy, refunds are paid within 5 working days.", "name"),
        ("Error ORA-00943 blocks the portal.", "name"),
        ("The warranty covers batteries.", "negation"),
        ("Customers may not return a product within 30 days.", "negation"),
        ("Employees must request leave at most 2 weeks before it starts.", "negation"),
        ("Employees must request leave at least 2 weeks after it starts.", "negation"),
        ("Employees may request leave at least 2 weeks before it starts.", "negation"),
        ("Claims go to help@larkfield.test.", "link"),
        ("Claims go to [us](https://larkfield.example/claims).", "link"),
        ("Refunds are paid within 5 working days ![](x.png).", "link"),
        ("Refunds are paid within 5 working days, and you get a voucher.", "unsupported"),
        ("점심 식대는 15,000원입니다.", "number"),
        ("점심 식대는 인사팀이 지급합니다.", "name"),
        ("출장 중에는 식대를 지급합니다.", "negation"),
        ("연차는 최소 5일까지 이월할 수 있습니다.", "negation"),
    ],
)
def test_a_changed_sentence_falls_even_without_the_model(check, no_model, sentence, reason):
    assert reasons(check(sentence, models=no_model)) == [reason]
    assert not check(sentence)[0].supported


@pytest.mark.parametrize(
    "sentence",
    ["Gift cards cannot be refunded.", "Returns need the original receipt.", "점심 식대는 법인카드로 결제해야 합니다."],
)
def test_an_invention_on_the_subject_falls(check, sentence):
    assert not check(sentence)[0].supported


@pytest.mark.parametrize(("marker", "repaired"), [("[2]", False), ("", True), ("[1]", True), ("[2][99]", True)])
def test_markers_are_repaired_to_the_one_sentence_that_supports(check, marker, repaired):
    [verdict] = check(f"The hardware warranty lasts two years {marker}.")
    assert [excerpt.quote for excerpt in verdict.excerpts] == ["Hardware carries a warranty of 24 months."]
    assert verdict.repaired == repaired


def test_a_barred_sentence_supports_nothing(check):
    assert not check("Refunds are paid within 5 working days.", barred=lambda found: "paid" in found.quote)[0].supported


@pytest.mark.parametrize(
    ("question", "reply", "stands"),
    [
        ("How long is the hardware warranty?", "24 months [2].", True),
        ("How long is the hardware warranty?", "30 days [1].", False),
        ("How long is the hardware warranty?", "It is 24 months.", True),
        ("How long is the hardware warranty?", "It is 30 days.", False),
        ("What were dividends paid in 2017?", "$2,803 million.", True),
        ("What were dividends paid in 2017?", "$3,193 million.", False),
        ("Who approves leave in Seoul?", "Peter Kwon.", True),
        ("Who approves leave in Seoul?", "Maria Lind.", False),
        ("점심 식대는 얼마인가요?", "12,000원입니다.", True),
        ("Does the warranty cover batteries?", "No.", True),
        ("Does the warranty cover batteries?", "Yes.", False),
        ("Does the warranty cover batteries?", "No, the warranty does not cover batteries.", True),
        ("Does the warranty cover batteries?", "Yes. The warranty does not cover batteries.", False),
        ("Can I return a product?", "Yes, you can return it within 30 days of delivery.", True),
        ("Is the return window 45 days?", "Yes, customers may return a product within 45 days.", False),
        (
            "I got it 20 days ago. Can I return it?",
            "As you got it 20 days ago, you may return it within 30 days.",
            True,
        ),
        ("What applied in June 2022?", "In June 2022, refunds were paid within 5 working days.", True),
    ],
)
def test_a_short_answer_is_judged_with_its_question(check, question, reply, stands):
    assert [verdict.supported for verdict in check(reply, question)] == [stands]


def test_an_item_is_judged_with_its_lead_in(check):
    assert reasons(check("The hotel limits are:\n- London: €220 [5]\n- Berlin: €50 [5]"))[1:] == ["", "number"]
    assert reasons(check("The warranty covers the following:\n- Batteries [2]", "What is covered?"))[1] != ""


def test_headings_and_courtesies_are_filler(check):
    reply = "Sure!\n## Refunds\nHere is what I found:\nRefunds are paid within 5 working days.\nI hope this helps."
    assert reasons(check(reply)) == ["filler", "filler", "filler", "", "filler"]


def test_the_sources_own_words_and_plain_rows_need_no_model(check, no_model, trace):
    reply = "According to the policy, refunds are paid within 5 working days. Dividends paid were $2.8 billion in 2017."
    assert reasons(check(reply, models=no_model)) == ["", ""]
    assert trace.degraded == []


@pytest.mark.parametrize(
    ("settings", "timeout", "code"),
    [
        ({"check_model": "none"}, 60, "checker_off"),
        ({"check_model": "nobody/nothing"}, 60, "checker_failed"),
        ({}, 1e-9, "checker_timeout"),
    ],
)
def test_without_the_model_only_the_sources_words_stand(check, trace, monkeypatch, settings, timeout, code):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    reply = "The warranty for hardware is 24 months. You have thirty days after delivery to send a product back."
    assert reasons(check(reply, models=Models(load_settings(**settings)), timeout=timeout)) == ["", "unsupported"]
    assert [found.code for found in trace.degraded] == [code]


def test_a_language_that_no_model_reads_is_named(check, trace):
    english_only = Models(load_settings(multilingual_check_model="none"))
    assert reasons(check("점심 식대로 12,000원이 나옵니다.", models=english_only)) == ["unsupported"]
    assert [found.code for found in trace.degraded] == ["checker_language"]


PIECES = [*POLICY.split()[:120], *'\n:[()"$%-', "\n-", "[1]", "No,", "Yes.", "It", "1만", "2018", "€15", "London"]


@given(reply=st.lists(st.sampled_from(PIECES), max_size=14), question=st.sampled_from(["", "?", "How long is it?"]))
def test_whatever_stands_has_a_source(no_model, evidence, reply, question):
    draft, checking = Draft(), Checker(no_model, 60).against(evidence, question, Trace(id="t", question=""))
    for written in [*draft.feed(" ".join(reply)), *draft.close(whole=True)]:
        verdict = checking.verdict(written)
        assert verdict.supported == bool(verdict.excerpts) == (not verdict.reason)
