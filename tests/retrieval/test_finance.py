import pytest

from citewell.core.query import make_query
from citewell.core.trace import Trace
from citewell.retrieval.glossary import Glossary, built_in
from tests.support import Company

SAFETY = (
    "# Site safety\n\n## Gloves\n\nCollect your PPE from the store.\n\n## Lockers\n\nProperty and equipment stay here."
)
STATEMENTS = {
    "Consolidated Statements of Operations": "Net sales; Cost of sales; Operating income; Interest expense; Net income",
    "Consolidated Statements of Comprehensive Income": "Net income; Currency translation; Comprehensive income",
    "Consolidated Balance Sheets": "Cash and cash equivalents; Inventories; Total current assets; "
    "Property and equipment, net; Total assets; Total current liabilities; Total equity",
    "Consolidated Statements of Cash Flows": "Depreciation; Net cash provided by operating activities; "
    "Purchases of property and equipment; Net cash used in investing activities; Dividends paid",
}


def table(heading, labels):
    rows = "\n".join(f"| {label} | {n + 2},400 | {n + 2},100 |" for n, label in enumerate(labels.split("; ")))
    return f"## {heading}\n\n| (millions) | This year | Last year |\n|---|---|---|\n{rows}"


def accounts(company, year):
    """A report whose notes speak of its statements far more than the statements do."""
    note = (
        "Note {n} explains how total assets, net income and inventories in the balance sheet and the income statement "
        "of the year are measured, and the return that management expects on asset group {n}. "
    )
    notes = (f"## Note {n}\n\n" + note.format(n=n) * 3 for n in range(12))
    return "\n\n".join(
        [
            f"{company} Ltd\n\nAnnual report for the year ended 31 December {year}",
            table("Amounts recorded in the balance sheet", "Total assets; Total current liabilities"),
            *(table(heading, labels) for heading, labels in STATEMENTS.items()),
            *notes,
            f"## People\n\nWe employed {year - 1500} people.",
        ]
    )


@pytest.fixture(scope="module")
def mixed(_quoting, tmp_path_factory):
    company = Company(_quoting, tmp_path_factory.mktemp("mixed"))
    company.add("safety.md", SAFETY)
    for name, year in [("Norda", 2021), ("Norda", 2025), ("Vestamar", 2025)]:
        company.add(f"{name}-{year}.md", accounts(name, year), readers=["group:finance"])
    return company


def plan(company, question, principal=None):
    trace = Trace(id="trc", question=question)
    return company.kb._services.search.retriever.rank(principal or company.admin, make_query(question), trace).plan


def first(company, question, count):
    return {(hit.source.key, "".join(hit.source.section[-1:])) for hit in company.search(question).hits[:count]}


def test_the_glossary_holds_in_financial_documents_and_in_no_other(mixed):
    ids = {document.id: document.key for document in mixed.documents()}
    [found] = plan(mixed, "What is our capex?").expansions
    assert found.documents and "safety.md" not in map(ids.get, found.documents)
    assert plan(mixed, "What is our capex?", mixed.member("ana")).expansions == ()


def test_a_term_keeps_the_meaning_that_the_best_match_gives_it(mixed):
    assert plan(mixed, "Where do I collect PPE?").expansions == ()
    assert first(mixed, "Where do I collect PPE?", 1) == {("safety.md", "Gloves")}
    assert first(mixed, "What was Norda's PPE in 2025?", 1) == {("Norda-2025.md", "Consolidated Balance Sheets")}


def test_a_short_budget_is_financial_and_a_price_list_is_not(firm):
    firm.add(
        "prices.md", "# Prices\n\n| Product | Sales price |\n|---|---|\n| Valve | $14 |\n| Cost of delivery | $5 |"
    )
    assert plan(firm, "COGS").expansions == ()
    firm.add("budget.md", table("Budget", "Revenue; Cost of sales; Operating expenses; Net profit"))
    assert [len(found.documents) for found in plan(firm, "COGS").expansions] == [1]


@pytest.mark.parametrize(
    ("term", "other"),
    [
        ("Outlook", "guidance"),
        ("total assets", "total liabilities"),
        ("retention ratio", "payout ratio"),
        ("inventory turnover", "DIO"),
        ("gross margin", "gross profit"),
        ("retained earnings", "accumulated deficit"),
    ],
)
def test_different_things_are_not_synonyms(term, other):
    assert other not in Glossary(built_in("finance")).names(term)
    assert all(other not in found.synonyms for found in Glossary(built_in("finance")).expand(term))


@pytest.mark.parametrize(
    ("question", "headings"),
    [
        ("What was Norda's return on assets in 2025?", ["Statements of Operations", "Balance Sheets"]),
        (
            "What share of Norda's 2025 sales was depreciation? Use the P&L and the cash flow statement.",
            ["Statements of Operations", "Statements of Cash Flows"],
        ),
    ],
)
def test_each_statement_that_a_question_needs_is_among_the_first_hits(mixed, question, headings):
    assert first(mixed, question, 3) >= {("Norda-2025.md", f"Consolidated {heading}") for heading in headings}


def test_a_line_of_a_statement_brings_the_statement(mixed):
    assert ("Norda-2021.md", "Consolidated Balance Sheets") in first(mixed, "Norda's inventory in 2021", 5)


def test_each_company_and_each_year_gets_a_place(mixed):
    both = {(f"{name}-2025.md", "Consolidated Balance Sheets") for name in ("Norda", "Vestamar")}
    assert first(mixed, "Did Norda or Vestamar have the better current ratio in 2025?", 3) >= both
    years = {(f"Norda-{year}.md", "People") for year in (2021, 2025)}
    assert first(mixed, "How many people did Norda employ in 2021 and in 2025?", 2) == years
    scores = [hit.score for hit in mixed.search("Norda and Vestamar: return on assets in 2025").hits]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(("short", "keys"), [("VSTM", ["Vestamar-2025.md"]), ("VPN", []), ("VAT", [])])
def test_a_ticker_chooses_the_one_company_that_it_may_stand_for(mixed, short, keys):
    ids = {document.id: document.key for document in mixed.documents()}
    assert [ids[each] for each in plan(mixed, f"What did {short} cost in 2025?").focus.documents] == keys


def test_a_statement_that_was_found_for_one_reader_is_not_found_for_another(mixed):
    question = "What was Norda's return on assets in 2025?"
    assert plan(mixed, question, mixed.member("bo", "finance")).parts
    assert plan(mixed, question, mixed.member("ana")).parts == ()


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("Who audits Norda as of FY2025?", "Who audits the company?"),
        ("What did Norda sell in fiscal 2025, and to whom?", "What did the company sell, and to whom?"),
        ("What does Norda expect for 2026?", "What does the company expect for 2026?"),
        ("Did Norda pay $2025 in 2025?", "Did the company pay $2025?"),
        ("Norda 2025", "the company 2025"),
    ],
)
def test_a_reports_own_year_chooses_it_and_is_not_searched_for_in_it(mixed, question, topic):
    assert plan(mixed, question).topic == topic
