"""Counting tokens as a model does."""

from citewell.models.files import ModelFiles

_DEFAULT_LIMIT = 512


class TokenCounter:
    """Counts with a model's own tokenizer. Without a model it takes three bytes for a token, which errs high."""

    def __init__(self, files: ModelFiles | None) -> None:
        self._tokenizer = files.tokenizer() if files else None
        self.limit = _DEFAULT_LIMIT
        """The tokens left for a passage once the model's prefix and special tokens are in."""
        if files and self._tokenizer:
            self.limit = files.manifest.max_tokens - len(self._tokenizer.encode(files.manifest.passage_prefix))

    def count(self, text: str) -> int:
        if self._tokenizer is None:
            return len(text.encode()) // 3 + 1
        return len(self._tokenizer.encode(text, add_special_tokens=False))
