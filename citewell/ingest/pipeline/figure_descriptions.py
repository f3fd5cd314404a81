"""Having a vision model describe a build's figures, one at a time, and paying for none twice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from citewell.core.blocks import ParseWarning
from citewell.core.lines import one_line
from citewell.ingest.pipeline import figures, jobs
from citewell.llm import ChatFailure
from citewell.store.catalog import Transaction
from citewell.store.queries.versions import VersionRow

Describe = Callable[[bytes, str, str, Callable[[], None]], str]
"""From a PNG, its caption or heading, the tenant and a check for cancelling, to a description. Raises ChatFailure."""

WARNING = "undescribed_figures"
_LONGEST = 2_000
_FOR_ALL = ("refused", "resting", "over_budget")
"""Failures that the next figure would meet too."""


@dataclass(frozen=True, kw_only=True)
class FigureCounts:
    total: int = 0
    within_limit: bool = True
    done: int = 0
    failed: int = 0
    cause: str = ""
    """Of the latest failure."""
    given_up: bool = False

    def warnings(self) -> Iterator[ParseWarning]:
        if self.cause:
            which = f"{self.failed} of {self.total}" if self.failed else "The"
            message = f"{which} figures were not described. {self.cause} Run `citewell reindex` to try them again."
            yield ParseWarning(WARNING, message)
        if not self.within_limit:
            yield ParseWarning(WARNING, f"The later figures were not described: the limit is {figures.MAX_FIGURES}.")


def recall(tx: Transaction, version: VersionRow, scratch: Path) -> None:
    """Takes over the descriptions that this version's live build, or the latest other one, has of the same figures."""
    wanted = {figure.block.picture_digest: figure for figure in figures.listed(scratch)}
    others = (tx.builds.live(other.id) for other in tx.versions.of(version.document_id)[::-1] if other.id != version.id)
    for build in (tx.builds.live(version.id), next(filter(None, others), None)):
        for block in tx.builds.blocks(build.id) if wanted and build and not build.quick else ():
            if figure := wanted.pop(block.picture_digest, None):
                jobs.write_file(figure.description(scratch), [block.text.encode()])


def describe_next(
    describe: Describe, tally: FigureCounts, scratch: Path, tenant: str, check: Callable[[], None]
) -> FigureCounts:
    """Asks about one figure, and passes over those before it that need no asking."""
    for figure in figures.listed(scratch)[tally.done :]:
        tally = replace(tally, done=tally.done + 1)
        if figure.description(scratch).exists():
            continue
        if tally.given_up:
            tally = replace(tally, failed=tally.failed + 1)
            continue
        try:
            text = _tidied(describe(figure.png(scratch).read_bytes(), figure.context, tenant, check))
        except ChatFailure as failure:
            # A request that was cut short by closing down is no failure of the model's.
            check()
            return replace(
                tally, failed=tally.failed + 1, cause=str(failure) or failure.kind, given_up=failure.kind in _FOR_ALL
            )
        jobs.write_file(figure.description(scratch), [text.encode()])
        break
    return tally


def _tidied(text: str) -> str:
    text = "".join(char for char in one_line(text) if char.isprintable())
    if not any(char.isalnum() for char in text):
        raise ChatFailure("nonsense", "The vision model gave an empty description.")
    return text if len(text) <= _LONGEST else text[: text.rfind(". ", 0, _LONGEST) + 1] or text[:_LONGEST]
