import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.ingest.parsers import plain
from tests.ingest.parsers.reading import contents

PROSE = (
    "Customers may return a product for a full refund within 14 days. Larkfield Instruments pays the postage "
    "from Dublin or Seoul. Refunds reach the original Visa card in about a week, and never later than March."
)


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "stored"

    def parse(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return plain.parse(path)

    return parse


@pytest.mark.parametrize("width", [40, 50, 60, 72, 80, 100, 120])
def test_hard_wrapped_prose_is_joined(parse, width):
    assert contents(parse(textwrap.fill(PROSE, width))) == [("paragraph", PROSE)]


def test_wrapped_korean_is_joined(parse):
    text = "환불은 제품을 받은 날부터 14일 이내에 고객 센터에\n신청하면 가능합니다."
    assert contents(parse(text, "cp949")) == [("paragraph", text.replace("\n", " "))]


def test_each_part_of_a_paragraph_keeps_its_line(parse):
    (block,) = parse("\r\n\fRefunds are paid to the original card within\r\nfive days.\r\n").blocks
    assert block.locator == "lines 2-3"
    assert [(block.text[line.start : line.end], line.locator) for line in block.lines] == [
        ("Refunds are paid to the original card within", "line 2"),
        ("five days.", "line 3"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01 10:00:01 the backup of the orders began\n2026-03-01 10:09:44 the backup of the orders ended",
        "owner: the head of the finance team in Dublin\nreviewer: the head of the legal team in Seoul",
        "host=db1\nport=1521",
        "apples\npears\nplums",
        "Ana Silva\n12 Mill Road\nDublin",
        "The office opens at nine on working days.\nThe car park closes at ten in the evening.",
        "wall bracket for one sensor     18.50\nlithium battery in a pack       27.00",
    ],
)
def test_lines_that_stand_by_themselves_stay_parted(parse, text):
    assert contents(parse(text)) == [("paragraph", text)]


def test_coloured_log_is_read_without_its_codes(parse):
    assert (
        parse("\x1b[31mERROR\x1b[0m disk full\n\x1b[32mINFO\x1b[0m done\n").blocks[0].text
        == "ERROR disk full\nINFO done"
    )


def test_nul_padding_is_dropped(parse):
    assert contents(parse(f"{PROSE}\0")) == [("paragraph", PROSE)]


def test_list_has_one_item_a_line(parse):
    parsed = parse("Do this:\n  1. Pack the\n     product\n     - box\n\n  2. Send it.\nThanks.\n")
    assert contents(parsed) == [
        ("paragraph", "Do this:"),
        ("list", "1. Pack the product\n   - box\n2. Send it."),
        ("paragraph", "Thanks."),
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_short_numbered_items_are_not_headings(parse, gap):
    parsed = parse(gap.join(["1. Milk", "2. Eggs", "3. Tea"]) + "\n\nThat is all.")
    assert contents(parsed) == [("list", "1. Milk\n2. Eggs\n3. Tea"), ("paragraph", "That is all.")]


def test_underlined_headings_give_the_title_and_sections(parse):
    parsed = parse("=====\nGuide\n=====\n\nLeave\n=====\nDays\n----\n25 a year.\n\nPay\n===\n\nMonthly.\n")
    assert parsed.title == "Guide"
    assert [block.section for block in parsed.blocks if not block.level] == [
        ("Guide", "Leave", "Days"),
        ("Guide", "Pay"),
    ]


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("1. Leave", "1.1 Days"),
        ("1 LEAVE", "1.1. Days"),
        ("Chapter 1: Leave", "Section 1 Days"),
        ("제1장 휴가", "제1조 (연차)"),
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_numbered_headings_nest(parse, outer, inner, gap):
    parsed = parse(f"{outer}\n\n{inner}{gap}Everyone gets 25 days.\n")
    assert parsed.blocks[-1].section == (outer, inner)
    assert parsed.title == ""


def test_heading_after_a_sections_list_is_a_heading(parse):
    parsed = parse("1. Returns\n\n1. Pack it\n2. Send it\n\n2. Warranty\n\nTwo years.\n")
    assert [block.kind for block in parsed.blocks] == ["heading", "list", "heading", "paragraph"]


@pytest.mark.parametrize(
    "text",
    [
        "1.5 million sensors were sold\n\nMore follow.",
        "12 Mill Road\n\nDublin",
        "Section 4 applies to all staff\n\nMore follow.",
        "Item      Price\n---------------\nCable     3.20",
        "That is all.\n------------------------------\nNext message.",
    ],
)
def test_what_only_resembles_a_heading_is_text(parse, text):
    assert {block.kind for block in parse(text).blocks} == {"paragraph"}


LINES = ["", "  ", "-----", "=====", "1. Scope", "2. Terms", "1.1 Days", "- item", "   more", "key: value", "\tTabbed"]
LINES += ["A line that is long enough to have been wrapped by", "제1조 목적", "a) First", "It ends.", "-", "3."]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(LINES), max_size=14))
def test_every_word_is_kept_in_order_and_placed_on_its_line(parse, lines):
    blocks = parse("\n".join(lines)).blocks
    assert re.findall(r"\w+", " ".join(block.text for block in blocks)) == re.findall(r"\w+", " ".join(lines))
    for block in blocks:
        for line in block.lines:
            assert block.text[line.start : line.end].split() == lines[int(line.locator.split()[1]) - 1].split()
