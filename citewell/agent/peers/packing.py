"""A handoff's package: made by code from what a run checked and did, and cut down to what a receiver may read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from citewell.core.handoffs import Answerer, Fact, Package
from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.results import Action, Answer, Citation, Degradation
from citewell.store.catalog import Transaction
from citewell.store.queries.handoffs import Parcelled
from citewell.store.queries.runs import RunRow

Origin = tuple[str, int]
_CITED = re.compile(r"(\S.*?) ((?:\[\d+\])+)")
"""Only Citewell's own markers look like this: a source's are rewritten."""


@dataclass(frozen=True, kw_only=True)
class Notes:
    """What the sender adds. None of it is checked."""

    guesses: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    answered_by: Answerer = "receiver"


@dataclass(frozen=True, kw_only=True)
class Found:
    """What a run has established."""

    text: str = ""
    """Sentences with their markers, as in an answer."""
    citations: Sequence[Citation] = ()
    risks: Sequence[str] = ()
    degraded: Sequence[Degradation] = ()
    refused: Sequence[Action] = ()
    trace_id: str | None = None
    sources: frozenset[Origin] = frozenset()


def found_by(tx: Transaction, run: RunRow) -> Found:
    """For one that has ended or waits."""
    if run.result is None:
        return Found(trace_id=(run.checkpoint or {}).get("trace", {}).get("id") or tx.traces.id_of_run(run.id))
    answer = load(Answer, run.result)
    return Found(
        text=answer.text,
        citations=answer.citations,
        risks=[f"{each.summary} {each.reason}" for each in answer.conflicts],
        degraded=answer.degraded,
        refused=[each for each in answer.actions if each.status == "refused"],
        trace_id=answer.trace_id,
    )


def packed(tx: Transaction, run: RunRow, found: Found, notes: Notes, *, by_model: bool, but: str = "") -> Parcelled:
    """`but` is the tool that is handing over, which is neither an action nor a next step."""
    operations = (each for each in tx.operations.of_run(run.id, ("done", "failed", "unknown")) if each.tool != but)
    made = [
        Action(tool=each.tool, arguments=each.arguments, status=each.state, detail=each.detail, operation_id=each.id)
        for each in sorted(operations, key=lambda each: each.created_at)
    ]
    asked = (each.approval for each in tx.approvals.of_run(run.id) if each.approval.tool != but)
    denied = [Action(tool=each.tool, arguments={}, status="denied") for each in asked if each.status == "denied"]
    plan = tx.plans.get(run.id)
    steps = [each for each in (plan.steps if plan else ()) if each.tool != but]
    actions = [each for each in made if each.status != "failed"]
    missed = [*(each for each in made if each.status == "failed"), *denied, *found.refused]
    doubts = [f"Nobody knows whether {each.tool} happened." for each in actions if each.status == "unknown"]
    ended = [f"The run's status is {run.status}."] * (run.status in ("failed", "cancelled", "expired"))
    facts, pictured = _facts(found)
    common = Package(goal=run.input["text"], answered_by=notes.answered_by, trace_id=found.trace_id)
    whole = replace(
        common,
        facts=facts,
        guesses=[*pictured, *notes.guesses],
        evidence=list(found.citations),
        actions=actions,
        failures=[
            *(f"{each.tool}: {each.status}. {each.detail}".strip() for each in missed),
            *(f"Step {each.id} failed. {each.detail}" for each in steps if each.status == "failed"),
            *ended,
            *([run.error["detail"]] if run.error else []),
        ],
        risks=[*doubts, *found.risks, *(each.message for each in found.degraded), *notes.risks],
        next_steps=[*notes.next_steps, *(each.words for each in steps if each.status in ("pending", "skipped"))],
    )
    # Whatever a model wrote may give away anything that it was shown, cited or not.
    own = Notes() if by_model else notes
    bare = replace(
        common,
        guesses=own.guesses,
        evidence=[each for each in found.citations if each.kind == "passage"],
        actions=[replace(each, arguments={}, detail="") for each in actions],
        failures=[*(f"{each.tool}: {each.status}." for each in missed), *ended],
        risks=[*doubts, *["The sources disagree."] * bool(found.risks), *own.risks],
        next_steps=own.next_steps,
        filtered=True,
    )
    return Parcelled(whole=whole, bare=bare, sources=found.sources | tx.runs.sources(run.id))


def filtered(tx: Transaction, content: Parcelled, *scopes: Scope) -> tuple[Package, frozenset[Origin]]:
    """What all of these may read of it, and the sources of that."""
    readable = content.sources.intersection(*(tx.versions.readable(scope, content.sources) for scope in scopes))
    if readable == content.sources:
        doubts = ["The run used a lesson that is now quarantined."] * bool(tx.lessons.quarantined(content.sources))
        return replace(content.whole, risks=[*doubts, *content.whole.risks]), content.sources
    evidence = [each for each in content.bare.evidence if _origin(each) in readable]
    facts = [Fact(text=f"{each.headings}\n{each.quote}".strip(), evidence_ids=[each.id]) for each in evidence]
    return replace(content.bare, facts=facts, evidence=evidence), frozenset(map(_origin, evidence))


def _facts(found: Found) -> tuple[list[Fact], list[str]]:
    """And what is only a model's reading of a figure."""
    facts, pictured = [], []
    for text, cited in _sentences(found):
        if any(each.kind == "figure" for each in cited):
            pictured.append(text)
        elif any(each.kind != "lesson" for each in cited):
            rows = f"\n{cited[0].quote}" if cited[0].query and text.endswith(":") else ""
            facts.append(Fact(text=text + rows, evidence_ids=[each.id for each in cited]))
    return facts, pictured


def _sentences(found: Found) -> Iterator[tuple[str, list[Citation]]]:
    known = {each.id: each for each in found.citations}
    for text, markers in _CITED.findall(found.text):
        yield text.removeprefix("- "), [known[at] for at in re.findall(r"\d+", markers) if at in known]


def _origin(citation: Citation) -> Origin:
    return citation.source.document_id, citation.source.version
