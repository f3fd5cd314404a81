"""Finds where each figure and date of a sentence comes from: the evidence, the user, or arithmetic on those."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from itertools import pairwise, product

from citewell.context import computed
from citewell.context.statements import Excerpt
from citewell.core.results import Calculation
from citewell.language.language import is_korean, language_of
from citewell.language.quantities import CURRENCIES, Date, Quantity, bound_of, quantities
from citewell.verification import arithmetic, cells, citations
from citewell.verification.arithmetic import Working, digits, is_rounded
from citewell.verification.hypothesis import FALL, NEGATION, RISE, Hypothesis
from citewell.verification.premises import KnownNumber, Premise, Premises, dates_in, keys, measure_name
from citewell.verification.verdicts import Verdict

_LIMITS = keys("limit maximum max minimum min cap ceiling threshold window 한도 최대 최소")
_ASSUMED = "It rests on an assumption."
_MOST_OPERANDS = 8
_MOST_COUNTED = 12
_ABOUT = 0.5
"""The fit below which a number may be the same by chance."""


@dataclass
class TracedFigures:
    """Where the figures of one sentence come from."""

    sources: dict[Quantity, KnownNumber] = field(default_factory=dict)
    workings: list[Premise] = field(default_factory=list)
    """The calculations that code has redone for it."""
    operands: list[KnownNumber] = field(default_factory=list)
    doubt: str = ""
    """Why the local checks cannot call it supported."""
    suspect: str = ""
    """Why a figure seems taken from the wrong sentence. It is refuted unless a model reads it as right."""
    loose: list[Quantity] = field(default_factory=list)
    """Figures found only in text that does not seem to be about them. They need their sentence to be supported."""

    @property
    def premises(self) -> list[Premise]:
        found = (figure.premise for figure in [*self.sources.values(), *self.operands])
        return list(dict.fromkeys(premise for premise in found if premise))


@dataclass(frozen=True)
class _Match:
    """A figure of the evidence that equals one of the draft."""

    figure: KnownNumber
    doubt: str
    fit: float


class FigureTracer:
    """Traces the numbers and dates of one draft. It remembers earlier ones, which later sentences may compute with."""

    def __init__(self, premises: Premises, said: Sequence[str]) -> None:
        self._premises = premises
        self._own = [KnownNumber(quantity) for text in said for quantity in quantities(text)]
        self.days = [day for text in said for day in dates_in(text)]
        self._earlier: list[KnownNumber] = []
        self._years: set[int] = set()
        self._last: tuple[Hypothesis, TracedFigures] | None = None

    def remember(self, hypothesis: Hypothesis, traced: TracedFigures) -> None:
        """Once its sentence has not been refuted."""
        self.days += [day for day in hypothesis.dates if day.start in hypothesis.assumed]
        self._years.update(day.year for day in hypothesis.dates if day.year and traced.sources)
        self._last = (hypothesis, traced) if hypothesis.quantities else self._last
        figures = (replace(each, quantity=_in_unit_of(said, each)) for said, each in traced.sources.items())
        for figure in figures:
            self._earlier = [*(each for each in self._earlier if each.quantity != figure.quantity), figure]

    def trace(
        self, hypothesis: Hypothesis, among: Sequence[Premise], *, translated: bool, dated: Collection[Premise] = ()
    ) -> TracedFigures | Verdict:
        """Its dates may also stand in `dated`."""
        traced, text = TracedFigures(), hypothesis.text
        equations = list(arithmetic.shown(text, hypothesis.quantities))
        results = {each.result for each in equations}
        constants = {constant for each in equations for constant in each.constants}
        constants |= {said for said in hypothesis.quantities if not equations and arithmetic.is_factor(text, said)}
        constants |= {said for said in hypothesis.quantities if _heads(said, among, _next_word(text, said))}
        results_before = {
            said: each.result
            for each in equations
            for said in hypothesis.quantities
            if said.start > each.result.start and said not in results and _is_repeated(said, each.result)
        }
        faults, loose = self._locate(hypothesis, traced, among, equations, {*constants, *results_before}, translated)

        is_found = partial(self._is_worked_out, hypothesis, traced, results, results_before)
        for equation in equations:
            if equation.value is None:
                return _refuted(text, equation.result, "is not what its working comes to")
            for said in (each for each in equation.operands if each not in traced.sources and each not in constants):
                if re.match(r" ?/ ?12\b", text[said.end :]) and said.value in range(12):
                    traced.doubt = "It counts months that the documents do not give."
                    constants.add(said)
                elif said in loose:
                    traced.sources[said] = loose[said].figure
                elif not is_found(said, results):
                    return _refuted(text, said, faults.get(said, "is not in the documents"))
            self._record(equation, traced.sources, traced)
        for said in (each for each in hypothesis.quantities if each not in traced.sources and each not in constants):
            match, noun = loose.get(said), _next_word(text, said)
            is_counted = self._may_be_counted(hypothesis, said, among)
            if _heads(said, traced.premises) or (match and is_counted):
                continue
            # Some sum gives any short figure, so text that has the number is the likelier source.
            if (not match or digits(said) > 2) and (is_found(said) or is_counted):
                continue
            if not match:
                return _refuted(text, said, faults.get(said, "is not in the documents"))
            traced.sources[said], traced.doubt = match.figure, traced.doubt or match.doubt
            source = match.figure.premise
            traced.loose += [] if noun and source and noun == _next_word(source.text, match.figure.quantity) else [said]
        return self._date_fault(hypothesis, traced, [*among, *dated]) or self._compare(hypothesis, traced) or traced

    def _is_worked_out(
        self,
        hypothesis: Hypothesis,
        traced: TracedFigures,
        results: set[Quantity],
        results_before: dict[Quantity, Quantity],
        said: Quantity,
        exclude: set[Quantity] | None = None,
    ) -> bool:
        """Whether a figure with no source repeats a result, is assumed, or follows from others."""
        if (result := results_before.get(said)) and result in traced.sources:
            traced.sources[said] = traced.sources[result]
        elif said.start in hypothesis.assumed:
            traced.sources[said], traced.doubt = KnownNumber(said), _ASSUMED
        elif not _restated(hypothesis.text, said, traced, results):
            return self._derive(said, traced, exclude)
        return True

    def _locate(
        self,
        hypothesis: Hypothesis,
        traced: TracedFigures,
        among: Sequence[Premise],
        shown: list[Working],
        settled: set[Quantity],
        translated: bool,
    ) -> tuple[dict[Quantity, str], dict[Quantity, _Match]]:
        """Finds the figures that the evidence, the user or another sentence has.

        Of the others, it gives what is wrong with them, and where the same number stands in text about something else.
        """
        operands = {operand for each in shown for operand in each.operands}
        stated = [said for said in hypothesis.quantities if all(said != each.result for each in shown)]
        matches = {said: self._matches(hypothesis, said, among, translated, said in operands) for said in stated}
        used = {match.figure for found in matches.values() for match in found}
        faults: dict[Quantity, str] = {}
        loose: dict[Quantity, _Match] = {}
        suspects: dict[Quantity, _Match] = {}
        for said in (each for each in stated if each not in settled):
            fitting = []
            for match in matches[said]:
                if fault := self._fault(hypothesis, said, match.figure, used, is_operand=said in operands):
                    faults.setdefault(said, fault)
                else:
                    fitting.append(replace(match, doubt="") if said in operands else match)
            unrivalled = (
                each for each in fitting if said in operands or not self._has_rival(hypothesis, said, each.figure, used)
            )
            best = next(unrivalled, None)
            # A figure that is misplaced here is no better for having been right in an earlier sentence.
            is_misplaced = said not in operands and (said in faults or bool(fitting))
            earlier = (
                each for each in reversed(self._earlier) if not (is_misplaced and each.premise and each.premise.piece)
            )
            known = next((each for each in [*earlier, *self._own] if _equal(hypothesis.text, said, each) == ""), None)
            # What the draft has worked out, or an operand that it has introduced, is meant, wherever else it stands.
            is_meant = known and known.premise and (said in operands or not known.premise.piece)
            if best and not (known and (best.doubt or best.fit < (1 if is_meant else _ABOUT))):
                if best.fit >= _ABOUT or _is_distinctive(said):
                    traced.sources[said], traced.doubt = best.figure, traced.doubt or best.doubt
                else:
                    loose[said] = best
            elif known:
                traced.sources[said] = known
            elif fitting:
                suspects[said] = fitting[0]
        # A source may go on about its subject without naming it again.
        places = {(each.piece, each.order + step) for each in traced.premises for step in (-1, 0, 1)}
        for said, match in loose.items():
            if (premise := match.figure.premise) and (premise.piece, premise.order) in places and said.unit:
                traced.sources[said], traced.doubt = match.figure, traced.doubt or match.doubt
        for said, match in suspects.items():
            if not _heads(said, traced.premises) and not self._derive(said, traced):
                traced.sources[said], traced.doubt = match.figure, traced.doubt or match.doubt
                name = hypothesis.text[said.start : said.end]
                traced.suspect = f"{name} is not the figure that the documents give for this."
        return faults, loose

    def _matches(
        self, hypothesis: Hypothesis, said: Quantity, among: Sequence[Premise], translated: bool, is_operand: bool
    ) -> list[_Match]:
        """The evidence's figures that equal it, likeliest first."""
        text, cited, weight = hypothesis.text, self._premises.valid(hypothesis.segment.cited), self._premises.fit
        near = hypothesis.keys_between(*hypothesis.clause_at(said.start))
        around, is_bare = keys(f"{hypothesis.above} {hypothesis.question}"), translated or is_operand
        readings = [said, replace(said, value=said.value * 1000)] if is_bare and said.precision * 1000 == 1 else [said]
        others = {each.value for each in hypothesis.quantities} - {said.value}
        found: list[tuple[float, _Match]] = []
        for premise in among:
            is_made = premise.excerpt.passage.made is not None
            is_near = (premise.piece in cited and (is_bare or premise.cells or is_made)) or (is_bare and not cited)
            for figure, reading in product(premise.figures, readings):
                if (doubt := _equal(text, reading, figure, as_written=is_bare)) is None:
                    continue
                is_unread = translated or is_translation(text, premise)
                if not (is_near or is_unread or _is_distinctive(said) or premise.known & (hypothesis.words | around)):
                    continue
                is_taken = (is_unread and (premise.piece in cited or not cited)) or (is_made and premise.piece in cited)
                fit = 1.0 if is_taken else citations.fit(hypothesis, said.start, premise)
                is_row_meant = premise.cells and (premise.piece in cited or is_made or not premise.keys)
                fit = max(fit, _ABOUT) if is_row_meant else fit
                # The same number turns up by chance, so a source that the model passed over has to be about it.
                if cited and premise.piece not in cited and fit < _ABOUT and not _is_distinctive(said):
                    continue
                score = weight(premise, near) + weight(premise, hypothesis.keys) + weight(premise, around) / 3 + 1
                # Both ends of a band stand in one row, though each also ends another.
                score *= 1 + len(others.intersection(each.quantity.value for each in premise.figures)) / 4
                score *= (2 if premise.piece in cited else 1) * (0.5 if doubt else 1) * (1 + (fit >= _ABOUT))
                doubt = doubt or _dropped_limit(hypothesis, said, figure) or cells.too_wide(hypothesis, figure)
                found.append((score, _Match(figure, doubt or _other_way(hypothesis, said, figure), fit)))
        matches = [match for _, match in sorted(found, key=lambda pair: -pair[0])]
        inside = [each for each in matches if each.figure.premise and each.figure.premise.piece in cited]
        is_inside = inside and (is_operand or _is_distinctive(said) or any(each.fit >= _ABOUT for each in inside))
        return (inside if is_inside else matches)[:12]

    def _fault(
        self, hypothesis: Hypothesis, said: Quantity, figure: KnownNumber, used: set[KnownNumber], *, is_operand: bool
    ) -> str:
        premise = figure.premise
        assert premise
        start, end = hypothesis.clause_at(said.start)
        versions = {int(version[1]) for version in hypothesis.versions if start <= version.start() < end}
        if versions and premise.excerpt.passage.version not in versions:
            return "is not in that version"
        if is_operand:
            return ""
        table = self._premises.table_of(premise) if premise.cells else []
        return cells.misplaced(hypothesis, said, figure, table, used) if table else ""

    def _has_rival(self, hypothesis: Hypothesis, said: Quantity, figure: KnownNumber, used: set[KnownNumber]) -> bool:
        """Whether another sentence has this one's words, and a figure of its own."""
        premise = figure.premise
        assert premise
        # Items such as "Lunch: $80" share a heading and a lead-in, so only their own labels tell them apart.
        is_named = frozenset() < premise.keys <= hypothesis.keys
        for other in () if is_named or premise.cells else self._premises.of([premise.piece]):
            is_meant = frozenset() < other.keys <= hypothesis.keys - premise.keys and used.isdisjoint(other.figures)
            if is_meant and any(_is_alike(each, said, figure) for each in other.figures):
                return True
        clause = hypothesis.keys_between(*hypothesis.clause_at(said.start))
        for words in () if premise.excerpt.passage.made else (clause, hypothesis.subject):
            if len(words & premise.known) * 2 > len(words):
                return False
            needed = max(0.6 * len(words), 2 * len(words & premise.known) + 1, 2)
            closer = (other for other in self._premises.all if len(words & other.known) >= needed)
            # One that gives this figure too agrees with it.
            closer = (other for other in closer if all(each.quantity.value != said.value for each in other.figures))
            closer = (other for other in closer if not is_named or premise.keys <= other.keys)
            rivals = (each for other in closer if used.isdisjoint(other.figures) for each in other.figures)
            if any(_is_alike(each, said, figure) for each in rivals):
                return True
        return False

    def _derive(self, said: Quantity, traced: TracedFigures, exclude: set[Quantity] | None = None) -> bool:
        """From a working on the line before, the sentence's other figures, or earlier ones and the question's."""
        if self._last and (working := arithmetic.continued(self._last[0].text, self._last[0].quantities, said)):
            self._record(working, self._last[1].sources, traced)
            return True
        near = {
            _in_unit_of(each, figure): figure for each, figure in traced.sources.items() if each not in (exclude or ())
        }
        far = {each.quantity: each for each in [*self._own[:4], *self._earlier[-_MOST_OPERANDS:]]}
        for pool in (near, far | near) if said.kind == "amount" else ():
            if working := arithmetic.implied(said, list(pool)[-2 * _MOST_OPERANDS :], is_near=pool is near):
                self._record(working, pool, traced)
                return True
        return False

    def _record(self, working: Working, sources: dict[Quantity, KnownNumber], traced: TracedFigures) -> None:
        assert working.value is not None
        result, operands = working.result, [sources[each] for each in working.operands if each in sources]
        inputs = []
        for each in operands:
            made = each.premise.excerpt.passage.made if each.premise else None
            inputs += made.calculation.inputs if made and made.calculation else [each.operand()]
        calculation = Calculation(
            expression=working.expression,
            result=f"{(working.value / result.scale).normalize():f}",
            unit=measure_name(result.scale, result.unit),
            inputs=list(dict.fromkeys(inputs)),
        )
        passage = computed.of_calculation(calculation).passages[0]
        premise = Premise(Excerpt(passage, passage.chunk.parts), order=len(self._premises.all))
        written = working.value / result.scale
        traced.sources.setdefault(result, KnownNumber(replace(result, value=working.value), premise, None, written))
        traced.workings.append(premise)
        traced.operands += operands

    def _may_be_counted(self, hypothesis: Hypothesis, said: Quantity, among: Sequence[Premise]) -> bool:
        """Whether it is like "two reasons" or "the first step", which no source need spell out, and none disputes."""
        text = hypothesis.text
        if said.value == 1 and text.startswith(("에", "당"), said.end):
            return True  # Korean for "per year".
        if said.unit == "year" and len(self._years) > 1 and len(self._years) - said.value in (0, 1):
            return True  # The years that the draft has gone through.
        if (
            said.unit not in ("", "times")
            or said.kind == "time"
            or not 0 <= said.value <= _MOST_COUNTED
            or said.precision < 1
        ):
            return False
        if text[said.start].isdigit() and not is_korean(text[said.end : said.end + 1]) and said.kind == "amount":
            is_label = hypothesis.segment.introduces or text.startswith((":", ")"), said.end)
            # A ratio is held against 1.
            is_label = is_label or (said.value == 1 and not said.unit and keys("ratio") <= hypothesis.keys)
            # The source may number the same thing otherwise.
            before = _last_word(text, said)
            numbers = {
                figure.quantity.value
                for each in among
                for figure in each.figures
                if before and not each.cells and _last_word(each.text, figure.quantity) == before
            }
            return is_label and (not numbers or said.value in numbers or hypothesis.segment.introduces)
        noun = _next_word(text, said)
        alike = (each for each in among if len(hypothesis.keys & each.known) * 2 > len(hypothesis.keys))
        return not any(
            figure.quantity.kind == said.kind
            and (figure.column is not None or _next_word(each.text, figure.quantity) == noun)
            for each in alike
            for figure in each.figures
        )

    def _date_fault(self, hypothesis: Hypothesis, traced: TracedFigures, among: Sequence[Premise]) -> Verdict | None:
        assumed = [day for day in hypothesis.dates if day.start in hypothesis.assumed]
        for day in hypothesis.dates:
            if has_date(assumed, day):
                traced.doubt = _ASSUMED
                continue
            if has_date(self.days, day) or any(has_date(premise.dates, day) for premise in among):
                continue
            everywhere = [*self.days, *(each for premise in among for each in premise.dates)]
            figures = [*traced.sources.values(), *self._earlier, *self._own]
            is_step = traced.workings and not (day.year or day.day)
            if not (is_step or has_date(everywhere, day)) and not _is_reckoned(
                day, [*self.days, *hypothesis.dates], figures
            ):
                return Verdict("refuted", "date", f"{hypothesis.text[day.start : day.end]} is not in the documents.")
            traced.doubt = f"The documents do not give the date {hypothesis.text[day.start : day.end]} as such."
        return None

    def _compare(self, hypothesis: Hypothesis, traced: TracedFigures) -> Verdict | None:
        """Redoes "your €200 is within the €220 limit" and "rose from 5 to 7"."""
        text, figures = hypothesis.text, [each for each in hypothesis.quantities if each in traced.sources]
        for first, second in pairwise(figures):
            other, between = second.converted(first.unit), text[first.end : second.start]
            if other is None or other.value == first.value or min(first.value, other.value) < 0:
                continue
            words = hypothesis.keys_between(hypothesis.clause_at(first.start)[0], first.start)
            is_change = text[: first.start].endswith("from ") and between.endswith(" to ")
            if (
                is_change
                and bool(words & RISE) != bool(words & FALL)
                and bool(words & RISE) != (other.value > first.value)
            ):
                return Verdict("refuted", "number", "Its figures move the other way.")
            sources = {each: traced.sources[each] for each in (first, second)}
            is_own = [
                figure.premise is None or any(is_rounded(said, own.quantity.value) for own in self._own)
                for said, figure in sources.items()
            ]
            bound = bound_of(text, second)
            if (
                is_own == [True, False]
                and bound in ("upper", "lower")
                and re.search(r"\b(?:is|are|exceeds)\b", between)
                and hypothesis.clause_at(first.start) == hypothesis.clause_at(second.start)
            ):
                if ((first.value < other.value) == (bound == "upper")) == bool(NEGATION.search(between[-30:])):
                    return Verdict("refuted", "number", "Its comparison does not hold.")
                low, high = sorted((first.value, other.value))
                margin = replace(first, start=-1, end=-1, value=high - low, scale=Decimal(1))
                self._record(Working(margin, (first, second), f"{high:f} - {low:f}", high - low), sources, traced)
                del traced.sources[margin]
        return None


