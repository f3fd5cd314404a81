# ruff: noqa: E501
from itertools import count

import pytest

from citewell.context.disputes import Disputes
from citewell.context.matching import Asked
from citewell.context.statements import Excerpt
from citewell.core.cards import Card
from citewell.core.chunks import Passage
from citewell.core.settings import load_settings
from citewell.core.trace import Trace
from citewell.ingest.chunking import Chunker
from citewell.ingest.formats import parse_whole
from citewell.models.registry import Models
from citewell.models.tokens import TokenCounter
from citewell.retrieval.judge import Judge

WINDOW = "How long is the refund window?"
HOTELS = "| City | Hotel (EUR) | Meals (EUR) |\n| --- | --- | --- |\n| London | {} | {} |\n| Seoul | {} | 45 |"


@pytest.fixture(params=["with a reader", "without"])
def judge(request, models):
    off = Models(load_settings(reader_model="none", rerank_model="none"))
    return Judge(models if request.param == "with a reader" else off, timeout=60)


@pytest.fixture
def find(write):
    """The values of each side, when the statement of the first document that holds `quoting` is the answer."""
    ids = count()

    def passages(number, text):
        title = text.partition("\n")[0][2:] if text.startswith("# ") else "Notes"
        blocks = parse_whole(write("document.md", text), "document.md").blocks
        place = {"build_id": number, "document_id": str(number), "key": str(number), "title": title, "version": 1}
        chunks = enumerate(Chunker(title, TokenCounter(None)).chunks(blocks))
        return [Passage(id=next(ids), position=at, chunk=chunk, **place) for at, chunk in chunks]

    def find(judge, question, *texts, quoting="", cards=None):
        found = [passage for number, text in enumerate(texts) for passage in passages(number, text)]
        excerpts = (Excerpt(p, (part,)) for p in found for part in p.chunk.parts if part.kind in ("sentence", "row"))
        answering = [next(excerpt for excerpt in excerpts if quoting in excerpt.quote)]
        card_of = (cards or [Card()] * len(texts)).__getitem__
        trace = Trace(id="t", question=question)
        disputes = Disputes(judge).find(Asked(question, question), answering, found, card_of, trace)
        return [[claim.value for claim in side] for dispute in disputes for side in dispute.sides]

    return find


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (WINDOW, "Refunds are accepted within «14 days» of delivery.", "Customers have «thirty days» to get a refund."),
        (WINDOW, "The refund window is «14 days».", "| Item | Value |\n| --- | --- |\n| Refund window | «21 days» |"),
        ("How often are badges replaced?", "Badges are replaced every «2 years».", "## When do I get a new badge?\n\nAfter «18 months»."),
        ("How many sick days are allowed?", "Staff may take «10 sick days».", "Staff get «12 days» of sick leave."),
        ("How often are backups taken?", "Backups are taken «daily».", "Backups run every «6 hours»."),
        ("What is the bonus?", "The bonus is «$1,500».", "Reminder: we pay a bonus of «$2k»."),
        ("What does delivery cost?", "Delivery costs «€12».", "Delivery is «free»."),
        ("What uptime is promised?", "We promise «99.9%» uptime.", "An uptime of «99.94 percent» is promised."),
        ("When is the audit?", "The audit is on «12 March 2027».", "The audit is set for «April 2, 2027»."),
        ("When is the desk staffed?", "The desk is staffed «08:00 to 18:00».", "The desk is staffed «8 am to 5 pm»."),
        ("When are timesheets due?", "Timesheets are due on «Friday».", "Hand in your timesheet by «Monday»."),
        ("Who approves loans?", "Loans need the approval of «the treasurer».", "Loans are approved by «the head of risk»."),
        ("Who signs leases?", "Leases are signed by «the site manager».", "Leases are signed by «the finance manager»."),
        ("Where is the depot?", "The depot is in «Leeds».", "We have our depot in «York»."),
        ("Is remote work allowed?", "Remote work «is allowed».", "Remote work is «not permitted»."),
        ("What is the meal allowance?", "# Travel policy 2023\n\nThe meal allowance is «€40».", "# Travel policy 2025\n\nThe meal allowance is «€55»."),
        ("점심 식대는 얼마인가요?", "점심 식대는 «12,000원»입니다.", "회사는 점심 식대로 «1만 원»을 지급합니다."),
        ("출장비는 누가 승인하나요?", "출장비는 «팀장»이 승인합니다.", "출장비는 «재무이사»가 승인합니다."),
    ],
)  # fmt: skip
def test_two_values_for_one_thing_are_a_dispute_whichever_was_quoted(find, judge, question, first, second):
    for marked in ((first, second), (second, first)):
        values = [[text[text.index("«") + 1 : text.index("»")]] for text in marked]
        assert find(judge, question, *(text.replace("«", "").replace("»", "") for text in marked)) == values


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
    ],
)
def test_one_value_in_other_words_is_no_dispute(find, judge, question, first, second):
    assert find(judge, question, first, second) == find(judge, question, second, first) == []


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
        ("How much leave is there?", "Staff get 20 days of leave.", "Staff with five years of service get 25 days of leave."),
        ("What was the revenue?", "Revenue in 2023 was $48 million.", "Revenue in 2024 was $55 million."),
        ("What was the revenue?", "# Results 2023\n\nRevenue was $48 million.", "# Results 2024\n\nRevenue was $55 million."),
        ("What was the allowance in 2023?", "# Policy 2023\n\nThe allowance is €40.", "# Policy 2025\n\nThe allowance is €55."),
        ("What does parking cost?", "Parking costs €8 per day.", "Parking costs €90 per month."),
        ("What does the gateway cost?", "The gateway costs €320.", "The gateway costs $350."),
        ("What does the gateway cost?", "The gateway costs €320 without VAT.", "The gateway costs €384 with VAT."),
        ("What were the earnings?", "Earnings were $4 million.", "Adjusted earnings were $6 million."),
        ("Who approves refunds?", "The treasurer approves refunds over €900.", "An agent approves refunds under €900."),
        ("Who books travel?", "Domestic travel is booked by reception.", "Overseas travel is booked by reception."),
        ("Are dogs allowed?", "Dogs are not allowed.", "Guide dogs are allowed."),
        ("연차는 며칠인가요?", "정규직의 연차는 15일입니다.", "계약직의 연차는 11일입니다."),
    ],
)  # fmt: skip
def test_another_subject_period_or_basis_is_no_dispute(find, judge, question, first, second):
    assert find(judge, question, first, second) == find(judge, question, second, first) == []


