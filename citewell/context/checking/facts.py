"""The evidence as sentences and rows, and the few of them that could support a claim."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from citewell.context.checking.claims import Claim, unframed
from citewell.context.checking.wording import Wording, keys_of
from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt, statements
from citewell.retrieval.glossary import Expansion

_MOST_FACTS = 4
_FROM_CONTEXT = 0.5
_CONSIDERED = 24
_NUMBERING = re.compile(r"(?i)^(?:(?:table|figure|item|note|section|part|표) \d+[\d.]*|\d{1,2}(?:\.\d{0,2})+) ")


@dataclass(frozen=True, eq=False)
class Fact:
    """One sentence or row of the evidence."""

    evidence_id: str
    order: int
    excerpt: Excerpt
    above: str
    """The lead-in of its list, or the row that heads its group of rows."""
    context: Wording
    """Its document's names, its section's, and its table's caption."""

    @cached_property
    def wording(self) -> Wording:
        text = " ".join(self.excerpt.reading.split())
        return Wording(f"{self.above} {text}" if self.above and not self.excerpt.is_row else text)

    @cached_property
    def keys(self) -> set[str]:
        """Quicker to make than its wording's, and with every pair of Korean syllables."""
        return keys_of(f"{self.above} {self.excerpt.reading}")

    @cached_property
    def known(self) -> set[str]:
        return self.keys | self.wording.keys | self.context.keys | keys_of(self.context.text)


Support = tuple[Fact, ...]


class Facts:
    def __init__(self, evidence: Sequence[Evidence], barred: Callable[[Excerpt], bool]) -> None:
        self.all = [fact for piece in evidence for fact in _facts(piece) if not barred(fact.excerpt)]
        self._spread = Counter(key for fact in self.all for key in fact.keys)
        self._by_text: dict[str, list[Fact]] = {}
        for fact in self.all:
            self._by_text.setdefault(_plain(fact.excerpt.reading), []).append(fact)

    def weight(self, key: str) -> float:
        """1 for a word that one fact holds, and less for a common one."""
        return 1 / (1 + 0.3 * math.log(max(self._spread[key], 1)))

    def mention(self, name: str) -> bool:
        return any(keys_of(name) <= fact.keys | fact.context.keys for fact in self.all)

    def verbatim(self, text: str) -> list[Fact]:
        return self._by_text.get(_plain(text), [])

    def ranked(self, claim: Claim, expansions: Sequence[Expansion], cited: Sequence[str]) -> list[tuple[Fact, float]]:
        """The facts that share most with the claim, best first."""
        weights = {key: (0.8 if claim.is_bare else 0.3) * self.weight(key) for key in claim.backdrop.keys}
        weights |= {key: (3 if claim.is_bare else 1) * self.weight(key) for key in claim.wording.keys}
        synonyms = [(keys_of(name), keys_of(found.term)) for found in expansions for name in found.synonyms]

        def score(fact: Fact, keys: set[str]) -> float:
            own = keys.union(*(term for name, term in synonyms if name <= keys))
            shared = sum(weights[key] for key in weights.keys() & own)
            around = sum(weights[key] for key in (weights.keys() & fact.context.keys) - own)
            return (shared + _FROM_CONTEXT * around) * (1.1 if fact.evidence_id in cited else 1) - len(keys) / 1000

        # Figures take longer to read than words, so only those of the likeliest facts are read.
        digits = keys_of(" ".join(word.text for word in claim.wording.words if word.is_figure))
        likely = sorted(self.all, key=lambda fact: -score(fact, fact.keys) - len(digits & fact.keys))[:_CONSIDERED]
        scored = [(fact, score(fact, fact.keys | fact.wording.keys | _rounded(claim, fact))) for fact in likely]
        return sorted((entry for entry in scored if entry[1] > 0), key=lambda entry: -entry[1])

    def beside(self, fact: Fact) -> list[Fact]:
        return [other for other in self.all if _adjoin(fact, other)]

    def supports(self, claim: Claim, ranked: list[tuple[Fact, float]], cited: Sequence[str]) -> Iterator[Support]:
        """Sets of facts to try, the likeliest first: those that it cites, if they come near, and then the rest."""
        close = [fact for fact, score in ranked if score >= 0.6 * ranked[0][1]]
        close.sort(key=lambda fact: fact.evidence_id not in cited)
        seeds = dict.fromkeys([*close[:1], *(fact for fact, _ in ranked[:1]), *close[1:4]])
        for place, seed in enumerate(seeds):
            grown = self._grown(seed, claim, [fact for fact, _ in ranked])
            if len(_missing(claim, (seed,))) <= len(claim.wording.keys) / 3 + len(_missing(claim, grown)):
                yield (seed,)
            yield grown
            if not place and not seed.excerpt.is_row and any(word.key in seed.known for word in claim.wording.content):
                yield _in_order([*grown, *self.beside(seed)])
        # In another language than its evidence, a claim has no word in common with it, and only its markers to go by.
        if not any(word.is_figure or self._spread[word.key] for word in claim.wording.words):
            prose = [fact for fact in self.all if fact.evidence_id in cited and not fact.excerpt.is_row]
            yield from (tuple(prose[at : at + _MOST_FACTS]) for at in range(0, len(prose), _MOST_FACTS))

    def _grown(self, seed: Fact, claim: Claim, others: list[Fact]) -> Support:
        support: Support = (seed,)
        rare = {word.key for word in claim.wording.words if word.is_figure or not word.text.islower()}
        while len(support) < _MOST_FACTS:
            missing, gains = _missing(claim, support), {}
            for fact in (fact for fact in others if _may_join(fact, support, claim)):
                new = missing & (fact.keys | fact.wording.keys | _rounded(claim, fact))
                near = 0.7 * any(_adjoin(fact, taken) for taken in support) + 0.3 * (fact.context is seed.context)
                gains[fact] = sum(self.weight(key) + 0.5 * (key in rare) for key in new) + near
            best = max(gains, key=gains.__getitem__, default=None)
            if best is None or gains[best] < 1.5:
                break
            support = (*support, best)
        return _in_order(support)


