"""An exported model's files. Every parser's process imports this, so it imports little."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol
from weakref import WeakValueDictionary

from tokenizers import Tokenizer

from citewell.language.language import ENGLISH, language_of, language_of_passage

Task = Literal["embed", "rerank", "read", "entail"]
Truncation = Literal["longest_first", "only_first"]
GRAPH, TOKENIZER, MANIFEST = "model.onnx", "tokenizer.json", "manifest.json"
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
SLOW_FUSIONS = ("SkipLayerNormFusion",)
"""On a CPU, ONNX Runtime's fused form of this takes four times as long as its two parts."""
_AS_GOOD_AS_ALL = 10
"""A model with so many scripts also knows those, such as Tamil, whose pieces are too few to be counted."""

_TOKENIZERS: WeakValueDictionary[tuple["ModelFiles", Truncation | None], Tokenizer] = WeakValueDictionary()


class Coverage(Protocol):
    """Which texts a model is good for."""

    def reads(self, text: str) -> bool:
        """Whether it knows the script. It can then make something of names and numbers, at least."""

    def understands_question(self, text: str) -> bool:
        """Whether it knows the language too."""

    def understands_passage(self, text: str) -> bool: ...


class EveryLanguage:
    def reads(self, text: str) -> bool:
        return True

    understands_question = understands_passage = reads


@dataclass(frozen=True, kw_only=True)
class Manifest:
    fingerprint: str
    """A hash of the weights and prefixes, which tells two models apart whatever their names and dimensions."""
    width: int
    max_tokens: int
    pad_id: int
    query_prefix: str
    passage_prefix: str
    scripts: tuple[str, ...]


@dataclass(frozen=True)
class ModelFiles:
    name: str
    task: Task
    folder: Path
    manifest: Manifest

    def tokenizer(self, truncation: Truncation | None = None) -> Tokenizer:
        """It never pads. It is shared by all in this process, since loading takes up to a second: do not change it."""
        tokenizer = _TOKENIZERS.get((self, truncation))
        if tokenizer is None:
            tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER))
            tokenizer.no_padding()
            tokenizer.no_truncation()
            if truncation:
                tokenizer.enable_truncation(self.manifest.max_tokens, strategy=truncation)
            _TOKENIZERS[self, truncation] = tokenizer
        return tokenizer

    @property
    def is_multilingual(self) -> bool:
        """A model that knows the Latin script alone is taken for an English one."""
        return bool(set(self.manifest.scripts) - {"LATIN"})

    def reads(self, text: str) -> bool:
        """Whether the model's vocabulary covers the script of most of the text's words."""
        if len(self.manifest.scripts) >= _AS_GOOD_AS_ALL or (text.isascii() and "LATIN" in self.manifest.scripts):
            return True
        text = unicodedata.normalize("NFKC", text)
        scripts = Counter(unicodedata.name(word[-1], "?").split()[0] for word in re.findall(r"[^\W\d_]+", text))
        known = sum(count for script, count in scripts.items() if script in self.manifest.scripts)
        return not scripts or known * 2 > scripts.total()

    def understands_question(self, text: str) -> bool:
        return self.reads(text) and (not self._is_english or language_of(text) == ENGLISH)

    def understands_passage(self, text: str) -> bool:
        return language_of_passage(text) == ENGLISH if self._is_english else self.reads(text)

    @cached_property
    def _is_english(self) -> bool:
        """A German or French model has the Latin script alone too, but no tokens for these words."""
        words = "which would because through"
        tokens = self.tokenizer("longest_first").encode(words, add_special_tokens=False)
        return not self.is_multilingual and len(tokens) == len(words.split())
