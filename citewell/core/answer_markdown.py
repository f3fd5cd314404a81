"""Reading an answer's Markdown, for programs that draw it in a form of their own."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# Tags, links and pictures stay the text that they are, so that no address is hidden behind other words.
_WRITTEN = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference", "code", "lheading"])
_QUOTED = MarkdownIt("zero").enable(["table", "newline"])
_KEY = re.compile(r"(?<![\w*])\*\*(?! )([^*\n]+)\*\*(?![\w*])")


def _key(state: StateInline, silent: bool) -> bool:
    """The sentence or cell that answers. Any other stars are the document's own, as in "2**3"."""
    found = _KEY.match(state.src, state.pos)
    if found and not silent:
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = found[1]
        state.push("strong_close", "strong", -1)
    state.pos = found.end() if found else state.pos
    return found is not None


_QUOTED.inline.ruler.before("link", "key", _key)


def parse_answer(text: str, *, is_quoted: bool) -> list[Token]:
    """Of a document's own text, only the tables and the key are Markdown."""
    return (_QUOTED if is_quoted else _WRITTEN).parse(text)
