"""Telling that a passage says again what another has said."""

import re

from citewell.core.chunks import Chunk
from citewell.models.analyzer import terms

_SHARED = 0.85
_TELLING = re.compile(
    r"\w*\d[\w.,]*\w|\d|[%$€£¥₩]|(?<=[\w,] )[A-Z]\w*|[A-Z]{2,}"
    r"|(?i:\b(?:no|not|never|none|nor|neither|without|cannot|except|unless|only|must|may"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|hundred|thousand|\w+illion)s?\b"
    r"|n['’]t|\b(?:non|un|in|dis)-?\w{4,})|않|없|못|불가|금지"
)


class Deduplicator:
    """Two passages are the same if nearly all their words are, and all their numbers, codes, names and negations."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, ...], list[set[str]]] = {}

    def again(self, chunk: Chunk) -> bool:
        """Whether this was seen before. It is from now on."""
        text = " ".join(" ".join([*chunk.section[-1:], "\0", chunk.text]).split())
        words = set(terms(text))
        alike = self._known.setdefault(tuple(word.lower() for word in _TELLING.findall(text)), [])
        # A word in place of another may be its opposite, so one has to hold all the words of the other.
        pairs = (sorted((words, other), key=len) for other in alike)
        repeated = any(fewer <= more and len(fewer) >= _SHARED * len(more) for fewer, more in pairs)
        alike.append(words)
        return repeated
