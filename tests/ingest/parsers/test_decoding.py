import gzip
import random

import pytest

from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.decoding import decode, undecoded

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [("환불은 14일 이내에 가능합니다", encoding) for encoding in [*UNICODE, "cp949"]]
    + [("café €5", encoding) for encoding in [*UNICODE, "cp1252"]]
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


def test_utf8_that_a_stray_byte_turned_into_cp1252_is_reported():
    (warning,) = undecoded(decode("The café is open – it".encode() + b"\x92s free."))
    assert "(2)" in warning.message


def test_western_text_is_not_taken_for_garbled():
    assert undecoded("«\xa0Café\xa0» in SÃO PAULO, „Gruß“, «aquí». €5") == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["환불은 14일 이내에 가능합니다. ", "The café is “free” for Jürgen. "])
def test_stray_byte_in_a_file_that_fits_no_encoding_spoils_only_itself(text, encoding):
    decoded = decode(text.encode(encoding) + b"It\x92s late.")
    assert decoded == text + "It\ufffds late."
    assert "(1)" in undecoded(decoded)[0].message


def test_encoding_that_is_not_read_is_refused_unless_it_is_declared():
    text = "返金は14日以内に可能です。" * 9
    assert decode(text.encode("shift_jis"), "Shift_JIS") == text
    with pytest.raises(UnreadableFile, match="save it as UTF-8"):
        decode(text.encode("shift_jis"))


def test_damaged_korean_windows_file_is_refused_and_not_read_as_utf8():
    with pytest.raises(UnreadableFile):
        decode(b"1,2,3\n" * 500 + "환불은 14일 이내에 가능합니다".encode("cp949") + b"\x81 ok")