def is_translation(text: str, premise: Premise) -> bool:
    return not premise.cells and language_of(text) != language_of(premise.text)


def _is_alike(rival: KnownNumber, said: Quantity, figure: KnownNumber) -> bool:
    """Whether it could stand in the figure's place. A cell may leave its unit out, and "Note 3" is no rival to 8.0."""
    other, units = rival.quantity, {said.unit, figure.quantity.unit}
    if other.kind != said.kind or other.unit:
        return other.kind == said.kind and other.unit in units
    is_bare = "" in units or bool(rival.column and figure.column)
    return is_bare and (other.precision < 1) == (figure.quantity.precision < 1)


def _is_repeated(said: Quantity, result: Quantity) -> bool:
    """Whether it is the result again, perhaps without its unit and scale."""
    return said.unit in ("", result.unit) and said.value in (result.value, result.value / result.scale)


def _heads(said: Quantity, premises: Sequence[Premise], before: frozenset[str] | None = None) -> bool:
    """Whether it stands over one of these rows, as in "Twelve months ended", and if so asked, `before` this word."""
    is_period = said.converted("month") or said.converted("day")
    rows = [each for each in premises if each.cells] if is_period and before != frozenset() else []
    return any(
        (each.value, each.unit) == (said.value, said.unit) and before in (None, _next_word(text, each))
        for text in {text for row in rows for text in (*row.columns, row.excerpt.passage.chunk.caption)}
        for each in quantities(text)
    )


