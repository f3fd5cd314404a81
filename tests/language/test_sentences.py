import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell.language.sentences import sentences, states_exception


@pytest.mark.parametrize(
    "expected",
    [
        ["It costs $1.50 a day.", "Dr. Kim of Acme Inc. approves it."],
        ["See Fig. 3, e.g. the U.S. Army's rule.", "Is it “final?”", "Yes!"],
        ["1. Open the case.", "Then close it."],
        ["2026. 3. 1. 시행한다.", "환불은 14일 이내에 가능합니다."],
        ["It ended in 2018.", "The next began."],
        ["Am 3. Oktober ist das Büro geschlossen, bzw. Notdienst ist eingerichtet.", "Danach öffnet es wieder."],
        ["Am 3. Oktober ist das Lager zu, z. B. in Bonn.", "Nr. 5 bleibt offen und wird nicht beliefert."],
        ["He wrote: “The rule is old.", "It stays.”"],
        ["La Sra. Pérez aprueba los gastos de viaje.", "¿Cuánto cuesta?", "¡Muy poco!"],
        ["В 2020 г. Иванов жил на ул. Ленина.", "Он уехал."],
        ["छुट्टी 26 दिन की है।", "बचे हुए दिन समाप्त हो जाते हैं।"],
        ["هل هذا صحيح؟", "نعم، هو كذلك.", "شكرا"],
        ["Πόσες μέρες άδειας έχω;", "Είκοσι έξι."],
        ["พนักงานเต็มเวลามีวันลาพักผ่อนปีละ 26 วัน", "วันลาที่ไม่ได้ใช้จะหมดอายุในเดือน มี.ค. ของปีถัดไป"],
        ["Die Frist beträgt dreißig Tage.[1]", "Sie gilt für alle Kunden, die online bestellen.[2]"],
    ],
)
def test_sentences_end_where_a_reader_would_stop(expected):
    text = " ".join(expected)
    assert [text[start:end] for start, end in sentences(text)] == expected


@pytest.mark.parametrize(
    "expected", [["他说：“你好。”", "然后走了。", "好吗?", "好！"], ["休みは26日です。", "繰り越せますか？"]]
)
def test_sentences_end_without_a_space_where_the_script_has_none(expected):
    text = "".join(expected)
    assert [text[start:end] for start, end in sentences(text)] == expected


def test_a_long_foreign_text_is_split_to_its_end():
    assert len(list(sentences("Am 3. Oktober ist das Büro für alle geschlossen. " * 500))) == 500


@given(st.text("aB1. \n!?)가。।ü中ก", max_size=60))
def test_no_character_is_lost_or_repeated(text):
    assert "".join("".join(text[start:end] for start, end in sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("However, opened software is final.", True),
        ("This rule does not apply to interns.", True),
        ("Contractors are exempt.", True),
        ("다만, 개봉한 제품은 제외한다.", True),
        ("Butter is kept cold.", False),
        ("단체 보험은 회사가 부담한다.", False),
    ],
)
def test_exceptions_are_told_from_other_sentences(sentence, expected):
    assert states_exception(sentence) is expected
