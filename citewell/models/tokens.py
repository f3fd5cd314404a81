"""Counting tokens as a model does."""

import re
from functools import lru_cache

from citewell.models.files import ModelFiles

_DEFAULT_LIMIT = 512
_PLAIN_WORD = re.compile(r" ?(?<![A-Za-z])([A-Z]?[a-z]{1,24})(?![A-Za-z])")


class TokenCounter:
    """Counts with a model's own tokenizer. Without a model it takes three bytes for a token, which errs high."""

    def __init__(self, files: ModelFiles | None) -> None:
        self._tokenizer = files.tokenizer() if files else None
        self._pieces = lru_cache(maxsize=50_000)(self.count)
        self.limit = _DEFAULT_LIMIT
        """The tokens left for a passage once the model's prefix and special tokens are in."""
        if files and self._tokenizer:
            self.limit = files.manifest.max_tokens - len(self._tokenizer.encode(files.manifest.passage_prefix))

    def count(self, text: str) -> int:
        if self._tokenizer is None:
            return len(text.encode()) // 3 + 1
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def ceiling(self, text: str) -> int:
        """A count that a chat model's tokenizer, which is unknown, stays under.

        No tokenizer makes more than a token of a byte, so that is what digits, capitals and Korean count. A plain word
        counts half as much again as it does for the embedder, and never less than a third of its letters.
        """
        words = _PLAIN_WORD.findall(text)
        if self._tokenizer is None or not words:
            return len(text.encode())
        plain, pieces = " ".join(words), sum(map(self._pieces, words))
        return len(_PLAIN_WORD.sub("", text).encode()) + max(pieces * 3 // 2 + 1, len(plain) // 3)
