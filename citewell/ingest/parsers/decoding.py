"""Bytes to text."""

import chardet

from citewell.core.errors import UnreadableFile

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949", "cp1252")


def decode(data: bytes) -> str:
    """The text of a UTF-8, UTF-16, cp949 or cp1252 file, without its byte-order mark. Lines end in `\\n`."""
    # chardet would take the colour codes of a terminal's log for binary data.
    sample = data.replace(b"\x1b[", b" [")
    encoding = chardet.detect(
        sample, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding=None, compat_names=False
    )["encoding"]
    if encoding is None:
        raise UnreadableFile(
            "The file is not text in UTF-8, UTF-16 or a Korean or Western Windows encoding.",
            "If it is text, save it as UTF-8. If it is another format, give it that format's extension.",
        )
    return data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")
