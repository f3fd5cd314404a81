"""Whether a sentence says of one subject what the evidence says of another. The entailment model forgives that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from citewell.context.checking.claims import AUXILIARY
from citewell.context.checking.facts import Fact
from citewell.context.checking.wording import Word, Wording

_LONGEST = 3
"""The words of a subject. A longer opening is a rewording."""
_VERB = re.compile(rf"(?i) (?:{AUXILIARY}|cannot)\b")
_NO_SUBJECT = re.compile(r"(?i)I|you|we|it|they|he|she|which|\w+ing")
_KOREAN_SUBJECT = re.compile(
    r"(?!그)(?:[가-힣]+(?<![서에을를로]) ){0,2}?[가-힣]+(?<![서에])(?:[은는이가의도]|에게는?) "
)


@dataclass(frozen=True)
class Swap:
    """Words that open a clause, where the fact opens the same statement with others."""

    fact: Fact
    ours: list[Word]
    theirs: list[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.ours)

    @property
    def probe(self) -> str:
        """The fact with nothing changed but its subject."""
        text, start = self.fact.wording.text, self.theirs[0].start
        return text[:start] + self.text + text[self.theirs[-1].end :]

    def is_another(self, facts: Sequence[Fact]) -> bool:
        """Whether the evidence has a rule of its own for this subject."""
        ours, told = {word.key for word in self.ours}, self.fact.wording.keys
        openings = ((fact.wording.content[: len(ours)], fact) for fact in facts if not fact.excerpt.is_row)
        return any(
            ours == {word.key for word in opening} and len(told & fact.wording.keys) > 1 for opening, fact in openings
        )


def closest(said: Wording, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that its clauses rest on, without the neighbours that only came along."""
    return list(dict.fromkeys(_most_like(clause, facts) for clause in said.clauses))


def swaps(said: Wording, facts: Sequence[Fact]) -> list[Swap]:
    """For each clause, against the fact that is most like it."""
    found = []
    for clause in said.clauses if facts else ():
        keys = {word.key for word in clause if word.key}
        fact = _most_like(clause, facts)
        if not fact.excerpt.is_row and len(keys & fact.wording.keys) > 1 and (swap := _swap(said, clause, fact)):
            found.append(swap)
    return found


def _most_like(clause: list[Word], facts: Sequence[Fact]) -> Fact:
    return max(facts, key=lambda fact: sum(word.key in fact.wording.keys for word in clause))


def _swap(said: Wording, clause: list[Word], fact: Fact) -> Swap | None:
    words, keys = [word for word in clause if word.key], {word.key for word in clause}
    known = fact.wording.keys | fact.context.keys
    # In "New contractors may", the word that differs is not the first.
    begins_alike = len(words) > 2 and [words[0].key] == [word.key for word in fact.wording.content[:1]]
    shared = int(begins_alike and bool(_VERB.match(said.text, words[1].end)))
    opening = list(takewhile(lambda word: word.key not in known, words[shared:]))
    ours, rest = [word for word in opening if word in _subject(said, clause)], words[shared + len(opening) :]
    if not (rest and ours and len(opening) <= _LONGEST):
        return None
    for other in fact.wording.clauses:
        before = list(takewhile(lambda word: word.key != rest[0].key, other))
        theirs = [word for word in _subject(fact.wording, other) if word in before and word.key not in keys]
        follows = keys.intersection(word.key for word in other[len(before) :] if word.key)
        if len(follows) > 1 and 0 < len(theirs) <= _LONGEST:
            return Swap(fact, ours, theirs)
    return None


def _subject(wording: Wording, clause: list[Word]) -> list[Word]:
    """The words that may be its subject: those before an auxiliary verb, or up to a Korean subject's particle."""
    start = clause[0].start
    if clause[0].text.isascii():
        verb = _VERB.search(wording.text, start)
        end = start if _NO_SUBJECT.fullmatch(clause[0].text) else verb.start() if verb else clause[-1].end
    else:
        end = subject.end() if (subject := _KOREAN_SUBJECT.match(wording.text, start)) else start
    return [word for word in clause if word.end <= end and word.key and not word.is_figure]
