"""Reading an answer's Markdown, for programs that draw it in a form of their own."""

import re
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from citewell.core.struck_text import STRUCK

# Tags, links and pictures stay the text that they are, so that no address is hidden behind other words.
_WRITTEN = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference", "code", "lheading"])
_QUOTED = MarkdownIt("zero").enable(["table", "newline"])
_KEY = re.compile(r"(?<![\w*])\*\*(?! )([^*\n]+)\*\*(?![\w*])")
"""The sentence or cell that answers. Any other stars are the document's own, as in "2**3"."""
_RAISED = re.compile(r"(?<=[\w.,;%)”’])(?<![A-Z]{2})\^(-?\d+(?:,\d+)*)(?!\.?\d)")
"""A power or a footnote's mark, and not a command's `HEAD^2` or a version's `^1.2`."""
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def _enclosed(pattern: re.Pattern[str], tag: str, state: StateInline, silent: bool) -> bool:
    """Words between marks of two characters each."""
    found = pattern.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.push(f"{tag}_open", tag, 1)
        limit, state.pos, state.posMax = state.posMax, found.start() + 2, found.end() - 2
        state.md.inline.tokenize(state)
        state.posMax = limit
        state.push(f"{tag}_close", tag, -1)
    state.pos = found.end() if found else state.pos
    return found is not None


_QUOTED.inline.ruler.before("link", "key", partial(_enclosed, _KEY, "strong"))
_QUOTED.inline.ruler.before("link", "struck", partial(_enclosed, STRUCK, "s"))


def with_superscripts(text: str) -> str:
    """A document's `10^5` as 10⁵."""
    return _RAISED.sub(lambda found: found[1].translate(_SUPERSCRIPTS), text)


def parse_answer(text: str, *, is_quoted: bool) -> list[Token]:
    """Of a document's own text, only the tables, the key and struck-out words are Markdown."""
    return _QUOTED.parse(with_superscripts(text)) if is_quoted else _WRITTEN.parse(text)
