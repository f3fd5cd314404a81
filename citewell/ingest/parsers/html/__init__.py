"""HTML, parsed as a browser parses it. Mail and Markdown read their HTML here too."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.locators import counted
from citewell.ingest.parsers.charsets import DecodedText, decoded
from citewell.ingest.parsers.html.block_writer import HtmlBlockWriter
from citewell.ingest.parsers.html.renderer import HiddenText, PageRenderer, require_shallow
from citewell.ingest.parsers.outline import with_sections

_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\b[^<>]*?charset|\?xml\b[^<>]*?encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.I | re.S
)
_HEAD = 65_536
# XHTML may write these as empty tags. Read as HTML, they would swallow the rest of the page.
_EMPTY_TAG = re.compile(r"<(script|title|style|textarea|iframe)(\s[^<>]*)?/>", re.I)
_PLACES_IN_WARNING = 10


def parse(path: Path) -> Parsed:
    return read_html(page_text(path.read_bytes()), bold_headings=True)


def page_text(data: bytes, charset: str | None = None) -> DecodedText:
    """`charset` is what the page's container declares, which outranks the page's own declaration."""
    own = next(filter(None, _CHARSET.findall(data[:_HEAD])), b"").decode()
    # A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    return decoded(data, charset or (None if re.match(r"utf-?16|unicode", own, re.I) else own))


def read_html(
    source: DecodedText, *, bold_headings: bool = False, by_line: bool = False, linked_css: Sequence[str] = ()
) -> Parsed:
    """With `by_line`, blocks are located by the `line_mark`s in the text."""
    html = source.text
    require_shallow(html)
    page = LexborHTMLParser(_EMPTY_TAG.sub(r"<\1\2></\1>", html))
    rendering = PageRenderer(page, linked_css, by_line=by_line)
    blocks = with_sections(HtmlBlockWriter(rendering.root, by_line=by_line).blocks(bold_headings=bold_headings))
    stated = None if by_line else page.css_first("title:not(svg title)")
    title = " ".join(stated.text().split()) if stated else ""
    leading = next((block for block in blocks if block.kind != "figure"), None)
    if not title and leading and leading.level == 1:
        title = leading.text
    warnings = [*_warnings(rendering, by_line=by_line), *source.warnings]
    if not linked_css and page.css_first("link[rel=stylesheet i]") and page.css_first("body [class]"):
        message = "Linked stylesheets are not fetched, so any text that they hide or strike out was read as shown."
        warnings.append(ParseWarning("unread_content", message))
    return Parsed(title=title, blocks=blocks, warnings=tuple(warnings))


def _warnings(rendering: PageRenderer, *, by_line: bool) -> Iterator[ParseWarning]:
    if hidden := rendering.hidden:
        places = _line_runs(hidden) if by_line else _near(hidden)
        more = f" and {len(places) - _PLACES_IN_WARNING} more places" if len(places) > _PLACES_IN_WARNING else ""
        where = f" {'at' if by_line else 'near'} {', '.join(places[:_PLACES_IN_WARNING])}{more}" if places else ""
        size = sum(piece.characters for piece in hidden)
        yield ParseWarning(
            "hidden_text", f"Comments, deleted or hidden text ({size:,} characters) were left out{where}."
        )
    if count := rendering.embedded:
        frames = "1 frame or embedded file was" if count == 1 else f"{count} frames or embedded files were"
        yield ParseWarning("unread_content", f"{frames} not read. Add what they show as files of their own.")


def _near(hidden: Sequence[HiddenText]) -> list[str]:
    return list(dict.fromkeys(piece.near.place for piece in hidden if piece.near and piece.near.place))


def _line_runs(hidden: Sequence[HiddenText]) -> list[str]:
    lines = {piece.line for piece in hidden}
    firsts = sorted(line for line in lines if line - 1 not in lines)
    lasts = sorted(line for line in lines if line + 1 not in lines)
    return [counted("line", first, last) for first, last in zip(firsts, lasts, strict=True)]
