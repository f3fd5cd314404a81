"""What the embedder reads of a long document's chunks. Its cost follows the tokens, and is most of an ingest's."""

import re
import string

from citewell.core.chunks import Chunk

LONG_DOCUMENT = 200
"""In chunks, which is some 35 pages. A shorter one is embedded whole, since that is more exact and soon done."""

_PUNCTUATION = string.punctuation + "“”‘’«»–—•·"
_KEPT = re.compile(r"[^\W\d_]|^\d{4}$")
"""A word or a year."""


def condensed(chunk: Chunk) -> str:
    """The title, the nearest heading and the text, with each word once and no figures, which keywords cover.

    That halves the tokens, and finds more than the first half of the text does.
    """
    title, *headings = chunk.context.split(" > ")
    parts = [chunk.text[part.start : part.end] for part in chunk.parts]
    seen, sentences = set[str](), list[str]()
    for sentence in (" ".join([title, *headings[-1:]]), *parts):
        words = []
        for word in (written.strip(_PUNCTUATION) for written in sentence.split()):
            if word.casefold() not in seen and _KEPT.search(word):
                seen.add(word.casefold())
                words.append(word)
        sentences += [" ".join(words)] if words else []
    return ". ".join(sentences)
