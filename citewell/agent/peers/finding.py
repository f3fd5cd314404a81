"""What a run has established, read from its answer: which sentences are facts, and which are not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from citewell.context.untrusted import unmarked
from citewell.core.handoffs import Fact
from citewell.core.records import load
from citewell.core.results import Action, Answer, Citation, Conflict, Degradation
from citewell.store.catalog import Transaction
from citewell.store.queries.runs import RunRow

Origin = tuple[str, int]
_CITED = re.compile(r"\s*(.+?) ((?:\[\d+\])+)", re.DOTALL)
"""Only Citewell's own markers look like this: a source's are rewritten."""
_OVERRULED = re.compile(r"\n\n“.*? \[(\d+)\] .*? \[\d+\]")
"""The remark that gives a losing side, and then its ground."""
_UNANSWERED = {"abstained": "The run found no answer.", "needs_clarification": "The run found the request unclear."}


@dataclass(frozen=True, kw_only=True)
class Found:
    text: str = ""
    """Sentences with their markers, as in an answer."""
    citations: Sequence[Citation] = ()
    understood: str | None = None
    """The whole request, if it was a follow-up. A model may have worded it."""
    unanswered: str = ""
    conflicts: Sequence[Conflict] = ()
    is_disputed: bool = False
    degraded: Sequence[Degradation] = ()
    refused: Sequence[Action] = ()
    trace_id: str | None = None
    sources: frozenset[Origin] = frozenset()

    @property
    def disputed(self) -> frozenset[str]:
        """The ids of the sides of a conflict that did not win it."""
        return frozenset(at for each in self.conflicts for at in each.citation_ids if at != each.winner)


def found_by(tx: Transaction, run: RunRow) -> Found:
    """For one that has not ended, only what it knows of its request."""
    if run.result is None:
        saved = run.checkpoint or {}
        understood = saved.get("understood", {})
        return Found(
            understood=understood["question"] if understood.get("follows") else None,
            trace_id=saved.get("trace", {}).get("id") or tx.traces.id_of_run(run.id),
        )
    answer = load(Answer, run.result)
    return Found(
        text=answer.text,
        citations=answer.citations,
        understood=answer.understood,
        unanswered=_UNANSWERED.get(answer.status, ""),
        conflicts=answer.conflicts,
        is_disputed=bool(answer.conflicts),
        degraded=answer.degraded,
        refused=[each for each in answer.actions if each.status == "refused"],
        trace_id=answer.trace_id,
    )


def facts_of(found: Found) -> tuple[list[Fact], list[str]]:
    """And what is only a model's reading of a figure."""
    facts, pictured = [], []
    undecided = {at for each in found.conflicts if not each.winner for at in each.citation_ids}
    for text, cited in _sentences(found):
        if any(each.kind == "figure" for each in cited):
            pictured.append(text)
        elif any(each.kind != "lesson" and each.id not in undecided for each in cited):
            rows = f"\n{cited[0].quote}" if cited[0].query and text.endswith(":") else ""
            facts.append(Fact(text=text + rows, evidence_ids=[each.id for each in cited]))
    return facts, pictured


def _sentences(found: Found) -> Iterator[tuple[str, list[Citation]]]:
    known = {each.id: each for each in found.citations}
    standing = _OVERRULED.sub(lambda remark: "" if remark[1] in found.disputed else remark[0], found.text)
    for text, markers in _CITED.findall(standing):
        cited = [known[at] for at in re.findall(r"\d+", markers) if at in known]
        yield _supported(text, cited).removeprefix("- "), cited


def _supported(text: str, cited: Sequence[Citation]) -> str:
    """A marker is for its own line, and for all the lines of a quotation. Any before those cite nothing."""
    openings = (each.quote.strip().partition("\n")[0] for each in cited if not each.query)
    starts = [at for each in openings if (at := text.find(unmarked(each))) >= 0]
    return text[text.rfind("\n", 0, min(starts, default=len(text))) + 1 :]
