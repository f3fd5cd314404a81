"""The model says which sources disagree. Code confirms their words and decides which prevails."""

from pydantic import Field

from citewell.agent.tools.base import BuiltinTool, Intent, Observation, ToolArguments, ToolContext
from citewell.context.conflicts import Claim, ConflictRuling, Dispute, settle
from citewell.context.statements import Excerpt
from citewell.core.errors import InvalidInput
from citewell.language.instructions import is_instruction
from citewell.models.analyzer import terms
from citewell.store.catalog import Catalog


class _Side(ToolArguments):
    source: str
    quote: str = Field(min_length=1, description="Its sentence or row, copied")
    value: str = Field(min_length=1, max_length=200, description="The words in that which differ")


class _Arguments(ToolArguments):
    sides: list[_Side] = Field(min_length=2, max_length=8)


class ConflictTool(BuiltinTool):
    name = "conflict"
    description = "Says which prevails, of documents that disagree about the same subject and period."
    Arguments = _Arguments
    takes_evidence = True

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def intent(self, arguments: _Arguments, call: ToolContext) -> Intent:
        self._ruling(arguments, call)
        return Intent()

    def observe(self, arguments: _Arguments, call: ToolContext) -> Observation:
        ruling = self._ruling(arguments, call)
        if ruling.winner:
            told = f"“{ruling.winner.claim.value}” prevails. Answer with that alone. Citewell adds what was overruled."
        else:
            told = "Nothing decides. Citewell quotes both sides after your reply. Do not choose, or repeat them."
        return Observation(text=told, rulings=[ruling])

    def _ruling(self, arguments: _Arguments, call: ToolContext) -> ConflictRuling:
        claims = [_claim(side, call) for side in arguments.sides]
        by_value: dict[str, list[Claim]] = {}
        for claim in claims:
            by_value.setdefault(_plain(claim.value), []).append(claim)
        documents = {claim.excerpt.passage.document_id for claim in claims}
        with self._catalog.read() as tx:
            standings = tx.versions.standings(documents)
        is_known = all(claim.excerpt.passage.origin in standings for claim in claims)
        if len(by_value) < 2 or len(documents) < 2 or not is_known:
            hint = "A conflict is between different values in different documents. Answer without it."
            raise InvalidInput("That is no conflict.", hint, "no_conflict")
        return settle(Dispute(tuple(map(tuple, by_value.values()))), standings, call.request.query.as_of)


def _claim(side: _Side, call: ToolContext) -> Claim:
    """The sentence or row that holds the value and is most like the quote."""
    passages, quoted = call.evidence_store.piece(side.source).passages, set(terms(side.quote))
    excerpts = (Excerpt(passage, (part,)) for passage in passages for part in passage.chunk.parts)
    holding = [each for each in excerpts if _plain(side.value) in _plain(each.quote) and not is_instruction(each.quote)]
    if not holding:
        hint = "Copy the value exactly as that source has it."
        raise InvalidInput(f"Source {side.source[:20]} does not say that.", hint, "value_not_in_evidence")
    excerpt = max(holding, key=lambda each: len(quoted.intersection(terms(each.quote))))
    start = excerpt.quote.lower().find(side.value.lower())
    return Claim(excerpt, excerpt.quote[start : start + len(side.value)] if start >= 0 else side.value)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
