"""The profiles: how much the models read for one question."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Effort:
    tokens: int
    """What the reranker reads in all, the question counted once a candidate. Its cost follows this."""
    window: int
    """The most tokens of one candidate."""
    reads_answers: bool
    """Whether the reader checks a quoted answer."""


PROFILES = {
    "fast": Effort(tokens=700, window=70, reads_answers=False),
    "balanced": Effort(tokens=2_000, window=120, reads_answers=True),
    "best": Effort(tokens=9_000, window=300, reads_answers=True),
}
