"""Whether a figure or a name stands, in a claim, where the evidence has another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Generic, TypeVar

from citewell.context.checking.wording import Word, Wording

T = TypeVar("T")

_TIMES, _MORE = 1.4, 0.35
"""A rival has to fit this many times as well, and by this much more, since a paraphrase moves words about."""
_FRAME_WORDS, _FRAME_WORD = 3, 0.3


@dataclass(frozen=True, eq=False)
class Mention(Generic[T]):
    value: T
    wording: Wording
    start: int
    end: int
    backdrop: Wording
    """What else it is about: its section's headings, or the question."""
    pull: float = 0.3
    """How near the backdrop's words count as standing."""

    @property
    def text(self) -> str:
        return self.wording.text[self.start : self.end]

    @cached_property
    def near(self) -> dict[str, float]:
        near = dict.fromkeys(self.backdrop.keys, self.pull)
        return near | {
            key: max(own, near.get(key, 0)) for key, own in self.wording.around(self.start, self.end).items()
        }

    @cached_property
    def sides(self) -> tuple[list[Word], list[Word]]:
        return self.wording.sides(self.start, self.end)


@dataclass(frozen=True)
class Places:
    weight: Callable[[str], float]

    def fit(self, said: Mention[T], found: Mention[T]) -> float:
        """How alike their surroundings are."""
        shared = sum(self.weight(key) * near * found.near.get(key, 0) for key, near in said.near.items())
        return shared + _FRAME_WORD * frame(said, found)

    def displaces(
        self,
        said: Mention[T],
        others: Sequence[Mention[T]],
        sources: Sequence[Mention[T]],
        rivals: Sequence[Mention[T]],
        same: Callable[[Mention[T], Mention[T]], bool],
    ) -> bool:
        """Whether a rival fits its place clearly better than its sources do. `others` are the claim's mentions."""
        own = max((self.fit(said, source) for source in sources), default=0.0)
        for rival in rivals:
            if same(said, rival) or (theirs := self.fit(said, rival)) <= _TIMES * own + _MORE:
                continue
            # If the claim states the rival too, the question is whether the two have changed places.
            stated = [other for other in others if other is not said and same(other, rival)]
            if all(
                theirs + max((self.fit(other, source) for source in sources), default=0.0)
                > _TIMES * (own + self.fit(other, rival)) + _MORE
                for other in stated
            ):
                return True
        return False


def frame(said: Mention[T], found: Mention[T]) -> int:
    """How many words next to the one are the very words next to the other."""
    return sum(
        len(
            list(
                takewhile(
                    lambda pair: pair[0].text.lower() == pair[1].text.lower(),
                    zip(ours, theirs[:_FRAME_WORDS], strict=False),
                )
            )
        )
        for ours, theirs in zip(said.sides, found.sides, strict=True)
    )