def _is_distinctive(figure: Quantity) -> bool:
    """Whether it has too many digits to turn up by chance."""
    return digits(figure) > 3


def has_date(known: Sequence[Date], day: Date) -> bool:
    """A table may give the day in its caption and the year over a column."""
    parts = [replace(day, year=None), Date(start=0, end=0, year=day.year)]
    undated = [each for each in known if each.year in (None, day.year) or day.year is None]
    return any(each.covers(parts[0]) for each in undated) and any(each.covers(parts[1]) for each in known)


def _is_reckoned(day: Date, known: Sequence[Date], figures: Sequence[KnownNumber]) -> bool:
    """Whether it lies a stated time from a known day, give or take a weekend."""
    spans = [each.quantity for each in figures]
    days = [each.value for span in spans if (each := span.converted("day"))]
    days += [each.value * Decimal("30.44") for span in spans if (each := span.converted("month"))]

    def number(each: Date) -> int:
        return (date(2001, each.month or 1, 1) + timedelta(each.day or 15)).toordinal()

    starts = [each for each in known if each is not day and each.month]
    slack = 3 if day.day else 16
    if not day.month:
        return any(
            abs(abs((day.year or 0) - each.year) - span / 365) < 1
            for each in known
            if each.year and each is not day
            for span in days
        )
    return any(
        (sign * (number(day) - number(start)) - int(span) + slack) % 365 <= 2 * slack
        for start in starts
        for span in days
        for sign in (1, -1)
    )