def _facts(piece: Evidence) -> Iterator[Fact]:
    above, listed, contexts = "", None, dict[str, Wording]()
    for statement in statements(piece):
        excerpt = statement.core
        passage, part = excerpt.passage, excerpt.parts[0]
        names = [
            passage.title,
            re.sub(r"[_/-]|\.\w+$", " ", passage.key),
            *passage.chunk.section,
            passage.chunk.caption,
        ]
        context = "; ".join(dict.fromkeys(_NUMBERING.sub("", name) for name in names if name))
        # A list is the block after its lead-in, and a group of rows goes on to the end of its table.
        listed = part.block if listed is None else listed
        above = above if part.block == listed else ""
        heads = not any(part.cells[1:]) and len(part.cells) > 1 if excerpt.is_row else excerpt.quote.endswith(":")
        shared = contexts.setdefault(context, Wording(context))
        yield Fact(piece.id, statement.order, excerpt, "" if heads else above, shared)
        if heads:
            above, listed = excerpt.quote.strip(" |"), part.block if excerpt.is_row else None
        elif excerpt.is_row and excerpt.quote.lower().startswith("total"):
            above = ""


def _rounded(claim: Claim, fact: Fact) -> set[str]:
    """The keys of the claim's figures whose digits the fact has, at whatever scale."""
    found = set()
    for word in claim.wording.words:
        if word.is_figure and (digits := re.sub(r"\D", "", word.key).strip("0")) and fact.excerpt.is_row:
            cells = (re.sub(r"\D", "", key).lstrip("0") for key in fact.wording.keys if key[0] == "#")
            if any(cell and round(float(f"0.{cell}"), len(digits)) == float(f"0.{digits}") for cell in cells):
                found.add(word.key)
    return found


def _missing(claim: Claim, support: Support) -> set[str]:
    return claim.wording.keys.difference(*(fact.known | _rounded(claim, fact) for fact in support))


def _may_join(fact: Fact, support: Support, claim: Claim) -> bool:
    """A fact from another section must answer for a clause of its own, or two subjects could be spliced into one."""
    if any(fact.context.text == taken.context.text for taken in support):
        return True
    known, leads = set[str]().union(*(taken.known for taken in support)), Counter[int]()
    for word in claim.wording.words:
        leads[word.clause] += (word.key in fact.known) - (word.key in known)
    return max(leads.values()) > 0 > min(leads.values())


def _adjoin(fact: Fact, other: Fact) -> bool:
    same_section = fact.evidence_id == other.evidence_id and fact.context is other.context
    return same_section and abs(fact.order - other.order) == 1 and not other.excerpt.is_row


def _in_order(facts: Sequence[Fact]) -> Support:
    return tuple(sorted(set(facts), key=lambda fact: (fact.evidence_id, fact.order)))


def _plain(text: str) -> str:
    return " ".join(unframed(" ".join(text.split())).casefold().replace("’", "'").split()).rstrip(".!")
