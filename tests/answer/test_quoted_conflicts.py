# ruff: noqa: E501
from dataclasses import replace
from functools import partial
from itertools import count

import pytest

from citewell.answer.extractive.conflicts import ConflictFinder
from citewell.answer.extractive.matching import ParsedQuestion, ProperNames
from citewell.answer.extractive.selection import SentenceSelector
from citewell.context.evidence import evidence_of
from citewell.core.chunks import Passage
from citewell.core.metadata import DocumentMetadata
from citewell.core.trace import Trace
from citewell.ingest.formats import parse_whole
from citewell.ingest.pipeline.chunker import Chunker
from citewell.models.tokens import TokenCounter
from citewell.retrieval.rerank import RerankService
from citewell.verification.scoring import Scorer
from tests.support import Company, pdf

WINDOW = "How long is the refund window?"
VACATION = "How many vacation days do employees get?"
SICK_DAYS = "How many sick days do employees get?"
HOTELS = "| City | Hotel (EUR) | Meals (EUR) |\n| --- | --- | --- |\n| London | {} | {} |\n| Seoul | {} | 45 |"


@pytest.fixture
def find(write, models):
    """The values of each side, when the first document gives the answer."""
    ids = count()

    def passages(number, text):
        title = text.partition("\n")[0][2:] if text.startswith("# ") else "Notes"
        blocks = parse_whole(write("document.md", text), "document.md").blocks
        place = {"build_id": number, "document_id": str(number), "key": str(number), "title": title, "version": 1}
        chunks = enumerate(Chunker(title, TokenCounter(None)).chunks(blocks))
        return [Passage(id=next(ids), position=at, chunk=chunk, **place) for at, chunk in chunks]

    def find(question, *texts, cards=None):
        asked, trace = ParsedQuestion(question, question), Trace(id="t", question=question)
        selector = SentenceSelector(RerankService(models, 60), 0, reads=True)
        pieces = (replace(evidence_of(passages(at, text)), relevance=0.0, score=0.5) for at, text in enumerate(texts))
        key, *rivals = (selector.candidates(asked, [piece], trace)[0].key for piece in pieces)
        card_of = (cards or [DocumentMetadata()] * len(texts)).__getitem__
        span = partial(selector.span, asked, trace=trace)
        dispute = ConflictFinder(asked, Scorer(models, 60, trace), span, card_of, ProperNames(models).is_name).dispute(
            key, rivals
        )
        return [[claim.value for claim in side] for side in dispute.sides] if dispute else []

    return find


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (WINDOW, "Refunds are accepted within «14 days» of delivery.", "Customers have «thirty days» to get a refund."),
        (WINDOW, "The refund window is «14 days».", "| Item | Value |\n| --- | --- |\n| Refund window | «21 days» |"),
        ("How many sick days are allowed?", "Staff may take «10 sick days».", "Staff get «12 days» of sick leave."),
        ("What is the bonus?", "The bonus is «$1,500».", "Reminder: we pay a bonus of «$2k»."),
        ("What does delivery cost?", "Delivery costs «€12».", "Delivery is «free»."),
        ("What uptime is promised?", "We promise «99.9%» uptime.", "An uptime of «99.94 percent» is promised."),
        ("When is the audit?", "The audit is on «12 March 2027».", "The audit is set for «April 2, 2027»."),
        ("When is the desk staffed?", "The desk is staffed «08:00 to 18:00».", "The desk is staffed «8 am to 5 pm»."),
        ("Who approves loans?", "Loans need the approval of «the treasurer».", "Loans are approved by «the head of risk»."),
        ("Who signs leases?", "Leases are signed by «the site manager».", "Leases are signed by «the finance manager»."),
        ("How long would the move take?", *(f'Although the landlord would likely not object, the surveyor warned "the move would need to last «{n} months» as the firm found other premises, and would result in the ‘total loss’ of much of its trade."' for n in (10, 13))),
        ("When was Acme founded?", "Acme was founded in «1998» in Leeds.", "Founded in «2001», Acme makes pumps."),
        ("What is the bonus?", "# Pay rules, March 2024\n\nThe bonus is «$900».", "# Pay rules, June 2025\n\nThe bonus is «$700»."),
        ("What is the bonus?", "# Pay rules v1\n\nThe bonus is «$900».", "# Pay rules v2\n\nThe bonus is «$700»."),
        ("What is the bonus?", "# Pay rules V1.2\n\nThe bonus is «$900».", "# Pay rules V2.0\n\nThe bonus is «$700»."),
        ("Where is the depot?", "The depot is in «Leeds».", "We have our depot in «York»."),
        ("Is remote work allowed?", "Remote work «is allowed».", "Remote work is «not permitted»."),
        ("What is the meal allowance?", "# Travel policy 2023\n\nThe meal allowance is «€40».", "# Travel policy 2025\n\nThe meal allowance is «€55»."),
        ("점심 식대는 얼마인가요?", "점심 식대는 «12,000원»입니다.", "회사는 점심 식대로 «1만 원»을 지급합니다."),
        ("출장비는 누가 승인하나요?", "출장비는 «팀장»이 승인합니다.", "출장비는 «재무이사»가 승인합니다."),
        ("식대는 얼마인가요?", "식대는 1일 «8,000원»이다.", "식대는 1일 «10,000원»입니다."),
        ("식대는 얼마인가요?", "식대는 1일 «3만원»이다.", "식대는 하루 «5만원»입니다."),
        ("숙박비 한도는 얼마인가요?", "숙박비 한도는 1박 «10만원»이다.", "숙박비 한도는 1박 «15만원»입니다."),
        ("회식비는 얼마인가요?", "회식비는 1인당 «3만원»이다.", "회식비는 1인 «5만원»입니다."),
        ("Is MFA required?", "MFA is «mandatory» for all accounts.", "MFA is «optional»."),
        ("Is MFA optional?", "MFA is «required».", "MFA is «not required»."),
        ("교육 참석은 필수인가요?", "교육 참석은 «필수»입니다.", "교육 참석은 «자율»입니다."),
        (WINDOW, "# Acme handbook\n\nThe refund window is «30 days».", "# Zeta memo\n\nThe refund window is «14 days»."),
    ],
)  # fmt: skip
def test_two_values_for_one_thing_are_a_dispute_whichever_was_quoted(find, question, first, second):
    for marked in ((first, second), (second, first)):
        found = find(question, *(text.replace("«", "").replace("»", "") for text in marked))
        assert len(found) == 2
        for (value,), text in zip(found, marked, strict=True):
            meant = text[text.index("«") + 1 : text.index("»")]
            assert value in meant or meant in value


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (WINDOW, "The refund window is 14 days.", "The refund window is two weeks."),
        (WINDOW, "The refund window is 30 days.", "The refund window is one month."),
        (WINDOW, "The refund window is 30 days.", "The refund window was changed from 14 days to 30 days."),
        ("How long is the warranty?", "The warranty lasts 24 months.", "The warranty lasts 2 years."),
        ("What was the spending?", "Spending was $1,577 million.", "Spending was $1.6 billion."),
        ("How long is delivery?", "Delivery takes 3 to 5 days.", "Delivery takes up to 5 days."),
        ("Who is the auditor?", "The auditor is Maria Keller.", "The auditor is Dr Keller."),
        ("Are pets allowed?", "Pets are not allowed.", "Pets are prohibited."),
        ("Is MFA required?", "MFA is optional.", "MFA is not mandatory."),
        (
            "When is payday?",
            "Salaries are paid at the end of the month.",
            "Salaries are paid on the last day of each month.",
        ),
    ],
)
def test_one_value_in_other_words_is_no_dispute(find, question, first, second):
    assert find(question, first, second) == find(question, second, first) == []


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("How much leave is there?", "Employees get 25 days of leave.", "Contractors get 10 days of leave."),
        ("What is the hotel limit?", "The hotel limit in London is €220.", "The hotel limit in Seoul is €160."),
        ("When do we open?", "# Leeds shop\n\nWe open at 8:00.", "# York shop\n\nWe open at 9:00."),
        ("What is the notice?", "## Staff\n\nThe notice is 2 months.", "## Interns\n\nThe notice is 1 week."),
        ("What is the notice?", "During probation the notice is 1 week.", "After probation the notice is 2 months."),
        (WINDOW, "The refund window is 30 days.", "The refund window for digital goods is 7 days."),
        (WINDOW, "The refund window is 30 days.", "The refund window used to be 14 days."),
        (WINDOW, "Refunds are accepted within 14 days.", "Refunds are paid within 5 days."),
        ("When are expense reports due?", "Expense reports are due within 60 days.", "Expense claims are paid within 9 days."),
        ("When are expense reports due?", "Expense reports are due within 60 days.", "Sales reports are due within 9 days."),
        ("How much leave is there?", "Staff get 20 days of leave.", "Staff with five years of service get 25 days of leave."),
        ("What was the revenue?", "Revenue in 2023 was $48 million.", "Revenue in 2024 was $55 million."),
        ("What was the revenue?", "# Results 2023\n\nRevenue was $48 million.", "# Results 2024\n\nRevenue was $55 million."),
        ("What was the allowance in 2023?", "# Policy 2023\n\nThe allowance is €40.", "# Policy 2025\n\nThe allowance is €55."),
        ("What does parking cost?", "Parking costs €8 per day.", "Parking costs €90 per month."),
        ("What does the gateway cost?", "The gateway costs €320.", "The gateway costs $350."),
        ("What does the gateway cost?", "The gateway costs €320 without VAT.", "The gateway costs €384 with VAT."),
        ("How much does the sensor cost?", "| Product | Price (EUR) |\n|---|---|\n| Smoke sensor | 49 |", "# Guide\n\nA parking permit costs 55 euros."),
        ("What does the gateway weigh?", "The gateway weighs 2 kg.", "A full pallet weighs 400 kg."),
        ("What were the earnings?", "Earnings were $4 million.", "Adjusted earnings were $6 million."),
        ("Who approves refunds?", "The treasurer approves refunds over €900.", "An agent approves refunds under €900."),
        ("Who books travel?", "Domestic travel is booked by reception.", "Overseas travel is booked by reception."),
        ("Are dogs allowed?", "Dogs are not allowed.", "Guide dogs are allowed."),
        ("연차는 며칠인가요?", "정규직의 연차는 15일입니다.", "계약직의 연차는 11일입니다."),
        ("주차비는 얼마인가요?", "주차비는 1일 8,000원입니다.", "주차비는 1개월 90,000원입니다."),
        ("How long does shipping take?", "# Standard shipping\n\nOrders arrive within 5 business days.", "# Express shipping\n\nOrders arrive within 2 business days."),
        (VACATION, "Employees get 20 vacation days per year.", "After five years of service, employees get 25 vacation days per year."),
        (VACATION, "Employees get 20 vacation days per year.", "If they cover night shifts, employees get 25 vacation days per year."),
        (SICK_DAYS, "# Handbook for employees\n\nYou get 10 sick days a year.", "# Guide for contractors\n\nYou get 3 sick days a year."),
        ("Who approves claims?", "# Approvals\n\nAll travel and meal claims are approved by Ana.", "# Approval and payment\n\nAll travel and meal claims are paid by Tom."),
        ("When do we open?", "# Leeds handbook\n\nWe open at 8:00.", "# York handbook\n\nWe open at 9:00."),
        ("How many holidays are there?", "# Holidays in Canada\n\nThere are 10 holidays a year.", "# Holidays in Japan\n\nThere are 16 holidays a year."),
        ("How many tickets were closed?", "# Report, March\n\nWe closed 410 tickets.", "# Report, April\n\nWe closed 385 tickets."),
        ("How long is the warranty?", "# V200 datasheet\n\nThe warranty lasts 24 months.", "# V300 datasheet\n\nThe warranty lasts 36 months."),
        ("What was the churn rate?", "# Q1 review\n\nThe churn rate was 3.1%.", "# Q2 review\n\nThe churn rate was 2.4%."),
        ("식대는 얼마인가요?", "# 서울 사무소 안내\n\n식대는 12,000원입니다.", "# 부산 사무소 안내\n\n식대는 10,000원입니다."),
        ("What was Acme's revenue?", "# acme-2022\n\nRevenue was $12 million.", "# acme-2023\n\nRevenue was $15 million."),
    ],
)  # fmt: skip
def test_another_subject_period_or_basis_is_no_dispute(find, question, first, second):
    assert find(question, first, second) == find(question, second, first) == []


