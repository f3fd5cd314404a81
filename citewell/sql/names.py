"""How tables are named, and how a name is written in SQL."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

Name = tuple[str, ...]
"""A table's name, after that of its database if it has one."""

_RESERVED = frozenset(
    """all alter analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by
    case cast check collate collation column columns concurrently connect_by_root constraint create cross cube
    current_catalog current_date current_role current_time current_timestamp current_user default deferrable desc
    describe distinct do drop else end except false fetch for force foreign freeze from full generated glob grant
    group having if ilike in initially inner insert install intersect interval into is isnull join lambda lateral
    leading left like limit localtime localtimestamp lock map natural not notnull null offset on only or order outer
    over overlaps partitioned_by pivot pivot_longer pivot_wider placing positional primary qualify references regexp
    returning revoke right rlike rollback rollup select semi session_user show similar some struct summarize
    symmetric table tablesample then to trailing true try_cast tuple uncache union unique unpack unpivot using
    values variadic verbose when where window with xor""".split()  # noqa: SIM905
)
_PLAIN = re.compile(r"[^\W\d]\w*")


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def slug(*words: str) -> str:
    """`Sales 2026` and `Q1 (draft)` give `sales_2026_q1_draft`."""
    text = unicodedata.normalize("NFC", " ".join(words)).lower()
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    return "_".join(kept.split()) or "table"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def written(*name: str) -> str:
    """In quotes only where it needs them."""
    return ".".join(part if _PLAIN.fullmatch(part) and part.lower() not in _RESERVED else quoted(part) for part in name)


def distinct(choices: Sequence[Sequence[str]], favoured: Sequence[bool]) -> list[str]:
    """For each table, the first of its choices that no other wants. A favoured table yields only to its like."""
    given: dict[int, str] = {}
    taken: set[str] = set()
    for step in range(max(map(len, choices), default=0)):
        for turn in (True, False):
            wanted = {at: own[step] for at, own in enumerate(choices) if at not in given and favoured[at] == turn}
            counts = Counter(map(folded, wanted.values()))
            given |= {
                at: name for at, name in wanted.items() if counts[folded(name)] == 1 and folded(name) not in taken
            }
            # A name that several want goes to none of them, so that a query never gets one by chance.
            taken |= set(counts)
    return [given.get(at) or f"{own[-1]}_{at + 1}" for at, own in enumerate(choices)]
