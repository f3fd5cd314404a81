import gzip
import random

import pytest

from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.decoding import decode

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
