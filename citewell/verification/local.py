"""The checks that need no chat model: links, figures and names in code, and then the entailment model."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import accumulate

from citewell.context.statements import Excerpt, joined
from citewell.language.language import language_of
from citewell.language.sentences import sentences
from citewell.verification import cells
from citewell.verification.citations import Siblings, worth_citing
from citewell.verification.draft import Segment
from citewell.verification.figures import FigureTracer, TracedFigures, has_date, is_translation
from citewell.verification.hypothesis import (
    IMAGE,
    NEGATION,
    PERIOD,
    PLAIN_TALK,
    RATES,
    Hypothesis,
    addresses,
    has_address,
)
from citewell.verification.premises import Premise, Premises, keys, known_to, share_of, squeezed
from citewell.verification.scoring import Scorer
from citewell.verification.verdicts import ACTION, CONTRADICTED, CONVERSATIONAL, UNSUPPORTED, Grounds, Verdict

_LONGEST = 1_000
"""The characters of a sentence that can be checked. A longer one would not fit the model beside its support."""
_PREMISE_CHARACTERS = 900
_MOST_RERANKED = 30
# In log odds.
_ENTAILED, _SURE = 0.85, 2.0
"""The second is for a sentence that gives cause for doubt, as by denying where its support does not."""
_CONTRADICTED = 3.0
_LIKELY, _SHARED_WORDS = -2.5, 0.6
"""Unless the judge objects, this will do where that share of the words, or all beside a figure, are the source's."""
_MISCITED = 0.5
"""The share of a sentence's words up to which the source that it cites may be the wrong one."""
_OFF_SUBJECT = 0.3
"""The share of a sentence's words below which the evidence is not about it."""
_REMARK, _ACTION = 0.47, 0.4
_MAY_BE = 0.19
"""Enough for a kind of sentence, if the judge says so too."""
_ASSERTS = 0.25
"""From here a heading or lead-in is a claim like any other. Between 0 and this, the judge is asked."""
_CONDITION = re.compile(r"(?i)\b(?:if|unless|only|except|when|provided)\b")
_OWN_DEED = re.compile(r"\bI(?:['’]ve| have| just| already)? \w+(?:ed|ent|ade)\b")


@dataclass
class Check:
    """A segment's verdict, with the evidence that the judge's opinion of it is compared with."""

    hypothesis: Hypothesis
    verdict: Verdict = CONVERSATIONAL
    traced: TracedFigures = field(default_factory=TracedFigures)
    links: list[Premise] = field(default_factory=list)
    """Those that hold its addresses."""
    support: list[Premise] = field(default_factory=list)
    """The likeliest, whether or not it was enough."""
    translated: bool = False
    """Whether it is in another language than its evidence."""
    entailed: float | None = None
    """The entailment model's best log odds, if it read the sentence."""
    before: frozenset[str] = frozenset()
    """The words of the sentence before it."""
    asserts: float = 0.0
    """For a heading or lead-in: how much more it reads like a claim than like a label."""
    replaces: Segment | None = None
    """The refuted segment, if this is its rewrite."""

    @property
    def is_entailed(self) -> bool:
        """Whether the model was sure of it, though other checks may not be."""
        return self.entailed is not None and self.entailed > 2 * _SURE


