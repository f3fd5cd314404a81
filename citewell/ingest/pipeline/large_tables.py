"""Which rows of a large table get a vector.

Embedding is most of an upload's cost, and the thousandth order in an export means what the first did. Keywords and SQL
find such rows, so only the groups of rows that add meaning are embedded.
"""

import re
from collections.abc import Sequence

from citewell.core.chunks import Chunk

_OPENING = 24
"""A table's first groups of rows are always embedded, and so all of an ordinary table is."""
_FOR_NEW_WORDS, _FOR_NEW_WORDS_IF_HUGE = 750, 250
"""The most groups that are embedded just for a new word. Categories soon run out, but names never do."""
_HUGE = 20_000
"""In rows. The larger allowance covers the names in a list of a few thousand, but too few of so many to be worth it."""
_PHRASE_WORDS = 4
_PHRASE_SHARE = 1 / 3

# Codes, figures, paths and mail addresses are no words. In scripts without spaces, a few letters stand for one.
_HAN, _UNSPACED = "\u3040-\u9fff", "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(
    rf"[{_HAN}]{{2}}|[{_UNSPACED}]{{4}}|(?<![\w@/.-])[^\W\d_][^\s\d@/_,;|{_HAN}{_UNSPACED}]++(?![\d@/_])"
)


class TableSampler:
    """Is shown one table's groups of rows in order, and remembers what they have said."""

    def __init__(self, rows: int) -> None:
        self._groups = 0
        self._allowance = _FOR_NEW_WORDS_IF_HUGE if rows > _HUGE else _FOR_NEW_WORDS
        self._words: set[str] = set()
        self._phrases: set[int] = set()

    def deserves_vector(self, group: Chunk) -> bool:
        # A cell that is too long for a chunk comes as sentences, which have no cells.
        rows = (part for part in group.parts if part.kind != "columns")
        cells = [cell for part in rows for cell in part.cells or [group.text[part.start : part.end]]]
        self._groups += 1
        has_prose, has_new_word = self._has_new_prose(cells), self._has_new_word(cells)
        if has_prose or self._groups <= _OPENING:
            return True
        self._allowance -= has_new_word
        return has_new_word

    def _has_new_prose(self, cells: Sequence[str]) -> bool:
        """A sentence, or mostly phrases such as products' titles. One that differs only in its figures is not new."""
        # Commas cut an address, or a list of people, into pieces that are too short to count.
        clauses = ",".join(cells).split(",")
        phrases = {tuple(words) for words in map(_WORD.findall, clauses) if len(words) >= _PHRASE_WORDS}
        new = [words for words in phrases if hash(words) not in self._phrases]
        self._phrases.update(map(hash, new))
        # Names are capitalised, and most words of a sentence are not.
        if any(sum(not word[0].isupper() for word in words) >= _PHRASE_WORDS for words in new):
            return True
        return sum(len(word) for words in new for word in words) > _PHRASE_SHARE * sum(map(len, cells))

    def _has_new_word(self, cells: Sequence[str]) -> bool:
        if not self._allowance:
            return False
        known = len(self._words)
        self._words.update(_WORD.findall(" ".join(cells).casefold()))
        return len(self._words) > known
