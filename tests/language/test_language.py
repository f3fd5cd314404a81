import subprocess
import sys

import pytest
import wordfreq

from citewell.language.language import language_of, language_of_passage, lexicon_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wie viele Urlaubstage habe ich?", "de"),
        ("me robaron el portatil, que hago", "es"),
        ("Tôi được nghỉ phép bao nhiêu ngày?", "vi"),
        ("จอดรถได้ที่ไหน", "th"),
        ("給料日はいつですか", "ja"),
        ("Wann starb Noble?", "de"),
        ("pasword expiry", "en"),
        ("Who is José García?", "en"),
        ("ORA-00942", "en"),
    ],
)
def test_a_questions_language_is_told_from_a_few_words(text, expected):
    assert language_of(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Die Reisekosten werden innerhalb von vier Wochen mit dem Gehalt erstattet.", "de"),
        ("Volcán Atitlán | Guatemala | Sololá | 3537 m\nMontaña de Santa Bárbara | Honduras | 2744 m", "en"),
        ("The Seoul office (서울) is open from nine to six, and closed on public holidays.", "en"),
        ("VPN 접속은 Cisco AnyConnect를 사용합니다.", "ko"),
    ],
)
def test_names_do_not_decide_a_passages_language(text, expected):
    assert language_of_passage(text) == expected


def test_plain_english_does_not_load_the_identifier():
    code = (
        "import sys; from citewell.language.language import *; language_of('How much leave do I get?');"
        "language_of_passage('Meals at the café are repaid with the salary.'); sys.exit('py3langid' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("language", ["en", "de", "ru"])
def test_a_lexicon_gives_the_frequencies_of_wordfreq(language):
    lexicon = lexicon_of(language)
    for band, words in list(enumerate(wordfreq.get_frequency_list(language, "large")))[::7]:
        for word in words[:1] + words[-1:]:
            assert (lexicon.zipf(word), lexicon.is_common(word)) == (9 - band / 100, band <= 600)
    assert [lexicon.zipf(word) for word in ("qxzvqq", "", "\ud800qxzv")] == [0, 0, 0]
