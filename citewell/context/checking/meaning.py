"""Whether a support says what a claim does in other words: by the entailment model, or else word by word."""

import re
from collections.abc import Sequence

from citewell.context.checking.claims import Claim
from citewell.context.checking.facts import Fact, Support
from citewell.context.checking.figures import Figures, Matched
from citewell.context.checking.polarity import negations
from citewell.context.checking.wording import Word, Wording, all_keys, keys_of
from citewell.core.errors import CitewellError
from citewell.core.log import log
from citewell.core.trace import Trace
from citewell.models.entailer import Entailment
from citewell.models.registry import Models

_PLAIN_TALK = keys_of(
    """total totalled amount amounted report reported record recorded stood came reach reached equal company fiscal
    year end ended period figure value compared versus respectively price get following list set
    기준 금액 총 기록"""
)
"""Words that turn a row into a sentence, and add nothing to it."""
_TRENDS = keys_of("increase decrease rose fell grew decline drop up down higher lower 증가 감소")
_FALLBACK = "Sentences were checked word by word, which also removes some faithful rewordings."


class Meaning:
    """The entailment model for one draft. Once it has failed, the draft does not wait for it again."""

    def __init__(self, models: Models, timeout: float, trace: Trace) -> None:
        self._models = models
        self._timeout = timeout
        self._trace = trace
        self._failed = False

    def entailment(self, premise: str, hypothesis: str) -> Entailment | None:
        """None if no model can say, which the trace then names."""
        if self._failed:
            return None
        try:
            entailer = self._models.entailer_for(premise, hypothesis)
            if entailer and entailer.files.reads(premise) and entailer.files.reads(hypothesis):
                return entailer.score(premise, hypothesis, self._timeout)
            if entailer:
                cause = "No checking model reads this language; CITEWELL_MULTILINGUAL_CHECK_MODEL can name one."
                self._trace.degrade("checker_language", f"{cause} {_FALLBACK}")
            else:
                self._trace.degrade("checker_off", f"The checking model is switched off. {_FALLBACK}")
            return None
        except TimeoutError:
            code, cause = "checker_timeout", f"The checking model took more than {self._timeout:g} seconds."
        except CitewellError as error:
            code, cause = "checker_failed", str(error)
        except Exception:
            log.exception("A model failed", stage="checker")
            code, cause = "checker_failed", "The checking model failed."
        self._failed = True
        self._trace.degrade(code, f"{cause} {_FALLBACK}")
        return None


def new_words(claim: Claim, support: Support, matched: Matched, supplied: Sequence[str]) -> list[Word]:
    """The claim's words that its support does not have."""
    known = keys_of(" ".join(supplied)).union(*(fact.known for fact in support))
    if matched.in_cells:
        known |= _PLAIN_TALK | (_TRENDS if len({cell.year for cell, _ in matched.in_cells}) == 2 else set())
    if any(found.value < 0 for cell, _ in matched.in_cells for found in cell.amounts):
        known |= keys_of("negative minus loss outflow")
    return [word for word in claim.wording.content if word.key not in known]


def keeps_clauses(claim: Claim, support: Support) -> bool:
    """Whether each clause is made of one of the source's. Words from several can be made to say anything."""
    sources = [(fact, clause) for fact in support for clause in _clauses(fact.wording)]
    held = all_keys(fact.wording for fact in support)
    return all(
        any(denied == denies and keys & held <= theirs | fact.context.keys for fact, (theirs, denied) in sources)
        for keys, denies in _clauses(claim.wording)
    )


def restates_amount(claim: Claim, support: Support) -> bool:
    """Whether it is "연차는 15일입니다" for "15일의 연차", which the model does not see as the same."""
    said, source = claim.wording, support[0].wording
    if len(support) > 1 or len(said.amounts) != 1 or not said.content or negations(source.words):
        return False
    amount = said.amounts[0]
    if not re.fullmatch(r"(?:입니다|이다|이에요|예요)\W*", said.text[amount.end :]):
        return False
    topic = [word.key for word in said.content]
    return any(
        (found.value, found.unit) == (amount.value, amount.unit)
        and source.text.startswith("의 ", found.end)
        and [word.key for word in source.content if word.start > found.end][: len(topic)] == topic
        for found in source.amounts
    )


def _clauses(wording: Wording) -> list[tuple[set[str], int]]:
    """The keys of each, and its negations."""
    return [({word.key for word in words}, negations(words)) for words in wording.clauses]


def premise(support: Support, matched: Matched, supplied: Sequence[str], figures: Figures) -> str:
    """The support under its headings. Its figures are spelled as the claim's, which code has found to be the same."""
    lines, heading = [f"About {name}:" for name in supplied], ""
    for fact in support:
        passage = fact.excerpt.passage
        names = dict.fromkeys(filter(None, [passage.title, *passage.chunk.section[-1:], passage.chunk.caption]))
        if heading != (heading := ", ".join(name[:150] for name in names)):
            lines.append(f"{heading}:")
        lines.append(_told(fact, matched, figures))
    return " ".join(lines)


def _told(fact: Fact, matched: Matched, figures: Figures) -> str:
    if cells := [
        (cell, text) for cell, text in matched.in_cells if cell.row.fact is fact and cell is not cell.row.cells[0]
    ]:
        return figures.row(fact).told(
            [(cell, text if not cell.wording.content else cell.wording.text) for cell, text in cells]
            + [
                (cell, cell.wording.text)
                for cell in figures.row(fact).cells[1:]
                if cell.wording.content and cell.amounts
            ]
        )
    text = fact.wording.text
    spellings = {(found.start, found.end): said for found, said in matched.in_prose if found.wording is fact.wording}
    for (start, end), said in sorted(spellings.items(), reverse=True):
        text = text[:start] + said + text[end:]
    return text
