"""Bytes to text, in the encoding that the file declares or that chardet detects."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

import chardet
import webencodings

from citewell.core.blocks import ParseWarning
from citewell.core.errors import UnreadableFile

# With the code pages of DOS and of mainframes on offer, a euro sign passes for a Hebrew letter.
_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
_SURE = 0.05
"""Below this confidence, chardet has had too few letters to go by."""
# Mail programs use these names too, although browsers do not know them.
_LABELS = {"cp949": "euc-kr", "ms949": "euc-kr", "x-windows-949": "euc-kr", "cp932": "shift_jis", "latin-1": "latin1"}
_SAYS_NOTHING = ("", "ascii", "us-ascii")
_BEYOND_ASCII = re.compile(r"\w{0,20}[^\0-\x7f]\w{0,20}")
_CONTROL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00\x1a]|^\f", re.M)


class DecodedText(NamedTuple):
    text: str
    """Without a byte-order mark. Lines end in `\\n`."""
    warnings: tuple[ParseWarning, ...]


def decoded(data: bytes, declared: str | None = None) -> DecodedText:
    """A `declared` charset holds unless the bytes are plainly Unicode, as when an editor has saved a page again."""
    # chardet would take the colour codes of a terminal's log for binary data.
    sample = data.replace(b"\x1b[", b" [")
    match = chardet.detect(sample, encoding_era=_ERAS, max_bytes=len(data) + 1, prefer_superset=True)
    detected = "utf-8-sig" if data.startswith(BOM_UTF8) else match["encoding"] or ""
    stated = None if detected.lower().startswith("utf") else _codec(declared)
    if not (encoding := stated or detected):
        raise UnreadableFile(
            "The file is not text.",
            "If it is text, save it as UTF-8. If it is another format, give it that format's extension.",
        )
    text = data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    unclear = not stated and (match["confidence"] < _SURE or _is_mostly_utf8(data))
    return DecodedText(text, tuple(ParseWarning("unread_content", doubt) for doubt in _doubts(text, encoding, unclear)))


def decode(data: bytes, declared: str | None = None) -> str:
    """The text alone, where there is nowhere to show a warning."""
    return decoded(data, declared).text


def printable(text: str) -> str:
    """Without a terminal's codes, and the padding that exports leave."""
    return _CONTROL_CODE.sub("", text)


def _doubts(text: str, encoding: str, unclear: bool) -> Iterator[str]:
    if count := text.count("\ufffd"):
        yield f"Some characters ({count:,}) are garbled, and show as \ufffd. Retype them, and save the file as UTF-8."
    elif unclear and (example := _BEYOND_ASCII.search(text)):
        yield (
            f'The encoding is unclear. It was read as {encoding}, which gives "{example[0]}". '
            "If that is wrong, save the file as UTF-8."
        )


def _is_mostly_utf8(data: bytes) -> bool:
    """One stray byte makes a UTF-8 file pass for another encoding, whatever chardet's confidence."""
    text = data.decode("utf-8", "replace")
    return 0 < 2 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore"))


def _codec(label: str | None) -> str | None:
    label = (label or "").strip().lower()
    known = None if label in _SAYS_NOTHING else webencodings.lookup(_LABELS.get(label, label))
    return known.codec_info.name if known and known.name not in ("replacement", "x-user-defined") else None
