"""An extractive model: where in a text the answer stands, and how likely it is that there is one."""

from dataclasses import dataclass

import numpy as np

from citewell.models.files import ModelFiles
from citewell.models.runtime import Runtime

_LONGEST_ANSWER = 40


@dataclass(frozen=True)
class Extract:
    start: int
    end: int
    margin: float
    """In log odds, by how much the model prefers this span to saying that the text has no answer."""


class Reader:
    def __init__(self, files: ModelFiles, runtime: Runtime) -> None:
        self.files = files
        self._runtime = runtime
        self._tokenizer = files.tokenizer("longest_first")

    def read(self, question: str, text: str) -> Extract:
        encoding = self._tokenizer.encode(question, text)
        starts, ends = self._runtime.run([encoding])[0].reshape(-1, 2).T
        inside = np.flatnonzero([sequence == 1 for sequence in encoding.sequence_ids])
        length = inside[None, :] - inside[:, None]
        spans = np.where((length >= 0) & (length < _LONGEST_ANSWER), starts[inside, None] + ends[inside], -np.inf)
        first, last = np.unravel_index(spans.argmax(), spans.shape)
        margin = float(spans[first, last] - starts[0] - ends[0])
        return Extract(encoding.offsets[inside[first]][0], encoding.offsets[inside[last]][1], margin)
