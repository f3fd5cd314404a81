"""The text of a message, apart from what is attached to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from email.message import Message

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.decoding import decode, printable, undecoded
from citewell.ingest.parsers.eml.mime import content
from citewell.ingest.parsers.html import page_text, read_html
from citewell.ingest.parsers.plain import read_lines
from citewell.ingest.parsers.source_lines import SourceLine

_QUOTE_MARKS = re.compile(r"(?:>(?: ?>)*(?: |$|(?=[^\W\d])))?")


def read_body(part: Message, *, saved_page: bool, linked_css: Sequence[str]) -> Parsed:
    data, charset = content(part), part.get_content_charset()
    if part.get_content_type() == "text/html":
        return read_html(page_text(data, charset), bold_headings=saved_page, linked_css=linked_css)
    text = printable(decode(data, charset))
    flowed, tight = (str(part.get_param(name)).lower() for name in ("format", "delsp"))
    lines = _lines(text, flowed=flowed == "flowed", joint="" if tight == "yes" else " ")
    return replace(read_lines(list(lines)), title="", warnings=undecoded(text))


def _lines(text: str, *, flowed: bool, joint: str) -> Iterator[SourceLine]:
    """Without the marks of quotation, which would end up inside sentences. A quotation is a passage of its own."""
    pieces: list[str] = []
    first = depth = 0
    for number, line in enumerate([*text.replace("\xa0", " ").split("\n"), ""], 1):
        marks = _QUOTE_MARKS.match(line)
        quoted, line = (marks[0].count(">"), line[marks.end() :]) if marks else (0, line)
        if pieces and (quoted != depth or not line.strip()):
            yield SourceLine(joint.join(pieces), first, number - 1)
            pieces = []
        if quoted != depth:
            yield SourceLine("", number, number)
        first, depth = first if pieces else number, quoted
        if flowed and line.endswith(" ") and line.strip() not in ("", "--"):
            pieces.append(line[:-1])
        else:
            yield SourceLine(joint.join([*pieces, line]).rstrip(), first, number)
            pieces = []