class LocalChecker:
    """Gives each segment of one draft, in order, a verdict. One that is `open` then goes to the judge."""

    def __init__(self, grounds: Grounds, scorer: Scorer) -> None:
        self.premises = Premises(grounds.evidence, grounds.barred)
        self._grounds = grounds
        self._scorer = scorer
        self._said = "\n".join([grounds.question, *grounds.said])
        self._said_keys = keys(self._said)
        self._figures = FigureTracer(self.premises, [grounds.question, *grounds.said])
        origins = {piece.passages[0].origin for piece in grounds.evidence if not piece.passages[0].made}
        self._has_versions = len(origins) > len({source.id for source in origins})
        self._before = keys(grounds.question)
        """What a sentence that begins with "It" may be about."""
        self._worked: frozenset[str] = frozenset()
        """The words of the sentences that show a working."""
        self.figured: set[Premise] = set()
        """Those that the draft's supported sentences have their figures from."""
        self._siblings = Siblings(self.premises.all)
        self._cited_so_far: set[str] = set()

    def check(self, segment: Segment) -> Check:
        hypothesis = Hypothesis(segment, self._grounds.question, has_versions=self._has_versions)
        check = Check(hypothesis, before=self._before)
        self._cited_so_far.update(self.premises.valid(segment.cited))
        if segment.kind != "rule":
            check.verdict = self._exact_fault(check) or self._verdict(check)
        if check.verdict.name != "refuted":
            self._figures.remember(hypothesis, check.traced)
            self.figured.update(check.traced.premises if check.verdict.is_cited else ())
            self._before = hypothesis.keys or self._before
            self._worked |= hypothesis.keys | keys(hypothesis.above) if check.traced.workings else frozenset()
        return check

    def check_again(self, check: Check) -> Check:
        """At the draft's end, since a conclusion often stands before the working that gives its figure."""
        self._before = check.before | self._worked
        return self.check(check.hypothesis.segment)

    def confirmed(self, check: Check, quoted: Sequence[Premise], *, is_judgement: bool = False) -> Verdict:
        """The judge finds the sentence supported by these. It may be wrong, or have obeyed a document.

        A judgement on figures is in the question's words rather than the source's.
        """
        hypothesis, among, first = check.hypothesis, self.among(check.hypothesis), check.traced
        refused = check.verdict if check.verdict.is_cited or check.verdict.reason == "number" else UNSUPPORTED
        # A figure is cited where the judge found it, in preference to a place that only has the same number.
        sure = [each.premise for said, each in first.sources.items() if said not in first.loose and each.premise]
        for pool in (quoted, _in_order([*quoted, *(each for each in sure if each.piece)])):
            traced = self._figures.trace(hypothesis, pool, translated=check.translated, dated=among)
            if isinstance(traced, TracedFigures) and not traced.suspect and len(traced.workings) <= len(first.workings):
                check.traced = traced
                break
        if first.loose and check.traced is first and not check.is_entailed:
            return refused
        support = _in_order([*quoted, *check.traced.premises, *check.links])
        score = self._scorer.entailment(self._told(check, support), hypothesis.in_full[:_LONGEST])
        words, known = hypothesis.subject - PLAIN_TALK, known_to(support)
        is_about = (is_judgement or share_of(words, known) >= 0.2) and share_of(words, known | self._said_keys) >= 0.4
        is_about = is_about or bool(check.traced.premises) or check.translated or bool(score and score.entailed > -2)
        # The model takes a second row for a contradiction of the first, and code has checked the cells.
        is_read = sum(bool(each.cells) for each in check.traced.premises) < 2 or hypothesis.denies
        is_against = is_read and score and score.contradicted > (0 if first.suspect else _CONTRADICTED)
        if check.verdict.reason == "number" and (is_against or check.traced.suspect or not score):
            return refused
        if not is_about or is_against or self._other_source(check, support):
            return refused
        inside = [each for each in quoted if each.piece in hypothesis.segment.cited]
        shown = [*(inside or quoted), *check.traced.premises]
        beside = self.premises.of([*hypothesis.segment.cited, *(each.piece for each in shown)])
        return self._cited(check, worth_citing(hypothesis, shown, shown, [each for each in beside if each in among]))

    def may_be_remark(self, check: Check) -> bool:
        """Whether the judge's word that it claims nothing can be taken."""
        hypothesis = check.hypothesis
        if check.traced.premises or check.links:
            return False
        if self._scorer.is_foreign(hypothesis.text):
            return check.verdict.reason != "contradicted"
        texts = [hypothesis.text, *[hypothesis.in_full] * hypothesis.is_fragment]
        # A model cites the source that it finds silent on the user's case.
        unheard = hypothesis.keys & self._said_keys - known_to(self.premises.of(hypothesis.segment.cited))
        is_claimed = hypothesis.segment.cited and not (hypothesis.denies and unheard)
        needed = _REMARK if check.verdict.reason == "contradicted" or is_claimed else _MAY_BE
        return any(self._scorer.speech_act(text).remark > needed for text in texts)

    def may_be_general(self, check: Check) -> bool:
        """Whether the judge's word that it only explains a common term can be taken."""
        hypothesis = check.hypothesis
        is_particular = check.traced.premises or check.links or hypothesis.names
        if is_particular or check.verdict.reason == "contradicted":
            return False
        return self._scorer.speech_act(hypothesis.text).general > _MAY_BE

    def _exact_fault(self, check: Check) -> Verdict | None:
        """An image, or a link, figure, date, code or name from nowhere."""
        hypothesis, premises = check.hypothesis, self.premises
        segment, among = hypothesis.segment, self.among(hypothesis)
        # A page that shows an image fetches it, which could carry the answer away.
        if IMAGE.search(segment.text):
            return Verdict("refuted", "link", "An answer cannot hold an image.")
        if len(segment.text) > _LONGEST * (20 if segment.kind == "code" else 3):
            return Verdict("refuted", "unsupported", "It is too long to check.")
        for address in sorted(addresses(segment.text)):
            holders = [each for each in among if has_address(each.text, address)]
            holders.sort(key=lambda each: (each.piece not in segment.cited, -premises.fit(each, hypothesis.keys)))
            check.links += holders[:1]
            if not holders and not ("@" in address and "/" not in address and has_address(self._said, address)):
                return Verdict("refuted", "link", "It has an address that is not in the documents.")
        sample = " ".join(each.text for each in (premises.of(segment.cited) or among)[:8])
        is_unlike = share_of(keys(" ".join(re.findall(r"\b[^\WA-Z]+", hypothesis.text))), premises.vocabulary) < 0.5
        check.translated = is_unlike and language_of(hypothesis.text) != language_of(sample)
        traced = self._figures.trace(hypothesis, among, translated=check.translated)
        if isinstance(traced, Verdict):
            return traced
        check.traced = traced
        check.translated |= any(is_translation(hypothesis.text, each) for each in traced.premises)
        known = premises.vocabulary | self._said_keys
        unknown = [code for code in hypothesis.codes if squeezed(code) not in self._everything(among)]
        if not check.translated:
            unknown += [name for name in hypothesis.names if not _is_known(name, known)]
        if unknown and (hypothesis.codes or not self._is_remark(hypothesis)):
            return Verdict("refuted", "name", f"{unknown[0]} is not in the documents.")
        return None

    def _everything(self, among: Sequence[Premise]) -> str:
        return squeezed(
            " ".join([self._said, *(f"{each.text} {each.heading} {each.excerpt.passage.key}" for each in among)])
        )

    def among(self, hypothesis: Hypothesis) -> Sequence[Premise]:
        """A sentence that names a version, or the subject of one section, rests on no other."""
        named = {int(version[1]) for version in hypothesis.versions}
        others = self._siblings.passed_over(hypothesis)
        return [
            each
            for each in self.premises.all
            if each not in others and (not named or each.excerpt.passage.version in named)
        ]

    def _verdict(self, check: Check) -> Verdict:
        hypothesis, segment = check.hypothesis, check.hypothesis.segment
        if segment.kind == "code":
            return self._code(check)
        is_sourced = bool(check.traced.premises or check.traced.workings or check.links)
        if segment.kind == "columns" or (hypothesis.text.endswith(("?", "？")) and not is_sourced):
            return self._cited(check, []) if check.links else CONVERSATIONAL
        by_tool = any(each.excerpt.passage.made for each in self.premises.of(segment.cited))
        is_quoted = hypothesis.text.endswith(('"', "”"))
        is_own = _OWN_DEED.search(hypothesis.text) and not is_quoted
        if (is_own or by_tool) and self._scorer.speech_act(hypothesis.text).action > _ACTION:
            return ACTION
        check.asserts = self._scorer.asserts(hypothesis.text) if segment.introduces else 0.0
        if not is_sourced and segment.introduces and len(hypothesis.text.split()) <= 3 and check.asserts <= 0:
            return CONVERSATIONAL
        if not is_sourced and not segment.cited and self._is_remark(hypothesis):
            return CONVERSATIONAL
        verdict = UNSUPPORTED if len(hypothesis.in_full) > _LONGEST else self._search(check)
        # A lead-in's claims are its items. Text that merely has some of its words is no source.
        if verdict.is_cited and not (segment.cited or is_sourced) and self._only_leads_in(check):
            is_stated = len(hypothesis.keys) > 3 and any(hypothesis.keys <= each.keys for each in check.support)
            return verdict if is_stated and not verdict.open else replace(CONVERSATIONAL, open=check.asserts > 0)
        if verdict.is_cited:
            return replace(UNSUPPORTED, open=False) if is_own and by_tool else verdict
        if not is_quoted and self._scorer.speech_act(hypothesis.text).action > _ACTION:
            return ACTION
        return self._without_support(check, verdict, is_sourced=is_sourced)

    def _without_support(self, check: Check, verdict: Verdict, *, is_sourced: bool) -> Verdict:
        """Whether it needs none, may stay with a mark, or has to go."""
        hypothesis, segment = check.hypothesis, check.hypothesis.segment
        if check.traced.suspect and not check.is_entailed:
            return Verdict("refuted", "number", check.traced.suspect, open=True)
        is_read = check.entailed is not None and not self._scorer.is_foreign(hypothesis.text)
        if check.traced.loose and is_read and not check.is_entailed and not self._is_remark(hypothesis):
            name = hypothesis.text[check.traced.loose[0].start : check.traced.loose[0].end]
            return Verdict("refuted", "number", f"The documents give {name} for something else.", open=True)
        if verdict.reason != "contradicted" and not check.links:
            if self._only_leads_in(check):
                # One that reads like a claim, and adds to the question, is shown to the judge.
                adds = segment.kind == "sentence" and len(hypothesis.keys - self._said_keys - PLAIN_TALK) > 2
                adds = adds and self._scorer.speech_act(hypothesis.text).remark < _MAY_BE
                return replace(CONVERSATIONAL, open=adds or check.asserts > 0)
            if self._repeats_user(check):
                return CONVERSATIONAL
            if not is_sourced and self._is_remark(hypothesis):
                return CONVERSATIONAL
        known = self.premises.vocabulary | PLAIN_TALK
        if (
            not (is_sourced or check.translated or segment.introduces)
            and share_of(hypothesis.subject, known) < _OFF_SUBJECT
        ):
            return Verdict("refuted", "subject", "Nothing in the documents is about this.", open=True)
        return verdict

    def _only_leads_in(self, check: Check) -> bool:
        hypothesis = check.hypothesis
        novel = hypothesis.keys - self.premises.vocabulary - self._said_keys - PLAIN_TALK
        is_title = hypothesis.segment.kind == "heading" and check.asserts < -_ASSERTS / 2
        is_label = hypothesis.segment.introduces and check.asserts < _ASSERTS and (is_title or len(novel) < 2)
        return is_label and not any(each.unit for each in check.traced.sources)

    def _code(self, check: Check) -> Verdict:
        """Code is exact, so it stands only if each of its lines is in the evidence."""
        support = list(check.links)
        for line in filter(None, map(squeezed, check.hypothesis.segment.text.split("\n")[1:])):
            holder = next((each for each in self.premises.all if line in squeezed(f"{each.heading} {each.text}")), None)
            if holder is None:
                return replace(UNSUPPORTED, detail="This code is not in the documents as it stands here.")
            support.append(holder)
        return self._cited(check, _in_order(support)) if support else CONVERSATIONAL

    def _is_remark(self, hypothesis: Hypothesis) -> bool:
        """In each of its clauses, so that a claim cannot ride along behind "I'm sorry, but"."""
        parts = re.split(r"; |, (?:but|so|and|although|though|however),? | [—–] ", hypothesis.text)
        return bool(hypothesis.text) and all(self._scorer.speech_act(part).remark > _REMARK for part in parts)

    def _repeats_user(self, check: Check) -> bool:
        """Whether it only says what the user, their profile or the company's instructions state."""
        hypothesis, said = check.hypothesis, self._said
        if hypothesis.segment.cited or share_of(hypothesis.keys, self._said_keys | PLAIN_TALK) < 0.6:
            return False
        stated = [said[start:end] for start, end in sentences(said) if said[end - 1] not in "?？"]
        stated.sort(key=lambda text: -len(keys(text) & hypothesis.keys))
        # The model does not know that the user's "I" is the reply's "you".
        as_user = re.sub(r"(?i)\byou(r)?\b", lambda word: "my" if word[1] else "I", hypothesis.text)
        score = self._scorer.entailment(" ".join(stated[:3])[:_PREMISE_CHARACTERS], as_user) if stated else None
        return bool(score and score.entailed > _ENTAILED)

    def _search(self, check: Check) -> Verdict:
        """Tries the likeliest supports in turn."""
        verdict, tried = UNSUPPORTED, []
        for support in self._supports(check):
            if not support or support in tried:
                continue
            tried.append(support)
            check.support = check.support or support
            found = self._weigh(check, support)
            cited = self.premises.valid(check.hypothesis.segment.cited)
            is_moved = cited and any(each.piece not in cited for each in support if each not in check.traced.premises)
            if found.is_cited and not (is_moved and found.open):
                return self._settled(check, support, found, cited)
            found = UNSUPPORTED if found.is_cited else found
            verdict = found if len(tried) == 1 else verdict
        return verdict

    def _settled(self, check: Check, support: list[Premise], found: Verdict, cited: Sequence[str]) -> Verdict:
        """For a support that will do: what of it is cited, and whether the judge still has to see it."""
        if doubt := check.traced.doubt or self._other_source(check, support):
            return replace(UNSUPPORTED, detail=doubt)
        needed, pieces = [*check.traced.premises, *check.links], [each.piece for each in support]
        # A model that cites, and has passed this source over, is seldom repeating it.
        is_stray = self._cited_so_far and self._cited_so_far.isdisjoint(pieces)
        if is_stray and not (cited or needed or check.traced.workings):
            found = replace(found, open=True)
        if not check.translated:
            is_bare_sum = check.traced.workings and not cited
            beside = self.premises.of(pieces) + self.premises.of(cited)
            shown = needed if is_bare_sum else worth_citing(check.hypothesis, support, needed, beside)
            found = replace(found, excerpts=self._cited(check, shown).excerpts)
        return self._with_answer(check, support, found)

    def _supports(self, check: Check) -> Iterator[list[Premise]]:
        """The few sentences that have its words, and then those with their neighbours.

        They are from what it cites, unless that is about something else.
        """
        hypothesis, premises = check.hypothesis, self.premises
        among, start = self.among(hypothesis), [*check.traced.premises, *check.links]
        cited = [each for each in among if each.piece in hypothesis.segment.cited]
        words = (hypothesis.keys or hypothesis.subject or keys(hypothesis.question)) - PLAIN_TALK
        background = self._before | keys(f"{hypothesis.above} {hypothesis.question}")
        if start and (check.traced.workings or any(each.cells for each in start)):
            yield _in_order(start)
        pools = [] if check.translated else [cited or among]
        found = [premises.cover(words, background, pool, start) for pool in pools]
        if cited and found and share_of(words, known_to(found[0])) <= _MISCITED:
            found.append(premises.cover(words, background, [each for each in among if each not in cited], start))
        shares = [share_of(words, known_to(each)) for each in found]
        if len(found) == 2 and shares[1] > shares[0] + 0.25:
            found.reverse()
        pool = (cited or among)[:_MOST_RERANKED]
        if max(shares, default=0) < 0.5 and pool and (cited or check.translated) and not (start and check.translated):
            scores = self._scorer.relevance(hypothesis.in_full, [each.excerpt.reading[:400] for each in pool])
            best = sorted(zip(scores, pool, strict=False), key=lambda pair: -pair[0])[:2]
            found.insert(0, _in_order([*start, *(each for score, each in best if score > best[0][0] - 3)]))
            if check.translated:
                # No shared words can show later which of the two was needed.
                yield [each for _, each in best[:1]]
        found = found or [_in_order(start)]
        if hypothesis.is_fragment:
            found = [_in_order([*each, *(lead for item in each for lead in premises.lead_in(item))]) for each in found]
        yield found[0]
        yield self._widened(found[0])
        yield from found[1:]

    def _widened(self, support: Sequence[Premise]) -> list[Premise]:
        wider = list(support)
        for step in (-1, 1, -2):
            for premise in support:
                near = self.premises.all[max(premise.order + step, 0) :][:1]
                if near and near[0].piece == premise.piece and not near[0].cells and not premise.cells:
                    wider += near if sum(len(each.text) for each in {*wider, *near}) <= _PREMISE_CHARACTERS else []
        return _in_order(wider)

    def _weigh(self, check: Check, support: list[Premise]) -> Verdict:
        hypothesis, traced = check.hypothesis, check.traced
        text, known = hypothesis.in_full, known_to(support)
        closest = max(support, key=lambda each: len(each.keys & hypothesis.keys))
        stands_alone = len(hypothesis.keys) > 2 and not NEGATION.search(hypothesis.above)
        if _is_copied(text, closest.text) or (stands_alone and _is_copied(hypothesis.text, closest.text)):
            return self._cited(check, _in_order([closest, *check.links]))
        if self._only_reads_figures(check, support) or (hypothesis.affirms is not None and not hypothesis.text):
            # A working shows a figure, and not that it is the greatest.
            verdict, ranked = self._cited(check, support), (hypothesis.keys, keys(hypothesis.question))
            return replace(verdict, open=verdict.name == "derived" and all(cells.RANKING & each for each in ranked))
        # The model cannot tell which of two rows has the greater figure.
        is_comparison = not traced.sources and sum(bool(each.cells and each.figures) for each in support) > 1
        score = None if is_comparison else self._scorer.entailment(self._told(check, support), text)
        if score is None:
            return UNSUPPORTED
        check.entailed = max(score.entailed, check.entailed or -math.inf)
        words = hypothesis.subject - PLAIN_TALK
        share = share_of(words, known)
        is_turned = hypothesis.denies != bool(NEGATION.search(closest.text))
        has_own = any(figure.premise is None for figure in traced.sources.values()) and not traced.workings
        is_foreign = self._scorer.is_foreign(text) and not check.translated
        # The multilingual model overlooks one changed word, such as who a rule is for.
        is_doubtful = is_turned or has_own or bool(traced.suspect) or (is_foreign and share < 1)
        if not check.translated and self._has_stray_clause(hypothesis, known):
            score = replace(score, entailed=-math.inf)
        needed = _SURE * (2 if is_foreign and share < 1 else 1) if is_doubtful or hypothesis.denies else _ENTAILED
        if score.entailed > needed:
            # A short answer may be true of something else than what was asked about.
            is_short = (len(hypothesis.keys) < 3 and not hypothesis.above) or text.startswith("They ")
            is_beside = is_short and not keys(hypothesis.asked) - PLAIN_TALK <= known
            is_open = has_own or is_beside or len(hypothesis.versions) > 1 or (is_foreign and share < 1)
            # The model reads a listed figure, and overlooks a wrong word in the lead-in that says what it is.
            is_misled = hypothesis.above and hypothesis.is_fragment and traced.sources and not check.is_entailed
            # Nothing but that model then ties the sentence to its support.
            is_open = is_open or (check.translated and not (hypothesis.segment.cited or traced.premises))
            is_open = is_open or bool(traced.loose or (is_misled and words - known - self._said_keys))
            return replace(self._cited(check, support), open=is_open)
        is_close = share >= (1 if hypothesis.quantities else _SHARED_WORDS) and not is_foreign
        is_close = is_close and all(keys(name) <= closest.known for name in hypothesis.names)
        is_close = is_close and not any(figure.column for figure in traced.sources.values())
        if is_close and not is_doubtful and score.entailed > max(_LIKELY, score.contradicted + 1):
            return replace(self._cited(check, support), open=True)
        # Between sentences that only share a subject, the model sees contradictions that are not there.
        is_alike = share >= _SHARED_WORDS and (len(words & known) > 2 or closest.piece in hypothesis.segment.cited)
        is_swapped = closest.figures and closest not in traced.premises and traced.premises
        is_against = (
            score.contradicted > _CONTRADICTED + (-1 if is_swapped else 0 if is_turned else 2) and not traced.workings
        )
        return replace(CONTRADICTED, open=True) if is_against and (is_alike or check.translated) else UNSUPPORTED

    def _has_stray_clause(self, hypothesis: Hypothesis, known: frozenset[str]) -> bool:
        """The model can entail a long sentence by its first half, and overlook a clause from nowhere."""
        clauses = [hypothesis.keys_between(*clause) - PLAIN_TALK for clause in hypothesis.clauses]
        known |= self._said_keys
        return len(clauses) > 1 and any(len(words) > 2 and share_of(words, known) < _OFF_SUBJECT for words in clauses)

    def _only_reads_figures(self, check: Check, support: Sequence[Premise]) -> bool:
        """Whether it puts cells or a calculation into words and adds nothing, so that code has checked all of it."""
        hypothesis, traced = check.hypothesis, check.traced
        figures = [figure for figure in traced.sources.values() if figure.premise]
        is_exact = traced.workings or (figures and all(_is_tabular(each.premise) for each in figures))
        if not is_exact or traced.suspect or traced.loose or hypothesis.denies:
            return False
        is_made = traced.workings or any(each.excerpt.passage.made for each in support)
        around = self._before | self._said_keys | keys(hypothesis.above) if is_made else frozenset()
        plain = PLAIN_TALK if traced.workings else PLAIN_TALK - RATES - (frozenset() if hypothesis.dates else PERIOD)
        novel = hypothesis.subject - known_to(support) - around - plain - self._names_of_sources(hypothesis)
        if traced.workings:
            return len(novel) <= 2
        for figure in (each for each in figures if each.premise and each.premise.cells and novel):
            assert figure.premise
            novel -= cells.ranked_rightly(hypothesis, figure, self.premises.table_of(figure.premise))
        return not novel and all(each.column is None or cells.is_named(hypothesis, each) for each in figures)

    def _names_of_sources(self, hypothesis: Hypothesis) -> frozenset[str]:
        return hypothesis.keys & keys(" ".join(hypothesis.names)) & keys(hypothesis.question)

    def _other_source(self, check: Check, support: Sequence[Premise]) -> str:
        """A sentence about one contract must not rest on a clause of another."""
        hypothesis, pieces = check.hypothesis, self.premises.of(each.piece for each in support)
        words, known = hypothesis.subject | keys(hypothesis.above), known_to(pieces)
        titles = {keys(each.excerpt.passage.title) for each in support}
        for title in {keys(piece.passages[0].title) for piece in self._grounds.evidence if not piece.passages[0].made}:
            is_rival = titles and all(title & own and not words & (own - title) for own in titles)
            if is_rival and (title - known) and title - known <= words and title <= words | keys(hypothesis.question):
                return "Its source is about something else than it names."
        around = squeezed(" ".join([hypothesis.question, *(f"{each.heading} {each.text}" for each in pieces)]))
        names = [name for name in hypothesis.names if squeezed(name) not in around and not keys(name) <= self._before]
        # The user's word for a thing may stand beside its owner's name.
        names = [name for name in names if len(own := keys(name) - keys(hypothesis.question)) > 1 or not own <= known]
        if names and not check.translated and not check.traced.workings:
            return f"Its source does not name {names[0]}."
        days = [day for each in pieces for day in each.dates] if hypothesis.dates else []
        days += [*self._figures.days, *(day for day in hypothesis.dates if day.start in hypothesis.assumed)]
        # A month with no day or year may be a step of the working, as in "from March to December".
        stated = [day for day in hypothesis.dates if day.year or day.day or not check.traced.workings]
        missing = [day for day in stated if not has_date(days, day)]
        return f"Its source does not give {hypothesis.text[missing[0].start : missing[0].end]}." if missing else ""

    def _with_answer(self, check: Check, support: Sequence[Premise], found: Verdict) -> Verdict:
        """A yes or no is a claim of its own: that what was asked is so, or is not."""
        hypothesis = check.hypothesis
        if hypothesis.affirms is None:
            return found
        about = self.premises.cover(keys(hypothesis.asked), hypothesis.keys, self.among(hypothesis), ())[:2]
        told = f"{self._told(check, _in_order([*support, *about]))} {hypothesis.text}"
        score = self._scorer.entailment(told, hypothesis.asked)
        odds = (score.entailed, score.contradicted) if score else (-1.0, -1.0)
        agrees, disagrees = odds if hypothesis.affirms else odds[::-1]
        if agrees > 0:
            return found
        if disagrees > 0.5 or not hypothesis.text or not (hypothesis.affirms or NEGATION.search(hypothesis.text)):
            return replace(UNSUPPORTED, detail="Its yes or no may not follow from the documents.")
        return replace(found, open=True)

    def _told(self, check: Check, support: Sequence[Premise]) -> str:
        """The support under its headings. Figures are spelled as in the draft, since code has found them the same."""
        text, lines, heading = check.hypothesis.text, [], ""
        spelled = {figure: text[said.start : said.end].strip("()") for said, figure in check.traced.sources.items()}
        for premise in support:
            passage = premise.excerpt.passage
            version = f"Version {passage.version}, " * bool(check.hypothesis.versions)
            if heading != (heading := version + (self._grounds.question if passage.made else premise.heading)[-160:]):
                lines.append(f"{heading}:")
            lines.append(premise.told(spelled)[:_PREMISE_CHARACTERS])
        return " ".join([*self._days_in_force(check, support), *lines])

    def _days_in_force(self, check: Check, support: Sequence[Premise]) -> Iterator[str]:
        """A rule does not name the day that was asked about, but the catalog knows that it held then."""
        hypothesis, pieces = check.hypothesis, {each.piece for each in support}
        standings = [piece.standing for piece in self._grounds.evidence if piece.id in pieces]
        for day in hypothesis.dates if standings else ():
            when = date(max(day.year, 1), day.month or 7, min(day.day or 15, 28)) if day.year else None
            if when and all(
                each and each.is_dated and each.in_force.start <= when < each.in_force.end for each in standings
            ):
                yield f"In {hypothesis.text[day.start : day.end]}:"

    def _cited(self, check: Check, support: Sequence[Premise]) -> Verdict:
        workings = check.traced.workings
        found: list[Excerpt] = [each.excerpt for each in _in_order([*support, *check.links, *workings])]
        # A sentence that is checked again meets its own working.
        found = list({(each.passage.id, each.passage.key, each.parts): each for each in found}.values())
        is_derived = any(made and made.calculation for made in (each.passage.made for each in found))
        return Verdict("derived" if is_derived else "supported", excerpts=joined(found))


