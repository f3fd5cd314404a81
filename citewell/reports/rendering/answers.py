"""An answer with its sources as Markdown, for clients that show nothing but text."""

import re
from collections.abc import Callable
from urllib.parse import urlencode

from citewell.core.lines import one_line
from citewell.core.results import Answer, Citation, Source
from citewell.reports.rendering.columns import with_unit
from citewell.reports.rendering.labels import ReportLabels, words_for
from citewell.reports.rendering.sources import place

_MARKUP = str.maketrans("[]<>`\\", "()‹›'∖")
"""Anyone who uploads chooses a title, and clients draw the content as Markdown."""
MARKER = re.compile(r"\[(\d+)\]")
_CLOSEST_CHARS = 300
_EXCERPT_CHARS, _MOST_BOXES = 100, 4


def citation_url(answer: Answer, run_id: str, origin: str, citation: Citation) -> str:
    """Where the web app shows it."""
    if citation.query or citation.calculation or not citation.source.document_id.startswith("doc_"):
        return f"{origin}/chat/{answer.conversation_id}?cite={run_id}.{citation.id}"
    return origin + _viewer_path(citation)


def content_of(answer: Answer, url: Callable[[Citation], str] | None = None) -> str:
    return "\n\n".join(filter(None, [answer.text, appendix_of(answer, url)]))


def appendix_of(answer: Answer, url: Callable[[Citation], str] | None = None) -> str:
    """What follows the text: its sources with any working, what is unverified and why, and any fallbacks."""
    words = words_for(answer.text)

    def entry(citation: Citation) -> str:
        title = citation_title(citation, words)
        return f"[{citation.id}] {f'[{title}]({url(citation)})' if url else title}{_working(citation, words)}"

    def excerpt(start: int, end: int) -> str:
        return _opening(answer.text[start:end], _EXCERPT_CHARS)

    lists = {
        words.sources: [entry(citation) for citation in answer.citations],
        words.closest: [
            f"{_place(hit.source, words)}: {_inert(_opening(hit.text, _CLOSEST_CHARS))}" for hit in answer.closest
        ],
        words.not_verified: [
            f"[?] {_inert(f'“{excerpt(each.start, each.end)}” {each.reason}')}" for each in answer.unverified
        ],
        words.notes: [fallback.message for fallback in answer.degraded],
    }
    after = (f"{title}:" + "".join(f"\n- {line}" for line in lines) for title, lines in lists.items() if lines)
    return "\n\n".join(after)


def _opening(text: str, characters: int) -> str:
    said = MARKER.sub("", text).strip()
    return said[:characters] + "…" * (len(said) > characters)


def _viewer_path(citation: Citation) -> str:
    """Not the conversation, which the users of a front end with one shared key could not open."""
    source = citation.source
    spot: list[tuple[str, object]] = [("page", source.page)] if source.page else [("at", source.locator)]
    boxes = [box for box in source.boxes if box.page == source.page]
    if len(boxes) <= _MOST_BOXES:
        spot += [("box", ",".join(f"{edge:.3f}" for edge in (box.x0, box.y0, box.x1, box.y1))) for box in boxes]
    # Two citations of one place stay two sources for a client that numbers them by address.
    query = urlencode([(name, value) for name, value in (*spot, ("n", citation.id)) if value], safe=",")
    return f"/documents/{source.document_id}/versions/{source.version}?{query}"


def citation_title(citation: Citation, words: ReportLabels) -> str:
    if citation.query:
        return words.query
    return words.calculation if citation.calculation else _place(citation.source, words)


def _working(citation: Citation, words: ReportLabels) -> str:
    if citation.query:
        return f": {_code(citation.query.sql)}"
    if not (calculation := citation.calculation):
        return ""
    lines = [f": {_code(f'{calculation.expression} = {with_unit(calculation.result, calculation.unit)}')}"]
    for operand in calculation.inputs:
        value = ": ".join(filter(None, [with_unit(operand.value, operand.unit), operand.label]))
        lines.append(f"{_code(value)} ({_place(operand.source, words) if operand.source else words.given})")
    return "\n  - ".join(lines)


def _place(source: Source, words: ReportLabels) -> str:
    return _inert(place(source, words))


def _inert(text: str) -> str:
    return one_line(text).translate(_MARKUP)


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {one_line(text)} {fence}" if "`" in text else f"`{one_line(text)}`"
