import gzip
import random

import pytest

from citewell.core.errors import UnreadableFile
from citewell.ingest.formats import parse_whole
from citewell.ingest.parsers.charsets import decode, decoded
from tests.ingest.parsers.reading import texts

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [("환불은 14일 이내에 가능합니다", encoding) for encoding in [*UNICODE, "cp949"]]
    + [("café €5", encoding) for encoding in UNICODE]
    + [("Le café coûte 5 €", "cp1252"), ("Tisch;12,50 €", "cp1252")]
    + [("식대: 12,000원", "cp949"), ("똠방각하", "cp949"), ("25°C", "utf-8"), ("Müller", "cp1252")],
)
def test_short_file_is_read_in_any_encoding_and_line_ending(text, encoding, ending):
    assert decode((text + ending).encode(encoding)) == text + ("\n" if ending else "")


def test_accent_after_a_long_ascii_start_is_kept():
    text = "Plain words.\n" * 30_000 + "Meet at the café."
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\xff\xfe"])
def test_empty_file_is_empty_text(data):
    assert decode(data) == ""


@pytest.mark.parametrize(
    "data",
    [
        random.Random(1).randbytes(3000),
        bytes(100),
        gzip.compress(str(list(range(200))).encode(), mtime=0),
        b"\x89PNG\r\n\x1a\n\0\0\0\r",
    ],
    ids=["noise", "zeros", "gzip", "png"],
)
def test_binary_data_is_refused_with_a_fix(data):
    with pytest.raises(UnreadableFile, match="save it as UTF-8"):
        decode(data)


@pytest.mark.parametrize(("label", "encoding"), [("KS_C_5601-1987", "cp949"), ("us-ascii", "cp949"), ("x", "utf-8")])
def test_declared_charset_is_read_as_browsers_read_it_and_a_useless_one_is_ignored(label, encoding):
    assert decode("똠방각하".encode(encoding), label) == "똠방각하"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("仓库管理规定：每天下午五点关门。", "gbk"),
        ("倉庫管理規定，每日下午五點關門。", "big5"),
        ("返金は14日以内に可能です。①㈱", "cp932"),
        ("返金は14日以内に可能です。", "euc_jp"),
        ("Правила склада: ворота закрываются в 17:00.", "cp1251"),
        ("Правила склада: ворота закрываются в 17:00.", "koi8-r"),
        ("Urlop wynosi 26 dni w każdym roku. Wniosek składa się u przełożonego.", "cp1250"),
        ("Dovolená činí 25 dnů. Žádost schvaluje vedoucí oddělení.", "cp1250"),
        ("Dovolená činí 25 dnů. Žádost schvaluje vedoucí oddělení.", "iso8859-2"),
        ("Η άδεια είναι 25 ημέρες τον χρόνο.", "cp1253"),
        ("Yıllık izin 25 gündür. Başvuruyu müdür onaylar.", "cp1254"),
        ("החופשה היא 25 ימים בשנה", "cp1255"),
        ("الإجازة السنوية 25 يوما", "cp1256"),
        ("วันลาพักร้อน 25 วันต่อปี", "cp874"),
        ("The fee is £250 per day. It’s due in 14 days.", "cp1252"),
    ],
)
def test_legacy_encoding_is_read_without_a_warning(text, encoding):
    assert decoded(text.encode(encoding)) == (text, ())


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.html", "a.jsonl"])
def test_every_text_format_reads_a_legacy_encoding(tmp_path, name):
    text = "Правила склада и доставки"
    (tmp_path / name).write_bytes((f'{{"text": "{text}"}}' if name == "a.jsonl" else text).encode("cp1251"))
    assert text in texts(parse_whole(tmp_path / name, name))


def test_guess_from_too_few_letters_shows_what_it_gave():
    text, (warning,) = decoded("item,price\nTea,£5\n".encode("cp1252"))
    assert f'which gives "{text[-3:-1]}"' in warning.message


@pytest.mark.parametrize("text", ["환불은 14일 이내에 가능합니다. ", "The café is “free” for all of the staff. " * 40])
def test_utf8_that_a_stray_byte_turned_into_another_encoding_is_reported(text):
    (warning,) = decoded(text.encode() + b"It\x92s late.").warnings
    assert "save the file as UTF-8" in warning.message


def test_stray_byte_after_a_byte_order_mark_spoils_only_itself():
    text, (warning,) = decoded("환불은 14일. ".encode("utf-8-sig") + b"It\x92s late.")
    assert text == "환불은 14일. It\ufffds late."
    assert "(1)" in warning.message
