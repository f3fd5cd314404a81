"""Whether a yes or a no holds: against its own reason, and against what the evidence says of the question's subject."""

import re
from collections.abc import Callable

from citewell.context.checking.claims import Claim, stated
from citewell.context.checking.facts import Fact, Facts, Support
from citewell.context.checking.limits import case_of
from citewell.context.checking.meaning import Meaning
from citewell.context.checking.polarity import denies, may_deny, polarity_fault
from citewell.context.checking.subjects import Swap, closest, swaps
from citewell.context.checking.wording import Wording, keys_of

_SURE = 1.0
_CONDITION = re.compile(r"(?i)only (?:with|if|when|once|after) ")
"""After a yes. The model reads it alone as a no."""
_EMPTY = keys_of("get need take make allowed possible able true 받나요 되나요 하나요 가능")
"""Words of a question that say nothing of its subject."""


class Answers:
    def __init__(self, facts: Facts, question: str, meaning: Meaning, is_alike: Callable[[Swap], bool]) -> None:
        self._facts = facts
        self._question = Wording(question)
        self._asked = Wording(stated(question))
        self._meaning = meaning
        self._is_alike = is_alike

    def holds(self, claim: Claim, support: Support) -> bool:
        asked, affirms = self._asked, bool(claim.affirms)
        support = tuple(closest(claim.wording, support))
        keys = {word.key for word in asked.content} - _EMPTY
        held = keys & set[str]().union(*(fact.known for fact in support))
        closer = max(self._facts.all, key=lambda fact: len(keys & fact.keys))
        lead = len(keys & closer.keys) - len(held)
        if lead >= 0 and keys & closer.keys - held and self._denies(closer):
            return not affirms
        swapped = [swaps(asked, (fact,)) for fact in support if len(keys & fact.known) > 1]
        if swapped and all(found and not self._is_alike(found[0]) for found in swapped):
            # "Only employees may" answers for everyone else too.
            sole = (found[0].fact for found in swapped if found[0].theirs[0].text.lower() == "only")
            return not affirms and any(self._lean(fact.wording, asked) is False for fact in sole)
        if case := case_of(self._question, support):
            # Outside a limit, the answer is the opposite of the one inside it.
            rule = next(fact.wording for fact in support if case.phrase in fact.wording.text)
            inside = Wording(case.restated(asked))
            return (self._lean(rule, inside) is not False) == (affirms == case.inside)
        is_condition = affirms and _CONDITION.match(claim.text)
        if not is_condition and (lean := self._lean(claim.wording, asked)) is not None:
            return lean == affirms
        if not affirms:
            # A reason that says all that was asked, and takes nothing back, is a yes.
            return held != keys or may_deny(claim.wording) or bool(asked.amounts or asked.dates)
        said = held | keys & claim.wording.keys
        return 2 * len(said) >= len(keys) and lead < 2 and not (denies(claim.wording) and not denies(asked))

    def _denies(self, fact: Fact) -> bool:
        if fact.excerpt.is_row or not may_deny(fact.wording):
            return False
        return bool(polarity_fault(self._asked, [fact.wording])) or self._lean(fact.wording, self._asked) is False

    def _lean(self, reason: Wording, asked: Wording) -> bool | None:
        """The answer that the reason gives, if it gives one."""
        entailment = self._meaning.entailment(reason.text, asked.text)
        if entailment is None:
            return False if polarity_fault(asked, [reason]) else None
        return False if entailment.contradicted > _SURE else True if entailment.entailed > _SURE else None