def test_only_the_value_that_was_asked_for_counts(find, judge):
    text = "The refund window is {} days, and the restocking fee is {}%. Refunds are paid within {} days."
    assert find(judge, WINDOW, text.format(30, 10, 5), text.format(30, 15, 9)) == []
    assert find(judge, WINDOW, text.format(30, 10, 5), text.format(14, 15, 9)) == [["30 days"], ["14 days"]]


def test_only_the_cell_that_was_asked_for_counts(find, judge):
    question, table = "What is the hotel limit in London?", HOTELS.format(220, 60, 160)
    assert find(judge, question, table, HOTELS.format(220, 70, 180)) == []
    assert find(judge, question, table, HOTELS.format(250, 60, 160)) == [["220"], ["250"]]


def test_each_side_holds_every_document_that_gives_its_value_once(find, judge):
    texts = [f"The refund window is {value}." for value in ("14 days", "30 days", "two weeks", "60 days", "one month")]
    texts[1] += " We repeat: the refund window is 30 days."
    assert find(judge, WINDOW, *texts) == [["14 days", "two weeks"], ["30 days", "one month"], ["60 days"]]


def test_one_document_has_no_dispute_with_itself(find, judge):
    assert find(judge, WINDOW, "The refund window is 14 days.\n\n## More\n\nThe refund window is 30 days.") == []


def test_reports_dispute_only_for_the_same_organisation_and_year(find, judge):
    def sides(*whose):
        cards = [Card(organisation=name, names=(name,), years=(year,), kind="annual report") for name, year in whose]
        return find(judge, "What was the revenue?", "Revenue was $48 million.", "Revenue was $55 million.", cards=cards)

    assert sides(("acme", 2023), ("globex", 2023)) == sides(("acme", 2023), ("acme", 2024)) == []
    assert sides(("acme", 2023), ("acme", 2023)) == [["$48 million"], ["$55 million"]]


def test_the_reader_finds_a_rival_in_quite_other_words(find, models):
    story = (
        "After a flood ruined the old wooden crossing, the county raised a loan and hired masons from the coast, "
        "who finished the Harlow bridge in 1887 despite two hard winters."
    )
    question = "When was the Harlow bridge built over the river?"
    faq = f"## {question}\n\nIn 1902."
    assert find(Judge(models, 60), question, faq, f"The river is wide. {story}") == [["1902"], ["1887"]]
