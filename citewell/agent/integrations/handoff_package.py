"""What a handoff contains: the facts that a run established, cut down to what the receiver may read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from citewell.context.untrusted import unmarked
from citewell.core import limits
from citewell.core.handoffs import Answerer, Fact, Package
from citewell.core.query import Scope
from citewell.core.records import load
from citewell.core.results import Action, Answer, Citation, Conflict, Degradation
from citewell.core.sources import SourceRef
from citewell.store.catalog import Transaction
from citewell.store.queries.integrations import HandoffContent
from citewell.store.queries.runs import RunRow

# What a run has established, read from its answer: which sentences are facts, and which are not.

_CITED = re.compile(r"\s*(.+?) ((?:\[\d+\])+)", re.DOTALL)
"""Only Citewell's own markers look like this: a source's are rewritten."""
_OVERRULED = re.compile(r"\n\n“.*? \[(\d+)\] .*? \[\d+\]")
"""The remark that gives a losing side, and then its ground."""
_UNANSWERED = {"abstained": "The run found no answer.", "needs_clarification": "The run found the request unclear."}


@dataclass(frozen=True, kw_only=True)
class RunFindings:
    text: str = ""
    """Sentences with their markers, as in an answer."""
    citations: Sequence[Citation] = ()
    unanswered: str = ""
    conflicts: Sequence[Conflict] = ()
    is_disputed: bool = False
    degraded: Sequence[Degradation] = ()
    refused: Sequence[Action] = ()
    trace_id: str | None = None
    sources: frozenset[SourceRef] = frozenset()

    @property
    def disputed(self) -> frozenset[str]:
        """The ids of the sides of a conflict that did not win it."""
        return frozenset(at for each in self.conflicts for at in each.citation_ids if at != each.winner)


def found_by(tx: Transaction, run: RunRow) -> RunFindings:
    """For one that has not ended, only its trace."""
    if run.result is None:
        saved = run.checkpoint or {}
        return RunFindings(trace_id=saved.get("trace", {}).get("id") or tx.traces.id_of_run(run.id))
    answer = load(Answer, run.result)
    return RunFindings(
        text=answer.text,
        citations=answer.citations,
        unanswered=_UNANSWERED.get(answer.status, ""),
        conflicts=answer.conflicts,
        is_disputed=bool(answer.conflicts),
        degraded=answer.degraded,
        refused=[each for each in answer.actions if each.status == "refused"],
        trace_id=answer.trace_id,
    )


def facts_of(found: RunFindings) -> tuple[list[Fact], list[str]]:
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


def _sentences(found: RunFindings) -> Iterator[tuple[str, list[Citation]]]:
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


# A handoff's package: made by code from what a run checked and did, and cut down to what a receiver may read.

_GOES_ON = "When it was handed over, the run was waiting. It may still go on."
_MESSAGES_BEFORE = 8
_GOAL_CHARS = limits.MAX_QUESTION_CHARS // 2
"""Another Citewell takes the goal and the next steps together as one question."""


@dataclass(frozen=True, kw_only=True)
class SenderNotes:
    """What the sender adds. None of it is checked."""

    goal: str = ""
    """In place of their messages in the conversation."""
    guesses: list[str] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    answered_by: Answerer = "receiver"


def packed(
    tx: Transaction, run: RunRow, found: RunFindings, notes: SenderNotes, *, by_model: bool, but: str = ""
) -> HandoffContent:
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
    doubts += [_GOES_ON] * (run.status == "waiting")
    ended = [f"The run's status is {run.status}."] * (run.status in ("failed", "cancelled", "expired"))
    ended += filter(None, [found.unanswered])
    disagree = ["The sources disagree."] * found.is_disputed
    facts, pictured = facts_of(found)
    goal = notes.goal.strip() or goal_of(tx, run)
    common = Package(goal=goal, answered_by=notes.answered_by, trace_id=found.trace_id)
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
            *([plan.question] if plan and plan.question and run.status == "waiting" else []),
            *([run.error["detail"]] if run.error else []),
        ],
        risks=[
            *doubts,
            *([f"{each.summary} {each.reason}" for each in found.conflicts] or disagree),
            *dict.fromkeys(note for each in found.citations if each.query for note in each.query.notes),
            *(each.message for each in found.degraded),
            *notes.risks,
        ],
        next_steps=[*notes.next_steps, *(each.words for each in steps if each.status in ("pending", "skipped"))],
    )
    # Whatever a model wrote may give away anything that it was shown, cited or not.
    own = SenderNotes() if by_model else notes
    bare = replace(
        common,
        guesses=own.guesses,
        evidence=[each for each in found.citations if each.kind == "passage"],
        actions=[replace(each, arguments={}, detail="") for each in actions],
        failures=[*(f"{each.tool}: {each.status}." for each in missed), *ended],
        risks=[*doubts, *disagree, *own.risks],
        next_steps=own.next_steps,
        filtered=True,
    )
    return HandoffContent(
        whole=whole, bare=bare, sources=found.sources | tx.runs.sources(run.id), disputed=found.disputed
    )


def filtered(tx: Transaction, content: HandoffContent, *scopes: Scope) -> tuple[Package, frozenset[SourceRef]]:
    """What all of these may read of it, and the sources of that."""
    readable = content.sources.intersection(*(tx.versions.readable(scope, content.sources) for scope in scopes))
    if readable == content.sources:
        doubts = ["The run used a lesson that is now quarantined."] * bool(tx.lessons.quarantined(content.sources))
        return replace(content.whole, risks=[*doubts, *content.whole.risks]), content.sources
    evidence = [each for each in content.bare.evidence if _origin(each) in readable]
    standing = (each for each in evidence if each.id not in content.disputed)
    facts = [Fact(text=f"{each.headings}\n{each.quote}".strip(), evidence_ids=[each.id]) for each in standing]
    return replace(content.bare, facts=facts, evidence=evidence), frozenset(map(_origin, evidence))


def goal_of(tx: Transaction, run: RunRow) -> str:
    """The user's messages up to this run's, one a line. A long conversation keeps its opening and its latest."""
    earlier = [each.input["text"] for each in tx.conversations.before(run.conversation_id or "", run.id)]
    earlier = [*earlier[:1], *earlier[1:][-_MESSAGES_BEFORE:]]
    changes = [order.said for _, order in tx.plans.orders(run.id, taken=True) if order.action == "change"]
    while earlier and len("\n".join([*earlier, run.input["text"], *changes])) > _GOAL_CHARS:
        del earlier[min(1, len(earlier) - 1)]
    return "\n".join([*dict.fromkeys([*earlier, run.input["text"]]), *changes])


def _origin(citation: Citation) -> SourceRef:
    return citation.source.ref
