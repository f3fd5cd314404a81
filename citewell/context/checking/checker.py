"""A verdict on each sentence of a draft: first what code can decide, and then whether the evidence entails it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from citewell.context.checking.answers import Answers
from citewell.context.checking.claims import (
    Claim,
    announced,
    claim_of,
    is_courtesy,
    names_in_frame,
    stated,
    subject_first,
)
from citewell.context.checking.draft import Written
from citewell.context.checking.facts import Fact, Facts, Support
from citewell.context.checking.figures import Figures, Matched
from citewell.context.checking.limits import as_the_rule
from citewell.context.checking.meaning import Meaning, keeps_clauses, new_words, premise, restates_amount
from citewell.context.checking.names import Names
from citewell.context.checking.places import Places
from citewell.context.checking.polarity import denies, negations, polarity_fault
from citewell.context.checking.subjects import Swap, closest, swaps
from citewell.context.checking.superlatives import without_superlative
from citewell.context.checking.times import AskedTime
from citewell.context.checking.totals import one_row_for_many
from citewell.context.checking.verdict import Fault, Verdict
from citewell.context.checking.wording import Wording, keys_of
from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt, joined
from citewell.core.trace import Trace
from citewell.models.registry import Models
from citewell.retrieval.glossary import Expansion, Glossary, built_in, in_words_of

LONGEST = 1_000
"""The characters of a sentence that is not the source's own. A longer one would not fit the model with its support."""
_MOST_READINGS = 3
"""How often the model may be asked about one sentence."""
# In log odds of entailment.
_ENTAILED = 1.0
_TURNED_ENTAILED = 3.5
"""For a claim that denies where its support does not, or the other way round."""
_SAME_SUBJECT, _SAME_KOREAN_SUBJECT = 3.0, 4.0
"""For a fact whose subject is put in other words."""
_COPIED_ENTAILED = 0.0
"""For a claim in the source's own words and clauses, which would stand if there were no model."""
_LEAD_IN_ENTAILED = -3.0
"""For a lead-in in the source's words. It is half a sentence, and is checked again with each item."""
_UNSUPPORTED = Fault("unsupported", "the evidence does not say this")


class Checker:
    def __init__(self, models: Models, timeout: float) -> None:
        self._models = models
        self._timeout = timeout
        self._glossary = Glossary(built_in("finance"))

    def against(
        self,
        evidence: Sequence[Evidence],
        question: str,
        trace: Trace,
        barred: Callable[[Excerpt], bool] = lambda _: False,
        glossary: Glossary | None = None,
    ) -> "Check":
        """Prepares for one draft. Barred excerpts support nothing. A glossary's synonyms may stand for each other."""
        meaning = Meaning(self._models, self._timeout, trace)
        return Check(Facts(evidence, barred), question, meaning, glossary or self._glossary)