def _equal(text: str, said: Quantity, figure: KnownNumber, *, as_written: bool = False) -> str | None:
    """None if they differ, and otherwise any doubt about the unit or scale."""
    source, doubt, name = figure.quantity, "", text[said.start : said.end]
    made = figure.premise.excerpt.passage.made if figure.premise else None
    if (said.kind == "time") != (source.kind == "time"):
        return None
    if said.unit and source.unit and said.unit != source.unit and {said.unit, source.unit} != {"%", "pp"}:
        if {said.unit, source.unit} == {"day", "working day"}:
            doubt = "The source counts these days differently."
        elif converted := source.converted(said.unit):
            source = converted
        else:
            return None
    elif said.unit == "%" and not source.unit and figure.column is None and not made:
        return None
    elif said.unit in CURRENCIES and not source.unit and made and made.query:
        doubt = "The table does not say what currency this is in."
    bound = bound_of(text, said) if abs(abs(said.value) - abs(source.value)) * 20 <= abs(source.value) else ""
    if bound == "about" or (bound == "lower" and said.value < source.value):
        step = Decimal(1).scaleb(int(said.value.normalize().as_tuple().exponent))
        said = replace(said, precision=max(said.precision, step) * (2 if bound == "lower" else 1))
    if is_rounded(said, source.value) or (
        said.unit == "%" and made and not source.unit and is_rounded(said, source.value * 100)
    ):
        return doubt or _sign_doubt(name, said, figure)
    # An amount for each share is not in its table's millions, and a foreign word for "million" is not read.
    if (
        figure.written is not None
        and source.scale > 1
        and is_rounded(said, source.value / source.scale if as_written else figure.written)
    ):
        is_plain = as_written or figure.column is None or said.precision < 1 or not said.unit
        return doubt if is_plain else f"The source gives {name} in another scale."
    is_bare = figure.column is not None and not made and source.scale == 1 < said.scale
    if is_bare and any(is_rounded(said, source.value * 1000**power) for power in (1, 2, 3)):
        return f"The table does not say what scale {name} is in." if abs(said.value) >= 100 * said.precision else None
    return None


