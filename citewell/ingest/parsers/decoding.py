"""Bytes to text."""

import re

import chardet
import webencodings

from citewell.core.blocks import ParseWarning
from citewell.core.errors import UnreadableFile

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_ENCODINGS = ("ascii", *_UNICODE, "cp949", "cp1252")
# Mail programs use these names too, although browsers do not know them.
_LABELS = {"cp949": "euc-kr", "ms949": "euc-kr", "x-windows-949": "euc-kr", "cp932": "shift_jis", "latin-1": "latin1"}
_SAYS_NOTHING = ("", "ascii", "us-ascii")
_TRAILING_BYTE = f"[{bytes(range(0x80, 0xC0)).decode('cp1252', errors='ignore')}]"
# One stray byte makes a UTF-8 file pass for cp1252, in which "é" reads "Ã©" and a dash begins with "â€".
_GARBLED = re.compile(f"\ufffd|[ÂÃ]{_TRAILING_BYTE}|â[€‚]|[ê-í](?!\xa0){_TRAILING_BYTE}{{2}}")
_CONTROL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00\x1a]|^\f", re.M)


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a UTF-8, UTF-16, cp949 or cp1252 file, without its byte-order mark. Lines end in `\\n`.

    A `declared` charset holds unless the bytes are plainly Unicode, as when an editor has saved a page again.
    """
    stated = _codec(declared)
    # chardet would take the colour codes of a terminal's log for binary data.
    sample = data.replace(b"\x1b[", b" [")
    match = chardet.detect(
        sample, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding="utf-8-sig", compat_names=False
    )
    found, guessed = match["encoding"], match["encoding"] in _UNICODE and match["confidence"] < 0.5
    encoding = stated if stated and (guessed or found not in _UNICODE) else found
    text = data.decode(encoding, errors="replace") if encoding else ""
    # A file that fits nothing is UTF-8 with stray bytes, unless those outnumber its letters beyond ASCII.
    if not encoding or (guessed and not stated and 2 * text.count("\ufffd") > len(re.findall("[^\0-\x7f]", text))):
        raise UnreadableFile(
            "The file is not text in UTF-8, UTF-16 or a Korean or Western Windows encoding.",
            "If it is text, save it as UTF-8. If it is another format, give it that format's extension.",
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Without a terminal's codes, and the padding that exports leave."""
    return _CONTROL_CODE.sub("", text)


def undecoded(text: str) -> tuple[ParseWarning, ...]:
    """A warning if `text` has characters that did not fit its encoding."""
    count = len(_GARBLED.findall(text))
    message = (
        f"Some characters ({count:,}) are garbled: the file mixes encodings. "
        "Open it as UTF-8, retype what shows as \ufffd, and save it as UTF-8."
    )
    return (ParseWarning("unread_content", message),) if count else ()


def _codec(label: str | None) -> str | None:
    label = (label or "").strip().lower()
    known = None if label in _SAYS_NOTHING else webencodings.lookup(_LABELS.get(label, label))
    return known.codec_info.name if known and known.name not in ("replacement", "x-user-defined") else None
