from dataclasses import replace

import pytest

from citewell.core.records import dump
from citewell.store.placements import placements
from tests.support import Company, note, texts

RULES = """# Staff rules
## Probation
Probation lasts six months.
## Holidays
Staff get 25 holidays a year, and receive a reimbursement for travel.
## Passwords
A password has an expiry of 90 days. Ask Anna Müller or Jan Schroeder.
## Workshop
Spare parts for the computer, pleasure boats and stations are kept in Brimwell. Each driver needs a licence.
## Urlaub
Die Kündigungsfrist beträgt drei Monate, und die Probezeit dauert sechs Monate.
"""


@pytest.fixture(scope="module")
def rules(_quoting, tmp_path_factory):
    company = Company(_quoting, tmp_path_factory.mktemp("rules"))
    company.add("rules.md", RULES)
    return company


@pytest.mark.parametrize(
    ("typed", "meant", "section"),
    [
        ("probaton", "probation", "Probation"),
        ("How many holdiays do I get?", "How many holidays do I get?", "Holidays"),
        ("pasword expiry", "password expiry", "Passwords"),
        ("Recieve a reimbursment", "Receive a reimbursement", "Holidays"),
        ("HOW LONG IS PROBATON", "HOW LONG IS PROBATION", "Probation"),
        ("who is Mueller", "who is Müller", "Passwords"),
        ("who is Schröder", "who is Schroeder", "Passwords"),
        ("what is kept in Brimwlel", "what is kept in Brimwell", "Workshop"),
        ("Wie lange dauert bei uns die Probezeti?", "Wie lange dauert bei uns die Probezeit?", "Urlaub"),
    ],
)
def test_a_typo_is_corrected_to_a_word_of_the_documents(rules, typed, meant, section):
    result = rules.search(typed)
    assert result.corrected == meant
    assert result.hits[0].source.section[-1] == section and result.hits[0].matches


@pytest.mark.parametrize(
    "typed",
    [
        "hotel limit in Paris",
        "hotel limit in paris",
        "a pressure sensor",
        "are statins covered",
        "probate",
        "set up sso",
        "a comuter pass",
        "who is Muller",
        "who is Miller",
        "what is kept in Brimfell",
        'the word "probaton"',
        "pasword_expiry",
        "mail holdiays@example.com",
        "xqzzv",
    ],
)
def test_a_real_word_a_name_a_code_and_a_quotation_stay_as_typed(rules, typed):
    assert rules.search(typed).corrected is None


def test_a_misspelling_that_a_document_has_is_searched_as_typed(firm):
    firm.add("a.md", "Probation lasts six months.")
    firm.add("b.md", "The column is named probaton.")
    result = firm.search("probaton")
    assert result.corrected is None and "column" in result.hits[0].text


def test_an_american_spelling_finds_the_british_one_by_keywords(rules):
    result = rules.search("license")
    spans = {span.stage: span.candidates for span in rules.trace(result.trace_id).spans}
    assert result.corrected is None and len(spans["keywords"]) == 1 and "licence" in result.hits[0].text


def test_the_embedder_and_the_reranker_read_the_corrected_question(rules):
    typed, meant = rules.search("how long is probaton"), rules.search("how long is probation")
    assert [(hit.text, hit.score) for hit in typed.hits] == [(hit.text, hit.score) for hit in meant.hits]


def test_a_correction_comes_from_no_document_out_of_reach(firm, tmp_path):
    hr, other = firm.member("ana", "hr"), firm.member("bo")
    firm.add("open.md", "Lunch is at noon.")
    Company(firm.kb, tmp_path).add("theirs.md", "The redundancy plan is called Zephyrion.")
    firm.add("later.md", "The redundancy plan is called Zephyrion.", effective_from="2999-01-01")
    secret = firm.add("plan.md", "The redundancy plan is called Zephyrion!", readers=["group:hr"])
    typed = "redundancey zephyrino"

    allowed = firm.kb.search(typed, principal=hr)
    assert allowed.corrected == "redundancy zephyrion"
    assert firm.kb.search(typed, principal=other).corrected is None
    assert firm.kb.search(typed, collection="elsewhere", principal=hr).corrected is None
    trace = firm.kb.trace(allowed.trace_id, principal=hr)
    assert note(trace, "spelling") == "words corrected: 2" and "zephyrion" not in str(dump(trace)).lower()

    firm.share(secret.document_id, ["user:cy"])
    assert firm.kb.search(typed, principal=hr).corrected is None


def test_a_word_that_only_a_stale_index_offers_is_no_correction(firm):
    secret = firm.add("plan.md", "The plan is called Zephyrion.", readers=["group:hr"])
    with firm.kb._services.stores.catalog.read() as tx:
        [placed] = placements(tx, secret.document_id)
    firm.kb._services.stores.index.place(replace(placed, readers=frozenset(["everyone"])))
    result = firm.kb.search("zephyrino", principal=firm.member("bo"))
    assert result.corrected is None and texts(result) == ""
