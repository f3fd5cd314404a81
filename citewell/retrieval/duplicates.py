"""Telling that a passage says again what another has said."""

import re
from collections.abc import Callable
from functools import cache, partial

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
        self._known: list[tuple[set[str], Callable[[], list[str]]]] = []

    def again(self, chunk: Chunk) -> bool:
        """Whether this was seen before. It is from now on."""
        text = " ".join(" ".join([*chunk.section[-1:], "\0", chunk.text]).split())
        # Few passages get as far as the pattern, which is slow.
        words, telling = set(terms(text)), cache(partial(_telling, text))
        repeated = any(_is_nested(words, its) and telling() == its_telling() for its, its_telling in self._known)
        self._known.append((words, telling))
        return repeated


def _is_nested(one: set[str], other: set[str]) -> bool:
    """A word in place of another may be its opposite, so one has to hold all the words of the other."""
    fewer, more = (one, other) if len(one) <= len(other) else (other, one)
    return len(fewer) >= _SHARED * len(more) and fewer <= more


def _telling(text: str) -> list[str]:
    return [word.lower() for word in _TELLING.findall(text)]
