"""The formats of a report. A format's library is imported when it is first asked for."""

import re
import unicodedata
from dataclasses import fields, is_dataclass, replace
from importlib import import_module
from typing import Any

from citewell.core.errors import InvalidInput
from citewell.core.reports import ReportContent, ReportFormat
from citewell.core.results import Chart
from citewell.reports.rendering import to_md, to_text
from citewell.reports.rendering.compose import KEY, compose

# Takes out of text what no file can hold, and what would turn the text around it back to front.

_LINE_ENDS = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_UNFIT = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def cleaned(value: Any) -> Any:
    if isinstance(value, str):
        # macOS spells Korean file names letter by letter, which fonts draw apart.
        return unicodedata.normalize("NFC", _UNFIT.sub("", _LINE_ENDS.sub("\n", value)).replace("\t", "    "))
    if isinstance(value, list | tuple):
        return type(value)(map(cleaned, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: cleaned(getattr(value, field.name)) for field in fields(value)})
    return value


MEDIA_TYPES: dict[ReportFormat, str] = {
    "md": "text/markdown; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def render(content: ReportContent, format: ReportFormat) -> bytes:
    if format not in MEDIA_TYPES:
        raise InvalidInput("A report has no such format.", f"Choose one of {', '.join(MEDIA_TYPES)}.")
    written: bytes = import_module(f"citewell.reports.rendering.to_{format}").write(compose(cleaned(content)))
    return written


def as_text(content: ReportContent) -> str:
    return to_text.write(compose(cleaned(content)))


def as_mail(content: ReportContent) -> tuple[str, str]:
    """The message that it is sent with, as plain text and as HTML. Each source has one line."""
    from citewell.reports.rendering import to_mail

    return to_mail.write(compose(cleaned(replace(content, compact=True))))


def as_markdown(text: str) -> str:
    """A section's plain text, with its markers and its lists, as Markdown in which nothing else has a meaning."""
    pieces = re.split(r"(\[\d+\]|^(?:-|\d{1,3}\.) )", KEY.sub(r"\1", text), flags=re.MULTILINE)
    return "".join(piece if at % 2 else to_md.escaped(piece) for at, piece in enumerate(pieces))


def pages_filled(content: ReportContent) -> float:
    """Of its PDF, with the share of the last one that is used."""
    from citewell.reports.rendering import to_pdf

    return to_pdf.pages_filled(compose(cleaned(content)))


def chart_png(chart: Chart) -> bytes:
    from citewell.reports.rendering.charts import draw

    return draw(cleaned(chart))
