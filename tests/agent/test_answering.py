import re

import pymupdf
import pytest

from citewell import InvalidInput, Principal
from citewell.answer.request import answer_input
from citewell.core.principal import ADMIN
from tests.support import pdf

HR = Principal("hana", groups=["hr"])


@pytest.mark.parametrize(
    ("question", "filters", "expected", "key"),
    [
        ("How many days of annual leave do employees get?", {}, "25 days", "handbook/employee-handbook.pdf"),
        ("How long is the refund window?", {"as_of": "2026-06-01"}, "30 days", "refund-policy"),
        ("How long is the refund window?", {"as_of": "2025-06-01"}, "14 days", "refund-policy"),
        ("What does ORA-00942 mean?", {}, "name is wrong", "handbook/it-runbook.txt"),
        ("서울 사무소 식대는 얼마인가요?", {}, "원", "handbook/seoul-office.md"),
    ],
)
def test_an_answer_quotes_its_source_verbatim_and_every_marker_resolves(handbook, question, filters, expected, key):
    answer = handbook.ask(question, **filters)
    assert answer.status == "answered" and expected in answer.text
    assert re.findall(r"\[(\w+)\]", answer.text) == [citation.id for citation in answer.citations]
    for citation in answer.citations:
        source = citation.source
        assert source.key == key and (source.boxes if source.page else source.locator)
        assert any(citation.quote in block.text for block in handbook.blocks(source.document_id, source.version))


@pytest.mark.parametrize(
    "question", ["Who won the 1998 world cup?", "How do I bake sourdough bread?", "화성의 위성은 몇 개인가요?"]
)
def test_a_question_that_the_documents_do_not_answer_gets_a_reason(handbook, question):
    answer = handbook.ask(question)
    assert (answer.status, answer.citations, answer.closest) == ("abstained", [], [])
    assert answer.text.startswith("I could not find this" if question.isascii() else "읽을 수 있는 문서에서")


def test_a_restricted_document_answers_only_its_readers(handbook):
    question = "What is the salary band of a senior engineer?"
    assert handbook.ask(question, principal=HR).citations[0].source.key == "handbook/salary-bands.md"
    assert all(
        "salary" not in cited.source.key for cited in handbook.ask(question, principal=Principal("ana")).citations
    )


def test_a_row_is_quoted_with_its_column_names_and_units_before_prose_on_the_same_subject(kb, write):
    report = """# Annual report
## Vehicles
Investment in trucks and trailers helps us to grow. In 2025, most of Norda's spending on the fleet was in Spain.
## Cash flows
| (Thousands of euros) | 2025 | 2024 |
|---|---|---|
| Sales of trucks and trailers | 120 | 95 |
| Purchases of trucks and trailers | (4,310) | (3,870) |
| Dividends paid | (900) | (850) |
"""
    kb.add(write("report.md", report))
    answer = kb.ask("What were Norda's purchases of trucks and trailers in 2025?")
    assert answer.text == (
        "| (Thousands of euros) | 2025 | 2024 |\n| --- | --- | --- |\n"
        "| Purchases of trucks and trailers | **(4,310)** | (3,870) [1] |"
    )
    [cited] = answer.citations
    assert (cited.headings, cited.source.locator) == ("(Thousands of euros) | 2025 | 2024", "line 8")


def test_a_rule_is_quoted_with_its_exception_from_the_next_page(kb, write):
    kb.add(write("rules.pdf", pdf("Refunds are paid within 14 days.", "However, opened software is final.")))
    answer = kb.ask("How soon are refunds paid?")
    assert answer.text == "**Refunds are paid within 14 days.** [1]\nHowever, opened software is final. [2]"
    assert [cited.source.page for cited in answer.citations] == [1, 2]


def test_a_documents_own_brackets_do_not_pass_for_markers(kb, write):
    kb.add(write("paper.txt", "The boiling point of the coolant [7] is 129 degrees."))
    answer = kb.ask("What is the boiling point of the coolant?")
    assert re.findall(r"\[\w+\]", answer.text) == ["[1]"] and "[7]" in answer.citations[0].quote