def _sign_doubt(name: str, said: Quantity, figure: KnownNumber) -> str:
    """Brackets may be an aside, and a row that is negative throughout is a cost as accounts write it."""
    if (said.value < 0) == (figure.quantity.value < 0) or "(" in name or figure.premise is None:
        return ""
    is_mixed = figure.column is not None and any(
        each.quantity.value > 0 and each.column for each in figure.premise.figures
    )
    made = figure.premise.excerpt.passage.made
    return f"The source gives {name} with the other sign." if is_mixed or (made and made.query) else ""


def _dropped_limit(hypothesis: Hypothesis, said: Quantity, figure: KnownNumber) -> str:
    premise = figure.premise
    assert premise
    text = premise.text if figure.column is None else premise.cells[figure.column]
    theirs, own = bound_of(text, figure.quantity), bound_of(hypothesis.text, said)
    # In "up to 12 weeks and $3,000 a week", the limit holds for both.
    for before, after in pairwise(hypothesis.quantities):
        if after == said and re.fullmatch(r"(?: [\w/]+){0,2} (?:and|or) ", hypothesis.text[before.end : said.start]):
            own = own or bound_of(hypothesis.text, before)
    if theirs in ("", "about", own) or text[: figure.quantity.start].endswith(
        ("within ", "over ", "over the ", "over a ")
    ):
        return ""
    is_dropped = own in ("", "about") and _LIMITS.isdisjoint(hypothesis.subject | keys(hypothesis.above))
    is_turned = own in ("upper", "lower") and bool(NEGATION.search(text)) == bool(NEGATION.search(hypothesis.text))
    name = hypothesis.text[said.start : said.end]
    return (
        f"The source gives {name} as {'an' if theirs == 'upper' else 'a'} {theirs} limit."
        if is_dropped or is_turned
        else ""
    )


