"""Which of the evidence a sentence may rest on, and which of its support is worth citing."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence

from citewell.verification.hypothesis import PLAIN_TALK, Hypothesis
from citewell.verification.premises import Premise, keys, known_to, name_keys, share_of


class Siblings:
    """Sections of one document that are each about something with a name, such as a state or a product."""

    def __init__(self, premises: Sequence[Premise]) -> None:
        groups: dict[Hashable, dict[str, list[Premise]]] = defaultdict(lambda: defaultdict(list))
        for premise in premises:
            passage = premise.excerpt.passage
            if section := passage.chunk.section:
                groups[passage.origin, section[:-1]][section[-1]].append(premise)
        self._named = [named for group in groups.values() if len(named := list(_named(group))) > 1]

    def passed_over(self, hypothesis: Hypothesis) -> set[Premise]:
        """What the section on one says, if the sentence, or else its heading or the question, names another."""
        found: set[Premise] = set()
        for group in self._named:
            for words in (hypothesis.keys, keys(hypothesis.above), keys(hypothesis.question)):
                if meant := [name for name, _ in group if name & words]:
                    others = (each for name, held in group if name not in meant for each in held)
                    found.update(each for each in others if not any(name & each.keys for name in meant))
                    break
        return found


def _named(group: dict[str, list[Premise]]) -> Iterator[tuple[frozenset[str], list[Premise]]]:
    """A name is a word of one heading alone, which the sentences write with a capital wherever it stands."""
    counts = Counter(word for heading in group for word in keys(heading))
    prose = {
        heading: "\n".join(each.text for each in held if each.text.endswith(".") and not each.cells)
        for heading, held in group.items()
    }
    common = keys(" ".join(re.findall(r"\b[a-z]+\b", " ".join(prose.values())))) if len(group) > 1 else frozenset()
    for heading, held in group.items():
        capitalised = name_keys(prose[heading])
        if name := frozenset(word for word in keys(heading) & capitalised - common if counts[word] == 1):
            yield name, held


def fit(hypothesis: Hypothesis, at: int, premise: Premise) -> float:
    """From 0 to 1, how far the premise is about what the sentence says at this place.

    The name of the company or document is no sign of it, since every line there stands under that.
    """
    around = keys(hypothesis.above) or keys(hypothesis.question)
    idle = PLAIN_TALK | (keys(premise.excerpt.passage.title) - premise.keys)
    clause, whole = hypothesis.keys_between(*hypothesis.clause_at(at)) - idle, hypothesis.keys - idle
    readings = [clause, whole, *[around - idle] * (hypothesis.is_fragment or len(whole) < 2)]
    shares = [share_of(words, premise.known) for words in readings if words]
    label = premise.keys - PLAIN_TALK
    return max(*shares or [1.0], share_of(label, hypothesis.words | around) if premise.cells and label else 0.0)


def worth_citing(
    hypothesis: Hypothesis, support: Sequence[Premise], needed: Collection[Premise], beside: Sequence[Premise]
) -> list[Premise]:
    """What is needed, and what says a part of the sentence. A premise that only shares some words is there by chance.

    Of `beside`, a heading or an item is added that shows a name which the others lack.
    """
    words, kept = hypothesis.keys or hypothesis.subject, list(support)
    capitalised = keys(" ".join(re.findall(r"\b[A-Z]\w+", hypothesis.text))) & words
    idle = PLAIN_TALK | capitalised & keys(hypothesis.question)
    parts = [hypothesis.keys_between(*clause) - idle for clause in hypothesis.clauses]
    for premise in sorted(support, key=lambda each: len(words & each.keys)):
        others = [each for each in kept if each is not premise]
        gain = words & premise.keys - known_to(others) - idle
        is_beside = any(abs(premise.order - each.order) == 1 for each in others)
        # Any sentence about the same company has its name.
        says_a_part = any(part & gain - capitalised and share_of(part, premise.keys) >= 0.5 for part in parts)
        is_worth = gain if is_beside else len(gain) > 1 and (says_a_part or _is_within(premise, words))
        if others and premise not in needed and not is_worth:
            kept = others
    unshown = capitalised - idle - known_to(kept)
    for premise in (each for each in beside if not each.cells and _is_within(each, words)):
        if unshown & premise.keys:
            kept.append(premise)
            unshown -= premise.keys
    return kept


def _is_within(premise: Premise, words: frozenset[str]) -> bool:
    return share_of(premise.keys, words) > 0.5
