"""Counting tokens as a model does."""

import re
from functools import lru_cache

from tokenizers.pre_tokenizers import BertPreTokenizer

from citewell.models.files import ModelFiles

_DEFAULT_LIMIT = 512
_LONG_WORD = 30
_PLAIN_WORD = re.compile(r" ?(?<![A-Za-z])([A-Z]?[a-z]{1,24})(?![A-Za-z])")


class TokenCounter:
    """Counts with a model's own tokenizer. Without a model it takes three bytes for a token, which errs high."""

    def __init__(self, files: ModelFiles | None) -> None:
        self._tokenizer = files.tokenizer() if files else None
        self._pieces = lru_cache(maxsize=50_000)(self._count)
        self._splits_at_spaces = bool(self._tokenizer and isinstance(self._tokenizer.pre_tokenizer, BertPreTokenizer))
        self.limit = _DEFAULT_LIMIT
        """The tokens left for a passage once the model's prefix and special tokens are in."""
        if files and self._tokenizer:
            self.limit = files.manifest.max_tokens - len(self._tokenizer.encode(files.manifest.passage_prefix))

    def count(self, text: str) -> int:
        if not self._splits_at_spaces:
            return self._count(text)
        # No token spans two words then, and most words have been counted before.
        return sum([self._pieces(word) if len(word) <= _LONG_WORD else self._count(word) for word in text.split(" ")])

    def _count(self, text: str) -> int:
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
