"""Hangul's binary HWP 5 documents, which python-hwpx converts to HWPX in memory."""

import io
from dataclasses import replace
from pathlib import Path

from hwpx import Hwp5Error
from hwpx.hwp5.package import convert, to_hwpx_bytes

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.errors import InvalidInput, TooLarge, UnreadableFile, UnsupportedFile
from citewell.ingest.parsers import hwpx
from citewell.ingest.parsers.office.package import damaged

_LOCKS = {
    "hwp5-password": ("is locked with a password", "Save a copy without one."),
    "hwp5-distribution": (
        "is a read-only copy for distribution (배포용 문서), whose text is encrypted",
        "Ask its author for an ordinary copy, or print it to PDF.",
    ),
    "hwp5-drm": ("is locked by rights management", "Ask its owner for a copy without the protection."),
}
_DECORATION = ("picture-effects", "compose-frame", "presentation", "ole-draw-aspect", "ole-object-type")
_HWP_3 = b"HWP Document File V"


def parse(path: Path) -> Parsed:
    data = path.read_bytes()
    if data.startswith(_HWP_3):
        raise _too_old()
    try:
        converted = convert(data)
    except Hwp5Error as error:
        raise _refusal(error.code) from None
    texts = {name: part for name, part in converted.files.items() if not name.startswith("BinData/")}
    parsed = hwpx.parse(io.BytesIO(to_hwpx_bytes(texts)))
    lost = {kind: count for kind, count in converted.report.unconverted.items() if kind not in _DECORATION}
    if not lost:
        return parsed
    kinds = ", ".join(f"{kind} ({count})" for kind, count in sorted(lost.items()))
    warning = ParseWarning("unread_content", f"Some parts of the file were not read: {kinds}.")
    return replace(parsed, warnings=(*parsed.warnings, warning))


def _refusal(code: str) -> InvalidInput:
    if code in _LOCKS:
        cause, hint = _LOCKS[code]
        return UnreadableFile(f"The file {cause}.", hint, "locked_file")
    if code == "hwp5-version-unsupported":
        return _too_old()
    if code == "hwp5-limit-exceeded":
        return TooLarge("A section of the file is too large to unpack.", "Split the file.", "file_too_large")
    return damaged("it is not a whole HWP 5 document")


def _too_old() -> UnsupportedFile:
    return UnsupportedFile(
        "The file is in a version of HWP other than 5, such as that of Hangul 97.",
        "Open it in Hancom Office and save it as HWPX.",
    )
