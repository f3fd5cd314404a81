"""What a chat model is told besides the evidence: the company's instructions, the asker and the conversation."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from citewell.answer.request import AnswerRequest
from citewell.context import computed, preferences
from citewell.context.evidence import Evidence, with_standings
from citewell.context.history import PastTurn
from citewell.context.packing import PromptContext
from citewell.context.untrusted import Kind, escaped, render
from citewell.core.principal import Principal
from citewell.core.results import Answer, Citation
from citewell.store.catalog import Transaction

_CITABLE_REPLIES = 2
"""The latest replies, whose citations the next can use again."""
_MOST_FILTERED = 20
_MARKS = re.compile(r" ?((?:\[(?:\d+|\?)\])+)")

AddEvidence = Callable[[Evidence], Evidence]
"""Adds a piece to a run's evidence, and gives it with its id."""


def prompt_context(
    tx: Transaction,
    principal: Principal,
    request: AnswerRequest,
    history: Sequence[PastTurn],
    evidence: Sequence[Evidence],
    add_evidence: AddEvidence,
) -> PromptContext:
    told = list(_told(tx, principal, request, evidence))
    citable = [turn for turn in history if turn.answer and turn.answer.citations][-_CITABLE_REPLIES:]
    turns = []
    for turn in history:
        cited = turn.answer.citations if turn.answer and turn in citable else []
        turns.append(_rendered(turn, dict(_ids(tx, cited, evidence, add_evidence))))
    return PromptContext(
        question=request.query.text,
        turns=turns,
        background=[render(kind, text, of=name) for kind, name, text in told],
        said=[*(text for _, _, text in told), *(turn.question for turn in history)],
        earlier=[turn.question for turn in history],
        as_of=request.query.as_of if request.dated else None,
    )


def _told(
    tx: Transaction, principal: Principal, request: AnswerRequest, evidence: Sequence[Evidence]
) -> Iterator[tuple[Kind, str, str]]:
    tenant, query = principal.tenant, request.query
    instructions = tx.instructions.of(tenant, query.collections) | tx.instructions.for_documents(
        tenant, {piece.found.document_id for piece in evidence}
    )
    for collection, text in instructions.items():
        yield "instructions", f"the collection {collection}" if collection else "the company", text
    fields = {"name": principal.name, "groups": ", ".join(principal.groups), **tx.profiles.of(principal)}
    wishes = preferences.told(tx.user_preferences.of(principal), preferences.stated_in(query.text))
    yield "asker", "", "\n".join([*(f"{name}: {value}" for name, value in fields.items() if value), *wishes])
    if request.instructions:
        yield "instructions", "this request", request.instructions
    if query.documents is not None or query.collections:
        chosen = (piece.found.title for piece in evidence if query.documents)
        names = [*query.collections, *dict.fromkeys(chosen)][:_MOST_FILTERED]
        yield "filters", "", f"The user attached or chose these, and only these can be read: {'; '.join(names)}"


def _ids(
    tx: Transaction, citations: Iterable[Citation], evidence: Sequence[Evidence], add_evidence: AddEvidence
) -> Iterator[tuple[str, str]]:
    """For each of an earlier reply's citations, the id of this run's source that holds its words."""
    for citation in citations:
        origin = citation.source.ref
        holding = (
            piece
            for piece in evidence
            if any(each.origin == origin and citation.quote in each.chunk.text for each in piece.passages)
        )
        if piece := next(holding, None) or next(
            map(add_evidence, with_standings(tx, [computed.of_citation(citation)])), None
        ):
            yield citation.id, piece.id


def _rendered(turn: PastTurn, ids: Mapping[str, str]) -> str:
    asked = render("earlier_question", turn.question)
    return f"{asked}\n<earlier_answer>\n{_renumbered(turn.answer, ids)}\n</earlier_answer>" if turn.answer else asked


def _renumbered(answer: Answer, ids: Mapping[str, str]) -> str:
    pieces = _MARKS.split(answer.text)
    for at, piece in enumerate(pieces):
        if at % 2:
            markers = dict.fromkeys(f"[{ids[old]}]" for old in piece.strip("[]").split("][") if old in ids)
            pieces[at] = f"{' ' * bool(markers)}{''.join(markers)}"
        else:
            pieces[at] = escaped(piece)
    return "".join(pieces)