def _other_way(hypothesis: Hypothesis, said: Quantity, figure: KnownNumber) -> str:
    """A difference is positive for a rise, unless it was worked out backwards, which the judge can tell."""
    made = figure.premise.excerpt.passage.made if figure.premise else None
    words = hypothesis.keys_between(*hypothesis.clause_at(said.start))
    if made and made.calculation and "-" in made.calculation.expression and bool(words & RISE) != bool(words & FALL):
        is_result = figure.premise is not None and figure is figure.premise.figures[0]
        if is_result and bool(words & RISE) != (figure.quantity.value > 0):
            return "Its calculation may point the other way."
    return ""


def _restated(text: str, said: Quantity, traced: TracedFigures, results: set[Quantity]) -> bool:
    """Whether it repeats a result that its sentence has worked out."""
    for figure in (traced.sources[each] for each in results if each in traced.sources):
        if _equal(text, said, figure) == "":
            traced.sources[said] = figure
            return True
    return False


def _in_unit_of(said: Quantity, figure: KnownNumber) -> Quantity:
    """As the sentence has it, with the unit and scale that it may have left out."""
    source = figure.quantity
    is_unscaled = said.scale == 1 < source.scale and not said.unit and is_rounded(said, source.value / source.scale)
    return replace(source if is_unscaled else said, start=0, end=0, unit=said.unit or source.unit)


def _next_word(text: str, quantity: Quantity) -> frozenset[str]:
    return keys("".join(text[quantity.end :].split()[:1]))


def _last_word(text: str, quantity: Quantity) -> frozenset[str]:
    return keys("".join(text[: quantity.start].rstrip("# ").split()[-1:]))


def _refuted(text: str, said: Quantity, fault: str) -> Verdict:
    return Verdict("refuted", "number", f"{text[said.start : said.end]} {fault}.")
