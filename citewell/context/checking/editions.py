"""A sentence that says what a document's versions say, such as "14 days in version 1 and 30 days in version 2"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from citewell.context.checking.checker import Check
from citewell.context.checking.draft import Written
from citewell.context.checking.verdict import Verdict
from citewell.context.checking.wording import Wording
from citewell.context.evidence import Evidence

_VERSION = r"(?:version |v)(?P<number>\d{1,6})"
_FRAMES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:in|under|according to) {_VERSION},? (?P<said>.+)",
        rf"{_VERSION} (?:now |also )?(?:says?|said|states?|stated)(?: that|:)? (?P<said>.+)",
        rf"(?P<said>.+?),? (?:in|under) {_VERSION}",
        r"버전 ?(?P<number>\d{1,6})에서는? (?P<said>.+)",
    )
)
_NUMBERED = re.compile(r"(?i)(?:\bversion |\bv|버전 ?)\d")
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_JOINT = re.compile(r"(?i)[,;]? (?:and|but|while|whereas) |; ")


class Editions:
    """Only for a document of which the evidence has several versions. Elsewhere "version 2" may be a product's."""

    def __init__(self, evidence: Sequence[Evidence], check_of: Callable[[Sequence[Evidence]], Check]) -> None:
        origins = {piece.passages[0].origin for piece in evidence}
        compared = {document for document, number in origins if any(d == document and n != number for d, n in origins)}
        pieces = [piece for piece in evidence if piece.passages[0].document_id in compared]
        self._numbers = {piece.passages[0].version for piece in pieces}
        self._check = cache(lambda number: check_of([each for each in pieces if each.passages[0].version == number]))

    def verdict(self, written: Written) -> Verdict | None:
        """Holds each clause to its own version alone. None if the sentence is not of this kind."""
        clauses = _clauses(written.text.rstrip("."))
        if not clauses or any(number not in self._numbers for number, _ in clauses):
            return None
        found = []
        for number, said in clauses:
            verdict = self._check(number).verdict(Written(f"{said[0].upper()}{said[1:]}.", written.cited))
            if not verdict.supported:
                reason = "unsupported" if verdict.reason == "filler" else verdict.reason
                return replace(
                    verdict, reason=reason, detail=f"in version {number}, {verdict.detail or 'it is not so'}"
                )
            found.append(verdict)
        return Verdict(
            supported=True,
            excerpts=tuple(excerpt for verdict in found for excerpt in verdict.excerpts),
            repaired=len(found) == 1 and found[0].repaired,
        )


def _clauses(text: str) -> list[tuple[int, str]]:
    if only := _framed(text):
        return [only]
    for joint in _JOINT.finditer(text):
        if (first := _framed(text[: joint.start()])) and (second := _framed(text[joint.end() :])):
            return [first, (second[0], _completed(second[1], first[1]))]
    return []


def _framed(text: str) -> tuple[int, str] | None:
    if len(_NUMBERED.findall(text)) != 1:
        return None
    found = next(filter(None, (frame.fullmatch(text) for frame in _FRAMES)), None)
    return (int(found["number"]), found["said"]) if found else None


def _completed(clause: str, before: str) -> str:
    """A bare amount stands in the place of the one before it, and a bare number keeps its unit."""
    bare = re.sub(r"(?i)^(?:it )?(?:is|was|are|were) (?:now )?", "", clause)
    own, earlier = Wording(bare), Wording(before)
    is_bare = own.amounts and own.amounts[0].start == 0 and len(bare.split()) <= 3
    if not (is_bare and earlier.amounts):
        return clause
    start, end = earlier.amounts[-1].start, earlier.amounts[-1].end
    amount = _NUMBER.sub(bare, before[start:end], count=1) if _NUMBER.fullmatch(bare) else bare
    return f"{before[:start]}{amount}{before[end:]}"
