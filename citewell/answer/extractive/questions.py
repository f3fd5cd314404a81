"""Cutting a message that asks several things, since one search would serve only one of them."""

import re
from dataclasses import replace
from datetime import date
from itertools import pairwise

from citewell.language.language import is_korean
from citewell.language.periods import periods_in, without
from citewell.models.analyzer import terms

_MOST_PARTS = 4
_ASKS = r"(?:what|who|whom|when|where|which|how)\b"
_JOINT = re.compile(rf"(?i)(?<=[?？]) +(?:(?:and|also),? )?(?=\S)|[,;]? and (?:also )?(?={_ASKS} )")
_OPENS_QUESTION = re.compile(rf"(?i){_ASKS}|(?:is|are|do|does|did|can|was|were|will)\b|[가-힣]")
_LEANS_BACK = re.compile(
    r"(?i)\b(?:it|its|they|them|their|he|she|his|her|this|that|these|those|there|so|then)\b|그것|그거"
)
_PARTICULAR = re.compile(r"(?<=[a-z,] )[A-Z\d]*[A-Z]\w+(?: [A-Z]\w+)*(?=['’]s\b)|\b(?:FY ?)?(?:19|20)\d\d\b")


def questions_in(message: str) -> list[str]:
    """Its questions, if each stands alone. A later one takes the first one's company and year if it has none."""
    parts = [part.strip().rstrip("?？") for part in _JOINT.split(message)]
    whole = (len(set(terms(part))) >= 2 and _OPENS_QUESTION.match(part) for part in parts)
    if not (1 < len(parts) <= _MOST_PARTS and message.endswith(("?", "？")) and all(whole)):
        return [message]
    if any(_LEANS_BACK.search(part) for part in parts[1:]) or ". " in message or "! " in message:
        return [message]
    shared = ", ".join(_PARTICULAR.findall(parts[0]))
    later = (f"{part} ({shared})" if shared and not _PARTICULAR.search(part) else part for part in parts[1:])
    return [f"{part[0].upper()}{part[1:]}?" for part in (parts[0], *later)]


def one_for_each_time(question: str, today: date) -> list[str]:
    """ "In 2024 and in 2026" as two questions, since each may need another version."""
    periods = periods_in(question, today)
    joints = [question[one.end : other.start] for one, other in pairwise(periods)]
    listed = all(re.fullmatch(r"(?i)\W*(?:and|or|vs|versus|compared (?:to|with)|과|와|및)?\W*", j) for j in joints)
    if not (1 < len(periods) <= _MOST_PARTS and listed):
        return [question]
    whole = replace(periods[0], end=periods[-1].end)
    return [without(question, whole, period.phrase(korean=is_korean(question))) for period in periods]
