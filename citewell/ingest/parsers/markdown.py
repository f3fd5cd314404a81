"""Markdown: CommonMark with GitHub's tables, footnotes and front matter.

Struck-out text keeps its `~~` marks, since "~~14~~ 30 days" says something else without them.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, newline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from citewell.core.blocks import Block, Parsed
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_NESTING
from citewell.ingest.parsers.charsets import DecodedText
from citewell.ingest.parsers.html import read_html
from citewell.ingest.parsers.html.renderer import BLOCK_TAGS, LINE_MARK, line_mark
from citewell.ingest.parsers.source_lines import block_of, numbered, read_source

# Matched here because the front-matter plugin also swallows prose that stands between two rules.
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?P<fields>(?:#.*\n)*[\w-][\w -]*:.*\n(?:.*\n)*?)(?:---|\.\.\.)[ \t]*$", re.M
)
_TITLE_FIELD = re.compile(r"^title *:[ \t]*(?:[>|][-+]?$)?(?P<title>.*(?:\n[ \t]+\S.*)*)", re.M | re.I)
_FIELD = re.compile(r"^[^\s#-][^:\n]*:(?P<value>.*(?:\n[ \t-].*)*)|^#.*", re.M)
_SETTING = re.compile(r"""(?i)["']?(?:|[>|][-+]?|true|false|null|(?:\.{0,2}/|https?://)\S*)["']?""")
_MAPPING = re.compile(r"\s*\{|[ \t]*\n[ \t-]+[\w-]+:(?:\s|$)")


def parse(path: Path) -> Parsed:
    text, warnings = read_source(path)
    title, fields, body = _front_matter(text)
    parsed = read_html(DecodedText(marked_html(body), warnings), by_line=True)
    return replace(parsed, title=title or parsed.title, blocks=(*fields, *parsed.blocks))


def _front_matter(text: str) -> tuple[str, list[Block], str]:
    """The title, the fields that say something to a reader as a paragraph, and the text with their lines left empty."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return "", [], text
    title, fields = "", match["fields"]
    if stated := _TITLE_FIELD.search(fields):
        title = re.sub(r"""^(["'])(.*)\1$""", r"\2", " ".join(stated["title"].split()))
        fields = fields[: stated.start()] + "\n" * stated[0].count("\n") + fields[stated.end() :]
    fields = _FIELD.sub(
        lambda field: field[0] if _is_for_readers(field["value"]) else "\n" * field[0].count("\n"), fields
    )
    source = [line for line in numbered(fields, text.count("\n", 0, match.start("fields")) + 1) if line.text]
    return title, [block_of("paragraph", source)] if source else [], "\n" * match[0].count("\n") + text[match.end() :]


def _is_for_readers(value: str | None) -> bool:
    """An owner or a date is. Paths, switches and nested settings are for the program that builds a site."""
    if value is None or _MAPPING.match(value):
        return False
    return not all(_SETTING.fullmatch(item.strip(" \t[]").removeprefix("- ")) for item in re.split("[\n,]", value))


_TAGS = BLOCK_TAGS | {"a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark", "q", "s"}
_TAGS |= {"samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "button", "label"}
_TAGS |= {"br", "img", "col", "colgroup", "wbr", "picture", "video", "audio", "html", "head"}
_SWALLOWING = {"script", "style", "title", "textarea", "template", "noscript", "iframe", "select", "svg", "xmp"}
_SWALLOWING |= {"noframes", "noembed", "plaintext", "frameset", "math", "xml", "desc"}
_MARKUP = re.compile(
    r"""<!--(?P<comment>.*?)(?:-->|\Z)|<!doctype[^<>]*>"""
    r"""|<(?P<end>/?)(?P<tag>[a-z][\w:-]*)(?P<attrs>(?:[\s/](?:"[^"]*"|'[^']*'|[^<>"'])*+)?)>""",
    re.I | re.S,
)
_PRODUCT = re.compile(r"(?<=[\d)])\*(?=[A-Za-z\d(])|(?<=[A-Za-z])\*(?=\d)")


def marked_html(markdown: str) -> str:
    return "".join(_MarkdownRenderer(LINE_MARK.sub("", markdown)).blocks())


class _MarkdownRenderer:
    def __init__(self, markdown: str) -> None:
        # markdown-it silently drops what is nested past its limit, so ours has to be reached first.
        self._parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 1, "inline_definitions": True})
        self._parser.enable("table")
        self._parser.inline.ruler.at("newline", _placed_newline)
        self._parser.inline.ruler.before("emphasis", "product", _product_sign)
        self._parser.use(footnote_plugin, inline=False, move_to_end=False)
        self._markdown = markdown
        self._closed = {tag.lower() for tag in re.findall(r"</([\w:-]+)", markdown)}
        self._in_style = False

    def blocks(self) -> Iterator[str]:
        source, line, columns = self._markdown.split("\n"), 1, 0
        for token in self._parser.parse(self._markdown):
            line = token.map[0] + 1 if token.map else line
            if token.nesting > 0 and token.level >= MAX_NESTING:
                raise TooLarge(
                    f"Lists or quotes are nested more than {MAX_NESTING} deep at line {line}.",
                    "Flatten them.",
                    "file_too_large",
                )
            if token.type == "inline":
                yield from self._inline(token, line)
            elif token.type == "html_block":
                yield from self._raw(token.content, line)
            elif token.type == "definition":
                # A link to nowhere that nothing uses is the usual way to write a comment: `[//]: # (note)`.
                if token.meta["url"] in ("", "#"):
                    yield f"<!--{_marked(escape(token.meta['title'] or token.meta['label']), line)}-->"
            elif token.type in ("fence", "code_block"):
                yield f"<pre>{_marked(escape(token.content), line + (token.type == 'fence'))}</pre>"
            elif token.type == "tr_close":
                yield from self._surplus_cells(source[line - 1], columns, line)
                yield "</tr>"
                columns = 0
            else:
                columns += token.type in ("td_open", "th_open")
                yield _tag(token)

    def _surplus_cells(self, row: str, columns: int, line: int) -> Iterator[str]:
        """The cells past the last heading, which markdown-it drops."""
        for cell in escapedSplit(row.lstrip("> \t").removeprefix("|"))[columns:]:
            if cell.strip():
                yield f"<td>{''.join(self._inline(self._parser.parseInline(cell)[0], line))}</td>"

    def _inline(self, inline: Token, line: int) -> Iterator[str]:
        start, offset = line, 0
        for token in inline.children or ():
            if token.type in ("softbreak", "hardbreak"):
                if "offset" in token.meta:
                    line = start = start + inline.content.count("\n", offset, token.meta["offset"])
                    offset = token.meta["offset"]
                yield line_mark(line) + ("<br>" if token.type == "hardbreak" else "\n")
                line += 1
            elif token.type == "html_inline":
                yield from self._raw(token.content, line)
                line += token.content.count("\n")
            elif token.type == "image":
                alt = "".join(part.content or " " * (part.tag == "br") for part in token.children or ())
                yield f'<img alt="{_marked(escape(alt), line)}">'
            elif token.type == "footnote_ref":
                yield f'<a href="#^{escape(token.meta["label"])}"></a>'
            elif token.type in ("text", "code_inline"):
                yield token.content if self._in_style else _marked(escape(token.content), line)
        if inline.content:
            yield line_mark(start + inline.content.count("\n", offset))

    def _raw(self, html: str, line: int) -> Iterator[str]:
        position = 0
        for match in _MARKUP.finditer(html):
            if match["tag"] and not self._is_tag(match):
                continue
            yield self._raw_text(html[position : match.start()], line)
            line += html.count("\n", position, match.start())
            if match["comment"] is not None:
                yield f"<!--{_marked(match['comment'], line)}-->"
            else:
                yield re.sub(r"""\balt=["']""", rf"\g<0>{line_mark(line)}", match[0])
                self._in_style = (match["tag"] or "").lower() == "style" and not match["end"]
            line, position = line + match[0].count("\n"), match.end()
        yield self._raw_text(html[position:], line)

    def _raw_text(self, text: str, line: int) -> str:
        return text if self._in_style else _marked(text.replace("<", "&lt;"), line)

    def _is_tag(self, match: re.Match[str]) -> bool:
        """What only looks like one, as in `List<String>` or "the <title> tag", stays text."""
        tag = match["tag"].lower()
        if tag in _SWALLOWING:
            return tag in self._closed
        return tag in _TAGS or bool(match["end"] or re.search(r"=|\bhidden\b", match["attrs"]))


def _tag(token: Token) -> str:
    if token.type == "footnote_reference_open":
        return f'<aside role="doc-footnote" id="^{escape(token.meta["label"])}">'
    if token.nesting < 0:
        return f"</{token.tag or 'aside'}>"
    return f'<ol start="{token.attrs.get("start", 1)}">' if token.tag == "ol" else f"<{token.tag}>"


def _marked(text: str, first: int) -> str:
    lines = enumerate(text.split("\n"), first)
    return "\n".join(line_mark(number) + line if line.strip() else line for number, line in lines)


def _placed_newline(state: StateInline, silent: bool) -> bool:
    """Notes where a line break stands. Counting breaks would miss those inside code spans and links."""
    offset = state.pos
    found = newline(state, silent)
    if found and not silent:
        state.tokens[-1].meta["offset"] = offset
    return found


def _product_sign(state: StateInline, silent: bool) -> bool:
    """Taken for emphasis, the stars of `2*3*4` would leave "234"."""
    if not _PRODUCT.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "*"
    state.pos += 1
    return True