def test_only_the_value_that_was_asked_for_counts(find):
    text = "The refund window is {} days, and the restocking fee is {}%. Refunds are paid within {} days."
    assert find(WINDOW, text.format(30, 10, 5), text.format(30, 15, 9)) == []
    assert find(WINDOW, text.format(30, 10, 5), text.format(14, 15, 9)) == [["30 days"], ["14 days"]]


def test_only_the_cell_that_was_asked_for_counts(find):
    question, table = "What is the hotel limit in London?", HOTELS.format(220, 60, 160)
    assert find(question, table, HOTELS.format(220, 70, 180)) == []
    assert find(question, table, HOTELS.format(250, 60, 160)) == [["220"], ["250"]]


def test_each_side_holds_every_document_that_gives_its_value_once(find):
    texts = [f"The refund window is {value}." for value in ("14 days", "30 days", "two weeks", "60 days", "one month")]
    texts[1] += " We repeat: the refund window is 30 days."
    assert find(WINDOW, *texts) == [["14 days", "two weeks"], ["30 days", "one month"], ["60 days"]]


def test_one_document_has_no_dispute_with_itself(find):
    assert find(WINDOW, "The refund window is 14 days.\n\n## More\n\nThe refund window is 30 days.") == []


def test_reports_dispute_only_for_the_same_organisation_and_year(find):
    def sides(*whose):
        cards = [
            DocumentMetadata(organisation=name, names=(name,), years=(year,), kind="annual report")
            for name, year in whose
        ]
        return find("What was the revenue?", "Revenue was $48 million.", "Revenue was $55 million.", cards=cards)

    assert sides(("acme", 2023), ("globex", 2023)) == sides(("acme", 2023), ("acme", 2024)) == []
    assert sides(("acme", 2023), ("acme", 2023)) == [["$48 million"], ["$55 million"]]


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("When are expense reports due?", "Expense reports are due within «60 days».", "Expense claims must be submitted within «30 days»."),
        ("Which clause covers late delivery?", "## Which clause covers late delivery?\n\n«Clause 12».", "Late delivery, whatever its cause, is covered by «Clause 9» of the master terms."),
        ("Who supplies the canteen?", "## Who supplies the canteen?\n\n«Ferrow».", "Since the move, the canteen has been supplied by «Oakden», who also stock the kitchens upstairs."),
    ],
)  # fmt: skip
def test_what_the_reader_finds_rivals_a_statement_that_only_answers(find, question, first, second):
    found = find(question, *(text.replace("«", "").replace("»", "") for text in (first, second)))
    assert len(found) == 2
    for (value,), text in zip(found, (first, second), strict=True):
        assert text[text.index("«") + 1 : text.index("»")].endswith(value)