def _is_copied(text: str, source: str) -> bool:
    """Whether it is whole clauses of the source, and those that it leaves out neither deny nor restrict them."""
    clauses, wanted = re.split(r'(?<=[.,;:!?])[*"”]{0,3}\s|\s[-–—]\s', source), squeezed(text)
    edges = list(accumulate((len(squeezed(clause)) for clause in clauses), initial=0))
    start = squeezed(source).find(wanted)
    if not wanted or start not in edges or start + len(wanted) not in edges:
        return False
    rest = " ".join(clause for clause, at in zip(clauses, edges, strict=False) if not start <= at < start + len(wanted))
    return not keys(rest) or (len(keys(text)) > 1 and not NEGATION.search(rest) and not _CONDITION.search(rest))


def _is_known(name: str, known: frozenset[str]) -> bool:
    """A short ending such as "Co" may be added to a name that the evidence has."""
    return keys(re.sub(r" \w{1,3}$", "", name)) <= known


def _is_tabular(premise: Premise | None) -> bool:
    made = premise.excerpt.passage.made if premise else None
    return bool(premise and premise.cells) or bool(made and made.calculation)


def _in_order(premises: Sequence[Premise]) -> list[Premise]:
    return sorted(dict.fromkeys(premises), key=lambda premise: premise.order)
