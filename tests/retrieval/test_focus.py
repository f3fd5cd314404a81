import pytest

from citewell import Citewell, Principal
from citewell.core.metadata import DocumentMetadata
from citewell.retrieval.document_filter import DocumentClues
from tests.support import note, report


def metadata(name, year, quarter=None, kind="annual report"):
    return DocumentMetadata(
        organisation=f"{name} Ltd", names=(name.lower().replace(" ", ""),), years=(year,), quarter=quarter, kind=kind
    )


METADATA = {
    "norda-22": metadata("Norda", 2022),
    "norda-25": metadata("Norda", 2025),
    "norda-25-q2": metadata("Norda", 2025, 2, "interim report"),
    "bay-25": metadata("Blue Bay", 2025),
    "vesta-25": DocumentMetadata(
        organisation="Vesta Ltd", names=("vesta", "unitedstates"), years=(2025,), kind="annual report"
    ),
    "pump": DocumentMetadata(names=("atlas",), kind="manual"),
}


@pytest.mark.parametrize(
    ("question", "chosen"),
    [
        ("What were Norda's sales in 2022?", {"norda-22"}),
        ("norda sales FY25", {"norda-25"}),
        ("How did Norda's sales change from 2022 to 2025?", {"norda-22", "norda-25"}),
        ("How did Norda's sales change from 2024 to 2025?", {"norda-25"}),
        ("Compare Norda's 2022 sales with Blue Bay's in 2025.", {"norda-22", "bay-25"}),
        ("What is Blue Bay's vesta budget?", {"bay-25"}),
        ("What did Blue Bay sell in the United States?", {"bay-25"}),
        ("What were Norda's sales in the second quarter of 2025?", {"norda-25-q2"}),
        ("What were Norda's sales in 2024?", {"norda-25"}),
        ("What does Norda expect for 2026?", {"norda-25"}),
        ("Who audits Norda?", {"norda-22", "norda-25", "norda-25-q2"}),
        ("Did Norda or Blue Bay sell more in 2025?", {"norda-25", "bay-25"}),
        ("What were sales in Q2 2025?", {"norda-25-q2"}),
        ("How is the Atlas primed?", {"pump"}),
        ("Is there an atlas in the library?", set()),
        ("What were sales in 2025?", set()),
    ],
)
def test_a_question_chooses_documents_by_name_period_and_kind(question, chosen):
    assert DocumentClues(question).choose(METADATA).documents == chosen


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with Citewell(folder / "home") as kb:
        for name, text, readers in [
            ("a.md", report("Norda", 2024, staff=410), ["everyone"]),
            ("b.md", report("Norda", 2025, staff=520), ["everyone"]),
            ("c.md", report("Vesta", 2025, staff=77), ["group:board"]),
            ("note.md", "The canteen at Norda's depot opens at 07:30.", ["everyone"]),
            ("dogs.md", "Dogs are allowed in the office on Fridays.", ["everyone"]),
        ]:
            (folder / name).write_text(text, encoding="utf-8")
            kb.add(folder / name, readers=readers)
        yield kb


@pytest.mark.parametrize(("asked", "staff"), [("Norda in 2024", 410), ("Norda in FY2025", 520), ("Vesta in 2025", 77)])
def test_the_right_report_answers_although_the_passage_names_neither_company_nor_year(reports, asked, staff):
    assert f"employed {staff} people" in reports.ask(f"How many people were employed by {asked}?").text


def test_a_document_that_was_not_chosen_is_still_found(reports):
    assert reports.search("When does the canteen at Norda open in 2025?").hits[0].source.key == "note.md"
    assert reports.search("On which days are dogs allowed in the office at Norda?").hits[0].source.key == "dogs.md"


def test_an_unreadable_documents_metadata_chooses_nothing(reports):
    def chosen(principal):
        trace_id = reports.search("Vesta's staff", principal=principal).trace_id
        return note(reports.trace(trace_id), "plan").partition(";")[0]

    assert chosen(Principal("bo", ["board"])) == "documents chosen: 1"
    assert chosen(Principal("ana")) == "documents chosen: 0"


def test_a_derived_term_finds_the_table_that_it_is_worked_out_from(reports):
    hit = reports.search("What was Norda's quick ratio in 2025?").hits[0]
    assert (hit.source.key, hit.source.section[-1]) == ("b.md", "Statement of financial position")
    assert " | " in hit.text.splitlines()[-1], "a hit is a group of rows, never the table's summary"


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("How many people did Tarn employ in 2025?", "other_subject"),
        ("Tarn people employed 2025", "other_subject"),
        ("How many people did Norda employ in 2026?", "other_period"),
    ],
)
def test_a_report_does_not_answer_for_another_company_or_year(reports, question, reason):
    answer = reports.ask(question)
    [context] = [span for span in reports.trace(answer.trace_id).spans if span.stage == "context"]
    assert answer.status == "abstained" and context.candidates[0].dropped == reason


def test_an_ingredient_of_a_ratio_is_not_quoted_as_the_ratio(reports):
    answer = reports.ask("What was Norda's quick ratio in 2025?")
    assert answer.status == "abstained" and "total current liabilities" in answer.text
    assert "536,000" in reports.ask("What were Norda's total current liabilities in 2025?").text


def test_a_question_about_two_companies_gets_a_quote_from_each(reports):
    answer = reports.ask("How many people did Norda and Vesta employ in 2025?")
    assert [cited.source.key for cited in answer.citations] == ["b.md", "c.md"]
    assert answer.text.startswith(f"{answer.citations[0].source.title}:\nWe employed 520")


def test_without_a_year_the_latest_report_answers(reports):
    assert "520" in reports.ask("How many people does Norda employ?").text


def test_a_dated_handbook_still_holds_in_later_years(kb, write):
    filler = "Questions go to the team that this Handbook names, and to no other. " * 100
    kb.add(write("rules.md", f"# Handbook 2023\n\n{filler}\n\n## Leave\n\nEmployees get 27 days of annual leave."))
    assert "27 days" in kb.ask("How many days of annual leave do I get in 2026?").text