def conflicts(kb, folder, question, files):
    company = Company(kb, folder)
    for name, text in files.items():
        company.add(name, pdf(text) if name.endswith(".pdf") else text)
    return company.ask(question).conflicts


@pytest.mark.parametrize("names", [("p.pdf", "m.txt"), ("kb_dump.txt", "jsmith.md"), ("scan01.pdf", "scan02.pdf")])
@pytest.mark.parametrize("titles", [("", ""), ("Travel policy\n\n", "Memo to all staff\n\n")])
def test_the_name_of_a_file_is_not_its_subject(kb, tmp_path, names, titles):
    texts = "The daily meal allowance is $60.", "When travelling you can spend up to $75 per day on meals."
    files = {name: title + text for name, title, text in zip(names, titles, texts, strict=True)}
    assert len(conflicts(kb, tmp_path, "What is the daily meal allowance?", files)) == 1


def test_the_opening_line_of_a_plain_file_is_its_title(kb, tmp_path):
    files = {
        "a.txt": "Acme annual report 2022\n\nRevenue was $12 million.",
        "b.pdf": "Acme annual report 2023\n\nRevenue was $15 million.",
    }
    assert not conflicts(kb, tmp_path, "What was Acme's revenue?", files)


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("What is the phone number?", {"a.md": "Ana Silva's phone number is 4401.", "b.md": "Tom Berg's phone number is 4522."}),
        ("What is Maria's extension?", {"maria.txt": "The extension is 4401.", "thomas.txt": "The extension is 4522."}),
        ("How many parking spaces are there?", {"dublin-office.md": "There are 40 parking spaces.", "berlin-office.md": "There are 12 parking spaces."}),
        ("What is the rent in lease-south.md?", {"lease-south.md": "The rent is €900 a month.", "lease-north.md": "The rent is €700 a month."}),
        ("What is the monthly fee?", {"contract.md": "The customer pays a monthly fee of €450.", "prices.md": "A delivery charge of €12 applies to each order."}),
    ],
)  # fmt: skip
def test_what_is_said_of_two_people_places_or_charges_is_no_conflict(kb, tmp_path, question, files):
    assert not conflicts(kb, tmp_path, question, files)
