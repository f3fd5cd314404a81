import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.models.analyzer import _terms, matches, passage_weights, terms


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("refunding", "Refunds are quick"),
        ("ORA-00942", "It fails with ora‑00942."),
        ("ora00942", "ORA-00942"),
        ("00942", "ORA-00942"),
        ("환불", "환불은 14일 이내에 가능합니다"),
        ("환불", unicodedata.normalize("NFD", "환불은")),
        ("돈", "돈은 나중에"),
        ("final office", "ﬁnal oﬃce"),
        ("cafe", "the Café's"),
        ("1577", "$(1,577)"),
        ("2018", "FY2018"),
        ("медицинская справка", "медицинской справкой"),
        ("الإجازة", "إِجَازَة"),
        ("छुट्टियाँ", "छुट्टी।"),
        ("άδειες", "Άδεια"),
        ("ทำงาน", "อนุญาตให้ทำงานทางไกล"),
        ("ភាសា", "ខ្ញុំរៀនភាសារាល់ថ្ងៃ"),
        ("車", "車は地下に停めます"),
        ("年假", "员工有二十天年假"),
        ("26", "٢٦"),
    ],
)
def test_every_term_of_the_question_is_found(asked, written):
    assert set() < set(terms(asked)) <= set(terms(written))


def test_a_code_has_a_term_that_no_other_code_shares():
    assert set(terms("ORA-00942")) - set(terms("ORA-01017 and SQL-00942")) == {"ora00942"}


def test_repeating_a_word_counts_for_less_each_time():
    once, twice, thrice = (max(passage_weights("leave " * count).values()) for count in (1, 2, 3))
    assert twice - once > thrice - twice > 0


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [("密码必须每六个月更换", "怎么更换密码", ["密码", "更换"]), ("ต้องยื่นใบรับรองแพทย์", "แพทย์", ["แพทย์"])],
)
def test_only_the_matching_words_of_a_script_without_spaces_are_marked(text, query, marked):
    assert [text[start:end] for start, end in matches(text, query)] == marked


@given(st.text("aeS1,.-'s \n\xa0\x1c\u0301´Σ환불은東京ภาษ", max_size=80))
def test_a_text_read_word_by_word_gives_the_terms_of_the_whole(text):
    assert terms(text) == list(_terms(text))