def test_a_citations_box_covers_the_displayed_words_at_every_rotation(kb, write):
    for rotation in (0, 90, 180, 270):
        content = pdf("The vault code is tangerine.", rotation=rotation)
        upload = kb.add(write(f"{rotation}.pdf", content))
        [cited] = kb.ask("What is the vault code?", documents=[upload.document_id]).citations
        [box] = cited.source.boxes
        picture = pymupdf.open(stream=content)[0].get_pixmap(colorspace="gray")
        ink = [divmod(at, picture.width) for at, shade in enumerate(picture.samples) if shade < 128]
        assert (cited.source.page, box.page) == (1, 1)
        assert ink and all(
            box.x0 <= (x + 0.5) / picture.width <= box.x1 and box.y0 <= (y + 0.5) / picture.height <= box.y1
            for y, x in ink
        )
        assert (box.x1 - box.x0) * (box.y1 - box.y0) < 0.01


def test_evidence_that_is_unshared_between_two_steps_is_not_quoted(kb, write):
    upload, services, ana = kb.add(write("vault.md", "The vault code is tangerine.")), kb._services, Principal("ana")
    run_id = services.runs.create(ana, "answer", answer_input("What is the vault code?", None, None, None))
    assert "tangerine" in str(services.backend.engine.advance(run_id).checkpoint)
    kb.share(upload.document_id, [], principal=ADMIN)
    assert kb.wait(run_id, principal=ana).result["status"] == "abstained"


@pytest.mark.parametrize(
    ("question", "code"), [(" \n\u200b", "empty_question"), ("why " * 2000, "question_too_long")], ids=["empty", "huge"]
)
def test_an_empty_or_huge_question_is_refused(handbook, question, code):
    with pytest.raises(InvalidInput) as raised:
        handbook.ask(question)
    assert raised.value.code == code


def test_a_passage_on_the_subject_that_does_not_answer_is_not_quoted(handbook):
    answer = handbook.ask("How many employees work in the warehouse?")
    assert answer.status == "abstained" and "not sure" in answer.text and answer.closest and not answer.citations


def test_a_failing_reader_is_named_and_the_quote_stands(kb, write, monkeypatch):
    kb.add(write("vault.md", "The vault code is tangerine."))
    monkeypatch.setattr(kb._services.models.reader(), "read", lambda *_: 1 / 0)
    answer = kb.ask("What is the vault code?")
    assert (answer.text, [found.code for found in answer.degraded]) == (
        "The vault code is tangerine. [1]",
        ["reader_failed"],
    )


def test_a_sentence_that_opens_with_a_pronoun_brings_the_one_before(handbook):
    assert handbook.ask("For which orders is delivery free?").text.startswith(
        "Delivery costs €12 an order. **It is free"
    )


def test_the_general_rule_is_quoted_before_a_case_that_was_not_asked_about(firm):
    firm.add("a.md", "After five years of service, employees get 25 vacation days.")
    firm.add("b.md", "Employees get 20 vacation days per year.")
    assert firm.ask("How many vacation days do employees get?").text.startswith("Employees get 20")
    assert "25" in firm.ask("How many vacation days do employees get after five years?").text


def test_an_unknown_code_does_not_get_another_codes_meaning(handbook):
    assert handbook.ask("What does ORA-00943 mean?").status == "abstained"
    assert "ORA-00942" in handbook.ask("ora00942").text


@pytest.mark.parametrize("question", ["PTO", "How much PTO do I get?", "How many days of PTO are there?"])
def test_the_models_are_told_what_a_glossary_term_means(kb, write, question):
    kb.add(write("leave.md", "Paid time off is 27 days."))
    kb.set_glossary("PTO = paid time off")
    assert kb.ask(question).text == "Paid time off is 27 days. [1]"
