"""Telling that a question has to be worked out, by a query over a whole table or by a calculation."""

import re
from collections.abc import Sequence

from citewell.agent.gathering import Finding
from citewell.context.matching import names_row
from citewell.context.statements import Excerpt
from citewell.core.chunks import Passage
from citewell.core.quantities import quantities
from citewell.models.analyzer import terms

_ADDS_UP = re.compile(
    r"(?i)\b(?:total\w*|sum|add(?:ed)? up|altogether|combined|average|mean(?= of)|median)\b"
    r"|합계|총합|총액|평균|모두 (?:더|합)|총 "
)
_COUNTS = re.compile(r"(?i)\bhow many\b|\b(?:number|count) of\b|몇 ?[개건명]")
_RANKS = re.compile(
    r"(?i)(?<!at )\b(?:most|least|fewest|highest|lowest|largest|smallest|biggest|longest|shortest|best|top \d+)\b|가장"
)
_CALCULATES = re.compile(
    r"(?i)\b(?:calculate|compute|work out|growth rate|percent(?:age)? (?:change|increase|decrease|of)|ratio"
    r"|difference (?:between|in)"
    r"|by how much|by what percent\w*"
    r"|how (?:much|many) (?:\w+ )?(?:more|less|fewer|higher|lower)|in total|altogether)\b|계산|증가율|차이는"
)
_COUNTS_ROWS = re.compile(r"(?i)\b(?:rows|records|entries|times)\b")
_NAMED = 0.5


def adds_up(question: str) -> bool:
    return any(kind.search(question) for kind in (_ADDS_UP, _COUNTS, _RANKS))


def table_to_query(finding: Finding) -> Passage | None:
    """The best passage, if the question adds up, counts or ranks its table, and no row says the result."""
    question, excerpts = finding.asked.inner, finding.quoted.excerpts
    adds = _ADDS_UP.search(question)
    if not adds_up(question) or not finding.evidence:
        return None
    if any(not excerpt.is_row for excerpt in excerpts):
        return None
    passage = excerpts[0].passage if excerpts else finding.evidence[0].passages[0]
    rows = [
        Excerpt(each, (part,))
        for each in _of_its_table(finding, passage)
        for part in each.chunk.parts
        if part.kind == "row"
    ]
    named = [row for row in rows if names_row(finding.asked, row) >= _NAMED]
    if len(rows) < 2 or (adds and any(set(terms(adds[0])) <= set(terms(row.quote)) for row in (*excerpts, *named))):
        return None
    is_column = adds is not None and set(terms(adds[0])) <= set(terms(" ".join(passage.chunk.columns)))
    one_row_says = len(named) == 1 and (not adds or is_column) and not _COUNTS_ROWS.search(question)
    return None if one_row_says else passage


def needs_calculating(finding: Finding) -> bool:
    has_numbers = any(quantities(passage.chunk.text) for piece in finding.evidence[:2] for passage in piece.passages)
    unstated = bool(finding.asked.derived) and not finding.quoted.said
    return has_numbers and (unstated or _CALCULATES.search(finding.question) is not None)


def _of_its_table(finding: Finding, passage: Passage) -> Sequence[Passage]:
    return [
        each
        for piece in finding.evidence
        for each in piece.passages
        if each.origin == passage.origin and each.chunk.columns == passage.chunk.columns and not each.chunk.summarises
    ]
