"""What the embedder reads of a long document's chunks. Its cost follows the tokens, and is most of an ingest's."""

import re
import string

from citewell.core.chunks import Chunk
from citewell.core.tables import SEPARATOR

LONG_DOCUMENT = 200
"""In chunks, which is some 35 pages. A shorter one is embedded whole, since that is more exact and soon done."""

_PUNCTUATION = string.punctuation + "“”‘’«»–—•·"
_WORD_OR_YEAR = re.compile(r"[^\W\d_]|^\d{4}$")


def condensed(chunk: Chunk) -> str:
    """The title, the nearest heading and then each word of the text once, without a table's figures.

    That nearly halves the tokens, and finds more than the first half of the text does.
    """
    title, *headings = chunk.context.split(" > ")
    seen, sentences = set[str](), [_bare(" ".join([title, *headings[-1:]]))]
    for part in chunk.parts:
        sentences.append([])
        for word in _words_of(chunk.text[part.start : part.end], is_row=part.kind == "row"):
            if word.casefold() not in seen:
                seen.add(word.casefold())
                sentences[-1].append(word)
    return ". ".join(" ".join(words) for words in sentences if words)


def _words_of(text: str, *, is_row: bool) -> list[str]:
    """A number in prose or in a row's first cell stays, since it may be all that tells clauses or parts apart."""
    label, _, cells = text.partition(SEPARATOR) if is_row else (text, "", "")
    return [*_bare(label), *filter(_WORD_OR_YEAR.search, _bare(cells))]


def _bare(text: str) -> list[str]:
    return [word for written in text.split() if (word := written.strip(_PUNCTUATION))]
