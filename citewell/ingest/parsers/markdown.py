"""Markdown: CommonMark with GitHub's tables, footnotes and front matter.

Struck-out text keeps its `~~` marks, since "~~14~~ 30 days" says something else without them.
"""

import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, newline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.limits import MAX_NESTING
from citewell.core.locators import counted
from citewell.ingest.parsers.markdown_elements import HTML_TAGS, ElementReader
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.source_lines import block_of, numbered, read_source

# Matched here because the front-matter plugin also swallows prose that stands between two rules.
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?P<fields>(?:#.*\n)*[\w-][\w -]*:.*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*$", re.M
)
_TITLE_FIELD = re.compile(r"^title *:[ \t]*(?:[>|][-+]?$)?(?P<title>.*(?:\n[ \t]+\S.*)*)", re.M | re.I)
_PLACES_IN_WARNING = 10


def parse(path: Path) -> Parsed:
    title, fields, body = _front_matter(read_source(path))
    reader = ElementReader()
    _read_blocks(_footnotes_in_place(_markdown().parse(body)), body.split("\n"), reader)
    reader.finish()
    leading = next((block for block in reader.blocks if block.kind != "figure"), None)
    if not title and leading and leading.level == 1:
        title = leading.text
    return Parsed(title=title, blocks=with_sections([*fields, *reader.blocks]), warnings=_warnings(reader))


def _front_matter(text: str) -> tuple[str, list[Block], str]:
    """The title, the other fields as a paragraph, and the text with their lines left empty."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return "", [], text
    title, fields = "", match["fields"]
    if stated := _TITLE_FIELD.search(fields):
        title = re.sub(r"""^(["'])(.*)\1$""", r"\2", " ".join(stated["title"].split()))
        fields = fields[: stated.start()] + "\n" * stated[0].count("\n") + fields[stated.end() :]
    source = [line for line in numbered(fields, text.count("\n", 0, match.start("fields")) + 1) if line.text]
    return title, [block_of("paragraph", source)] if source else [], "\n" * match[0].count("\n") + text[match.end() :]


def _markdown() -> MarkdownIt:
    # markdown-it silently drops what is nested past its limit, so ours has to be reached first.
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 1}).enable("table")
    markdown.inline.ruler.at("newline", _placed_newline)
    return markdown.use(footnote_plugin, inline=False, move_to_end=False)


def _placed_newline(state: StateInline, silent: bool) -> bool:
    """Notes where a line break stands. Counting breaks would miss those inside code spans and links."""
    offset = state.pos
    found = newline(state, silent)
    if found and not silent:
        state.tokens[-1].meta["offset"] = offset
    return found