class Check:
    def __init__(self, facts: Facts, question: str, meaning: Meaning, glossary: Glossary) -> None:
        self._facts = facts
        self._question = question
        self._meaning = meaning
        self._glossary = glossary
        places, asked = Places(facts.weight), Wording(question)
        self._figures = Figures(places, asked)
        self._names = Names(places, asked, facts.all)
        self._asked = asked
        self._time = AskedTime(question)
        self._answers = Answers(facts, question, meaning, self._is_alike)
        self._before = self._lead_in = self._topic = ""
        self._readings = 0

    def verdict(self, written: Written) -> Verdict:
        """To be called in order, since a sentence may lean on the one before it, and an item on its lead-in."""
        text, is_item = written.text, bool(written.lead.strip())
        lead_in = self._lead_in if is_item else ""
        if "\n" in written.lead and not is_item:
            self._lead_in = self._topic = ""
        if text.endswith(":"):
            self._lead_in, self._topic = "", announced(text)
        is_heading = not (is_item or written.cited or re.search(r"[.!\d]|:$", text)) and len(text.split()) <= 8
        if is_courtesy(text) or (is_heading and not self._may_answer(written)):
            return Verdict(supported=False, reason="filler")
        found = self._support(written, lead_in)
        if isinstance(found, Fault):
            if is_heading or (text.endswith(":") and not re.search(r"\d", text)):
                return Verdict(supported=False, reason="filler")
            return Verdict(supported=False, reason=found.reason, detail=found.detail)
        self._before = text
        if text.endswith(":"):
            self._lead_in = text
        used = {fact.evidence_id for fact in found}
        return Verdict(
            supported=True, excerpts=joined([fact.excerpt for fact in found]), repaired=used != set(written.cited)
        )

    def _may_answer(self, line: Written) -> bool:
        """Whether a short line with no full stop could be the whole answer, and not a heading."""
        headings = {name for fact in self._facts.all for name in fact.excerpt.passage.chunk.section}
        says_more = Wording(line.text).keys - keys_of(" ".join([self._question, *headings]))
        return bool(self._facts.verbatim(line.text)) or (not self._before and bool(says_more or len(line.text) < 4))

    def _support(self, written: Written, lead_in: str) -> Support | Fault:
        self._readings = 0
        # A page that shows an image fetches it, which could carry the answer away.
        if "![" in written.text:
            return Fault("link", "an answer cannot hold an image")
        for name in names_in_frame(written.text):
            if not self._facts.mention(name):
                return Fault("name", f"{name} is not in the evidence")
        same = sorted(self._facts.verbatim(written.text), key=lambda fact: fact.evidence_id not in written.cited)
        if same and (not lead_in or denies(Wording(lead_in)) == denies(Wording(same[0].above))):
            return (same[0],)
        if len(written.text) > LONGEST:
            return Fault("unsupported", "the sentence is too long to check")
        # An item leans on what its list is about, and not on the item before it.
        before = f"{self._topic} {self._question}" if written.lead.strip() else self._before
        claim = claim_of(written.text, self._question, before, lead_in)
        if not claim.wording.keys and not claim.is_lead_in:
            return self._yes_or_no(claim, written.cited)
        same = sorted(self._facts.verbatim(claim.text), key=lambda fact: fact.evidence_id not in written.cited)
        found = (same[0],) if same else self._search(claim, written.cited)
        if claim.affirms is not None and not isinstance(found, Fault) and not self._answers.holds(claim, found):
            return Fault("negation", "its yes or no does not follow from the evidence")
        return found

    def _search(self, claim: Claim, cited: Sequence[str]) -> Support | Fault:
        """The first support that holds, or else what was wrong with the likeliest."""
        expansions = self._glossary.expand(f"{claim.text}\n{claim.background}")
        ranked = self._facts.ranked(claim, expansions, cited)
        nearby = [fact for fact, _ in ranked]
        faults: dict[Support, Fault] = {}
        for support in self._facts.supports(claim, ranked, cited):
            if support not in faults:
                fault = self._fault(_in_terms_of(claim, support, expansions), support, nearby)
                # As it was written, since the glossary takes "total revenue" for "revenue".
                fault = fault or one_row_for_many(claim, support, self._facts.all, self._figures)
                if fault is None:
                    return support
                faults[support] = fault
        # A fact is tried alone and then with others, which may have supplied what it lacked.
        tried = list(faults)[:2]
        if not tried:
            return _UNSUPPORTED
        grew = set(tried[0]) < set(tried[-1]) and faults[tried[0]].reason != "negation"
        return faults[tried[-1] if grew else tried[0]]

    def _fault(self, claim: Claim, support: Support, nearby: list[Fact]) -> Fault | None:
        rest = self._time.timeless(claim, support)
        if not isinstance(rest, Fault):
            rest = without_superlative(rest, support, self._facts.all, self._figures)
        if isinstance(rest, Fault):
            return rest
        claim = as_the_rule(rest, self._asked, support)
        matched = self._figures.check(claim, support, nearby)
        if isinstance(matched, Fault):
            return matched
        supplied = self._names.check(claim, support, nearby)
        if isinstance(supplied, Fault):
            return supplied
        if fault := polarity_fault(claim.wording, [fact.wording for fact in support]):
            return fault
        beside = (other for fact in support for other in [fact, *self._facts.beside(fact)])
        leans = claim.backdrop.content and not claim.has_subject
        if leans and all(claim.backdrop.keys.isdisjoint(fact.known) for fact in beside):
            return Fault("unsupported", "the evidence says this of something else")
        return self._meaning_fault(claim, support, matched, supplied) or self._subject_fault(claim, support, supplied)

    def _subject_fault(self, claim: Claim, support: Support, supplied: list[str]) -> Fault | None:
        found = [swap for swap in swaps(claim.wording, support) if not self._is_alike(swap, claim.text)]
        if not self._before:
            # A first sentence that names no subject of its own has the question's.
            for asked in swaps(Wording(subject_first(self._question)), closest(claim.wording, support)):
                if claim.wording.keys.isdisjoint(word.key for word in asked.theirs) and not self._is_alike(asked):
                    found.append(asked)
        swap = next((swap for swap in found if swap.text not in supplied), None)
        return Fault("name", f'the evidence says this of another than "{swap.text}"') if swap else None

    def _is_alike(self, swap: Swap, *said: str) -> bool:
        """Whether the model is sure of the fact with its subject swapped, or else of the sentence that was said."""
        if swap.is_another(self._facts.all):
            return False
        # In Korean, the model overlooks a changed subject once the rest is reworded too.
        texts = (swap.probe, *said) if swap.text.isascii() else (swap.probe,)
        needed = _SAME_SUBJECT if swap.text.isascii() else _SAME_KOREAN_SUBJECT
        readings = (self._meaning.entailment(swap.fact.wording.text, text) for text in texts)
        return any(reading and reading.entailed >= needed for reading in readings)

    def _meaning_fault(self, claim: Claim, support: Support, matched: Matched, supplied: list[str]) -> Fault | None:
        new = new_words(claim, support, matched, supplied)
        said = claim.wording.keys | claim.backdrop.keys
        turned = _turned(claim, support)
        if (
            matched.in_cells
            and not new
            and not turned
            and all(cell.row.share(said) == 1 for cell, _ in matched.in_cells)
        ):
            return None
        if not new and not turned and restates_amount(claim, support):
            return None
        if self._readings == _MOST_READINGS:
            return _UNSUPPORTED
        entailment = self._meaning.entailment(premise(support, matched, supplied, self._figures), claim.hypothesis)
        if entailment is None:
            if new:
                words = ", ".join(word.text for word in new[:5])
                return Fault("unsupported", f"these words are not in the evidence: {words}")
            return None if not turned and (matched.in_cells or keeps_clauses(claim, support)) else _UNSUPPORTED
        self._readings += 1
        needed = _TURNED_ENTAILED if turned else _ENTAILED
        if not turned and not new and claim.is_lead_in:
            needed = _LEAD_IN_ENTAILED
        elif not turned and not new and keeps_clauses(claim, support):
            needed = _COPIED_ENTAILED
        return None if entailment.entailed >= needed else _UNSUPPORTED

    def _yes_or_no(self, claim: Claim, cited: Sequence[str]) -> Support | Fault:
        """A yes with no reason claims what was asked, and a no that the evidence contradicts it."""
        asked = Claim(stated(self._question))
        if claim.affirms is None:
            return _UNSUPPORTED
        if claim.affirms:
            return self._search(asked, cited)
        for fact, _ in self._facts.ranked(asked, (), cited)[:2]:
            entailment = self._meaning.entailment(premise((fact,), Matched(), (), self._figures), asked.text)
            if entailment and entailment.contradicted > 2 and len(asked.wording.keys & fact.known) > 1:
                return (fact,)
        return _UNSUPPORTED


def _turned(claim: Claim, support: Support) -> bool:
    """Whether it has a negation more or fewer than its support as a whole, or than the fact that is most like it."""
    own = negations(claim.wording.words)
    closest = max(support, key=lambda fact: len(claim.wording.keys & fact.wording.keys))
    counts = sum(negations(fact.wording.words) for fact in support), negations(closest.wording.words)
    return bool(own) if claim.is_bare else any((own - count) % 2 for count in counts)


def _in_terms_of(claim: Claim, support: Support, expansions: Sequence[Expansion]) -> Claim:
    text = " ".join(fact.wording.text for fact in support)
    said, background = (in_words_of(text, part, expansions) for part in (claim.text, claim.background))
    return (
        claim
        if (said, background) == (claim.text, claim.background)
        else replace(claim, text=said, background=background)
    )
