"""What a check says of a sentence."""

from dataclasses import dataclass
from typing import NamedTuple

from citewell.context.statements import Excerpt


@dataclass(frozen=True, kw_only=True)
class Verdict:
    supported: bool
    reason: str = ""
    """`number`, `date`, `unit`, `name`, `negation`, `link` or `unsupported`; `filler` if it claims nothing."""
    detail: str = ""
    """What is wrong. It quotes the sentence, and never the evidence."""
    excerpts: tuple[Excerpt, ...] = ()
    repaired: bool = False
    """Whether its markers were missing, invented or wrong."""


class Fault(NamedTuple):
    reason: str
    detail: str
