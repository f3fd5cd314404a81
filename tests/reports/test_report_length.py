"""Cutting a report to its length. tests/agent/test_reports.py has the runs that ask for one."""

from dataclasses import replace

import pymupdf
import pytest

from citewell.core.reports import ReportTable, Section
from citewell.reports.length import count_words, fitted
from citewell.reports.rendering import render
from tests.reports.report_samples import POLICY, chart, report, result

ROWS = result([("country", "text"), ("total_sales", "integer")], [[f"Land {n}", n] for n in range(80)])
PROSE = " ".join(f"Sentence {n} tells how the refunds of that month were paid out. [1]" for n in range(40))
STEPS = "Do this:\n\n" + "\n".join(f"{n}. Take step {n}. Then rest. [3]" for n in range(1, 30)) + "\n\nThe end. [4]"
LONG = replace(
    report(),
    summary=Section(heading="Summary", text="Refunds are paid. [1]", markdown=True),
    sections=[
        Section(heading="Refunds", text=PROSE, markdown=True),
        Section(heading="Steps", text=STEPS, markdown=True),
        Section(
            heading="Sales", text="It grew. [2]", tables=[ReportTable(result=ROWS, citation_id="2")], charts=[chart()]
        ),
    ],
)


def pages_of(content):
    return [page.get_text() for page in pymupdf.open(stream=render(content, "pdf"))]


@pytest.mark.parametrize("pages", [1, 2, 3])
def test_a_long_report_is_cut_to_its_pages_and_says_where(pages):
    assert len(pages_of(LONG)) > 3
    short = fitted(LONG, pages, None)
    assert len(pages_of(short)) == pages and "parts of these sections were left out" in short.notes[-1]
    assert short.summary == LONG.summary and all(each.text for each in short.sections)
    for cut, whole in zip(short.sections, LONG.sections, strict=True):
        assert whole.text.startswith(cut.text) and cut.text.endswith("]")
        assert (f"“{cut.heading}”" in short.notes[-1]) == (cut != whole)


def test_a_chart_is_kept_if_most_of_the_text_fits_beside_it():
    brief = replace(
        LONG, sections=[replace(LONG.sections[0], text=PROSE[:700].rpartition("]")[0] + "]"), LONG.sections[2]]
    )
    sales = fitted(brief, 1, None).sections[1]
    assert (len(sales.charts), sales.tables) == (1, []) and fitted(LONG, 1, None).sections[2].charts == []


def test_charts_that_were_asked_for_outlast_the_text():
    twice = replace(LONG, sections=[replace(LONG.sections[2], heading=name, text=PROSE) for name in "AB"])
    short = fitted(twice, 1, None, keeps_charts=True)
    assert len(pages_of(short)) == 1 and all(each.charts and each.text for each in short.sections)
    many = fitted(replace(twice, sections=twice.sections * 2), 1, None, keeps_charts=True)
    assert len(pages_of(many)) == 1 and many.sections[0].charts and not many.sections[-1].charts


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize(
    ("exact", "shown"),
    [("22.46242377394142403160697415", "22.4624"), ("0.000333333333333333", "0.0003333"), ("37.77492912",) * 2],
)
def test_a_quotients_long_tail_is_rounded_in_sources_and_tables(exact, shown, compact):
    worked = replace(LONG.citations[2], calculation=replace(LONG.citations[2].calculation, result=exact))
    table = ReportTable(result=result([("land", "text"), ("share", "decimal")], [["Norway", exact]]), citation_id="3")
    content = replace(report(), sections=[Section(heading="H", tables=[table])], citations=[worked], compact=compact)
    [page] = pages_of(content)
    assert f"= {shown}%" in page and page.split().count(shown) == 1


def test_a_documents_citations_share_a_line_when_paper_is_short():
    cited = [replace(LONG.citations[0], id=str(n), source=replace(POLICY, page=n // 2 + 1)) for n in (1, 2, 3)]
    [page] = pages_of(replace(LONG, sections=[], citations=cited, compact=True))
    assert "(refunds.pdf), version 2: [1] page 1; [2][3] page 2" in page


def test_a_report_that_fits_is_left_as_it_is():
    assert fitted(LONG, 20, 5_000) == fitted(LONG, None, None) == LONG


def test_a_limit_of_words_cuts_only_text_and_the_sources_that_it_alone_cited():
    short = fitted(LONG, None, 100)
    assert 85 < sum(count_words(each.text) for each in short.all_sections) <= 100
    assert short.sections[2] == LONG.sections[2] and [each.id for each in short.citations] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "One is **so. Two** too. [1] Three. [?] Four is long enough to go. [1]",
            "One is **so. Two** too. [1] Three. [?]",
        ),
        ("One. [1]\n\nThese are:\n\n- the first of the many long items [1]", "One. [1]"),
        ("One. [1]\n\n| A | B |\n| - | - |\n| a very long row | of the table [1] |", "One. [1]"),
        ("One. [1]\n\n```\nrun this. Then\nrun that. And more\n```", "One. [1]"),
    ],
)
def test_text_is_cut_only_where_what_is_left_is_whole(text, kept):
    content = replace(report(), sections=[Section(heading="H", text=text, markdown=True)])
    assert fitted(content, None, 6).sections[0].text == kept


def test_a_report_that_cannot_fit_is_left_whole_and_says_so():
    many = replace(report(), sections=[Section(heading=f"Part {n}", text="One. [1] Two. [1]") for n in range(30)])
    left = fitted(many, 1, None)
    assert left.sections == many.sections and "longer than was asked for" in left.notes[-1]
