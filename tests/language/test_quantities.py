from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.language.quantities import dates, measure, quantities

AMOUNTS = {
    "$1.6 billion": [(1_600_000_000, "USD")],
    "10^5 cells, or 10⁵": [(100_000, ""), (100_000, "")],
    "3 × 10^8 m and 2.5x10⁻³ g": [(300_000_000, "m"), ("0.0025", "g")],
    "10^-6 to 2^16": [("0.000001", ""), (65_536, "")],
    "$250^1, $10^2 or 12%^3,4 for 40 m^2": [(250, "USD"), (10, "USD"), (12, "%"), (40, "m2")],
    "25 days a year.^1 Leave": [(25, "day")],
    "1,577 million": [(1_577_000_000, "")],
    "(1,577)": [(-1577, "")],
    "$ (57)": [(-57, "USD")],
    "(3.2)%": [("-3.2", "%")],
    "(12%)": [(-12, "%")],
    "Sales (12%) rose": [(12, "%")],
    "a change of -4.5% and -$3": [("-4.5", "%"), (-3, "USD")],
    "thirty": [(30, "")],
    "thirty (30) days": [(30, "day")],
    "Twenty-five working days": [(25, "working day")],
    "two hundred and fifty thousand euros": [(250_000, "EUR")],
    "a million people": [(1_000_000, "person")],
    "two weeks, or a 30-day trial": [(2, "week"), (30, "day")],
    "two and a half hours": [("2.5", "hour")],
    "two-thirds": [("66.67", "%")],
    "one of them, and no one else, for one year": [(1, "year")],
    "12,000원": [(12_000, "KRW")],
    "1만 2천 원": [(12_000, "KRW")],
    "1억 2천5백만원을": [(125_000_000, "KRW")],
    "$1조 3,000억": [(1_300_000_000_000, "USD")],
    "3억": [(300_000_000, "")],
    "15일, 3개월, 20명, 두 시간": [(15, "day"), (3, "month"), (20, "person"), (2, "hour")],
    "영업일 기준 5일": [(5, "working day")],
    "12% or 1.5 percentage points, 0.5%p": [(12, "%"), ("1.5", "pp"), ("0.5", "pp")],
    "1.234,50 €": [("1234.5", "EUR")],
    "EUR 1,234.50 and 12,5 kg": [("1234.5", "EUR"), ("12.5", "kg")],
    "$5-10 million": [(5_000_000, "USD"), (10_000_000, "USD")],
    "3 to 5 business days": [(3, "working day"), (5, "working day")],
    "3~5일": [(3, "day"), (5, "day")],
    "from 500 to 2 million": [(500, ""), (2_000_000, "")],
    "€40k and $3m, 5 km": [(40_000, "EUR"), (3_000_000, "USD"), (5, "km")],
    "We have 2000 employees and $2018": [(2000, ""), (2018, "USD")],
    "ORA-00942 in B4, version 2.1.3, at https://example.com/30 or 02-555-0100": [],
    "3M filed its 10-K in 2018, on 1 March 2019": [],
    "(1) first, (2) later": [(1, "")],
}


@pytest.mark.parametrize("text", AMOUNTS)
def test_amounts_are_read_as_people_write_them(text):
    assert [(q.value, q.unit) for q in quantities(text)] == [(Decimal(value), unit) for value, unit in AMOUNTS[text]]


def test_an_amount_knows_its_place_and_how_exactly_it_was_written():
    text = "It cost $1.6 billion, or 1만 2천 원."
    assert [(text[q.start : q.end], q.precision) for q in quantities(text)] == [
        ("$1.6 billion", 100_000_000),
        ("1만 2천 원", 1_000),
    ]


def test_ordinals_and_times_of_day_are_no_amounts():
    found = quantities("The 3rd or twenty-first, 제5조, at 5:30 pm, 17:30, 오후 5시 반 or noon")
    assert [(q.kind, q.value) for q in found] == [
        *[("ordinal", n) for n in (3, 21, 5)],
        *[("time", n) for n in (1050, 1050, 1050, 720)],
    ]


def test_only_exact_conversions_are_made():
    weeks, month = quantities("two weeks, 1 month")
    assert weeks.converted("day").value == 14
    assert weeks.converted("working day") is None and month.converted("day") is None


@pytest.mark.parametrize(
    "text",
    ["2026-03-01", "1 March 2026", "March 1st, 2026", "Mar. 1, 2026", "2026년 3월 1일에", "2026. 3. 1.", "1.3.2026"],
)
def test_a_day_is_the_same_in_every_spelling(text):
    assert [(day.year, day.month, day.day) for day in dates(text)] == [(2026, 3, 1)]
    assert quantities(text) == []


def test_years_and_quarters_are_dates():
    found = dates("FY18, 2019 sales, the second quarter of fiscal 2023, Q2 2023, 2023년 2분기, 2016–17, 3년, May I")
    assert [(day.year, day.quarter) for day in found] == [
        *[(2018, None), (2019, None)],
        *[(2023, 2)] * 3,
        *[(2016, None), (2017, None)],
    ]


def test_a_day_covers_its_month_and_an_unclear_one_both_readings():
    day, month, unclear, january = dates("1 February 2026, February 2026, 01/02/2026, January 2, 2026")
    assert day.covers(month) and not month.covers(day) and not day.covers(january)
    assert unclear.covers(day) and unclear.covers(january)


@pytest.mark.parametrize(
    ("headings", "scale", "unit"),
    [
        (["2018", "(Millions)"], 10**6, ""),
        (["(Dollars in millions, except per share amounts)"], 10**6, "USD"),
        (["Price (EUR)"], 1, "EUR"),
        (["단위: 천원"], 1000, "KRW"),
        (["(단위: 백만 원)"], 10**6, "KRW"),
        (["£'000"], 1000, "GBP"),
        (["% change", "$ in millions"], 1, "%"),
        (["Notice (working days)"], 1, "working day"),
        (["Year"], 1, ""),
        (["Orders over $5 million"], 1, ""),
    ],
)
def test_headings_give_their_cells_a_scale_and_a_unit(headings, scale, unit):
    assert (measure(*headings).scale, measure(*headings).unit) == (scale, unit)


def test_a_cell_keeps_its_own_unit_and_a_percentage_its_size():
    cells = map(measure("(EUR millions)").of, quantities("1,577; $2; 12%"))
    assert [(cell.value, cell.unit) for cell in cells] == [(1_577_000_000, "EUR"), (2_000_000, "USD"), (12, "%")]


@given(
    st.lists(st.sampled_from([*"0129 .,-()$%/:만천원년월시Qſİ", "May", "one", "million", "first", "2020"])).map("".join)
)
def test_any_text_gives_spans_that_lie_in_it(text):
    assert all(0 <= found.start < found.end <= len(text) for found in [*quantities(text), *dates(text)])