def _footnotes_in_place(tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens with each footnote after the block that first refers to it, so that it falls in that section."""
    labels = {child.meta["label"] for token in tokens if token.level > 0 for child in _references(token)}
    body: list[Token] = []
    notes: dict[str, list[Token]] = {}
    target = body
    for token in tokens:
        if token.type == "footnote_reference_open" and token.level == 0 and token.meta["label"] in labels:
            target = notes.setdefault(token.meta["label"], [])
        target.append(token)
        if token.type == "footnote_reference_close" and token.level == 0:
            target = body
    due: list[Token] = []
    for token in body:
        yield token
        for reference in _references(token):
            due += notes.pop(reference.meta["label"], [])
        if token.level == 0:
            yield from due
            due = []
    for note in notes.values():
        yield from note


def _references(token: Token) -> list[Token]:
    return [child for child in token.children or () if child.type == "footnote_ref"]


def _read_blocks(tokens: Iterator[Token], source: Sequence[str], reader: ElementReader) -> None:
    columns = 0
    for token in tokens:
        if token.map:
            reader.line = token.map[0] + 1
        tag = "footnote" if token.type.startswith("footnote_reference") else token.tag
        if token.type == "inline":
            _read_inline(token, reader)
        elif token.type == "html_block":
            _RawHtml(reader).read(token.content.removesuffix("\n"))
            reader.end_line()
        elif token.type in ("fence", "code_block"):
            reader.line += token.type == "fence"
            reader.start("pre", {})
            _read_lines(token.content, reader)
            reader.end("pre")
        elif token.nesting > 0:
            columns = 0 if tag == "tr" else columns + (tag in ("td", "th"))
            reader.start(tag, {name: str(value) for name, value in token.attrs.items()})
        elif token.nesting < 0:
            if tag == "tr":
                _read_surplus_cells(source[reader.line - 1], columns, reader)
            reader.end(tag)


def _read_surplus_cells(row: str, columns: int, reader: ElementReader) -> None:
    """Keeps the cells past the last heading, which markdown-it drops."""
    for cell in escapedSplit(row.lstrip("> \t").removeprefix("|"))[columns:]:
        if cell.strip():
            reader.start("td", {})
            _read_inline(_markdown().parseInline(cell)[0], reader)
            reader.end("td")


def _read_inline(inline: Token, reader: ElementReader) -> None:
    line, offset = reader.line, 0
    for token in inline.children or ():
        if token.type in ("softbreak", "hardbreak"):
            if "offset" in token.meta:
                line += inline.content.count("\n", offset, token.meta["offset"])
                reader.line, offset = line, token.meta["offset"]
            reader.end_line("\n" if token.type == "hardbreak" else " ")
            reader.line += 1
        elif token.type == "html_inline":
            _RawHtml(reader).read(token.content)
        elif token.type == "image":
            reader.start(
                "img", {"alt": "".join(part.content or " " * (part.tag == "br") for part in token.children or ())}
            )
        elif token.type in ("text", "code_inline"):
            reader.text(token.content)
    reader.line = line + inline.content.count("\n", offset)


def _read_lines(text: str, reader: ElementReader) -> None:
    first, *rest = text.split("\n")
    reader.text(first)
    for line in rest:
        reader.end_line()
        reader.line += 1
        reader.text(line)


class _RawHtml(HTMLParser):
    """Passes a piece of HTML to the reader. What only looks like a tag, as in `List<String>`, stays text."""

    def __init__(self, reader: ElementReader) -> None:
        super().__init__()
        self._reader = reader
        self._first_line = reader.line

    def read(self, html: str) -> None:
        # Python releases differ on a comment that is never closed; browsers hide the rest.
        self.feed(html + "-->" if html.rfind("<!--") > html.rfind("-->") else html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._keep_line()
        if tag in HTML_TAGS or any(value is not None or name == "hidden" for name, value in attrs):
            self._reader.start(tag, dict(attrs))
        else:
            _read_lines(self.get_starttag_text() or "", self._reader)

    def handle_endtag(self, tag: str) -> None:
        self._keep_line()
        self._reader.end(tag)

    def handle_data(self, data: str) -> None:
        self._keep_line()
        _read_lines(data, self._reader)

    def handle_comment(self, data: str) -> None:
        self._keep_line()
        self._reader.hidden_lines.update(line.first for line in numbered(data, self._reader.line) if line.text)

    def _keep_line(self) -> None:
        self._reader.line = self._first_line + self.getpos()[0] - 1


def _warnings(reader: ElementReader) -> tuple[ParseWarning, ...]:
    lines = reader.hidden_lines
    if not lines:
        return ()
    firsts = sorted(line for line in lines if line - 1 not in lines)
    lasts = sorted(line for line in lines if line + 1 not in lines)
    places = [counted("line", first, last) for first, last in zip(firsts, lasts, strict=True)]
    more = f" and {len(places) - _PLACES_IN_WARNING} more places" if len(places) > _PLACES_IN_WARNING else ""
    message = f"Comments or hidden text were left out at {', '.join(places[:_PLACES_IN_WARNING])}{more}."
    return (ParseWarning("hidden_text", message),)
