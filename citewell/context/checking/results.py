"""Checking a sentence against queries and calculations. Their values are exact, so code alone decides."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from citewell.context.checking.draft import Written
from citewell.context.checking.verdict import Fault, Verdict
from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt
from citewell.core.chunks import Passage
from citewell.core.quantities import CODE, CURRENCIES, Measure, Quantity, dates, measure, quantities
from citewell.models.analyzer import terms

_GLUE = frozenset(
    terms(
        """total sum average mean count number amount value figure result overall all across add up come equal together
        combined altogether approximately around roughly exactly according based table data sheet query row record entry
        column show list per each follow next respectively while whereas only answer calculation calculate give make
        percent percentage share ratio difference change between over period year compared reach stand account worth
        highest largest biggest most top best lowest smallest least fewest first second third last more less
        higher lower increase rise rose grow grew growth decrease fall fell drop decline down thousand million
        billion with also 합계 총합 평균 전체 모두 결과 입니다 습니다 합니다 가장 많은 적은 높은 낮은
        증가 감소 했습니다 였습니다 기준 개수 건수"""
    )
)
_CLAUSE = re.compile(r"(?i)[;,](?!\d) | and | while | whereas | but | followed by |이고 |이며 ")
_BOUNDS = re.compile(r"(?i)(?:top|first|last|over|above|under|below|than|least|most|from|to|between|and|id|order|#) ?$")
_DENIES = re.compile(r"(?i)\b(?:not|no|never|none|without)\b|n['’]t|않|없|아닙")
_MOST = re.compile(
    r"(?i)(?<!second )(?<!third )(?<!next )\b(?:(highest|largest|biggest|most)|lowest|smallest|least|fewest)\b"
)
_WAY = re.compile(r"(?i)\b(?:(increas|r[io]se|gr[eo]w|up\b)|decreas|f[ae]ll|drop|declin|down\b)|(증가)|감소")
_NAME = re.compile(r"(?<=\S )[A-Z][\w&'’-]+")
_UNKNOWN_WORDS = 2
"""How many words a sentence may have that are in neither the question nor the results."""


@dataclass(frozen=True)
class _Value:
    passage: Passage
    row: int
    column: str
    text: str
    number: Decimal | None
    measure: Measure
    labels: tuple[str, ...] = ()
    """The other cells of its row that say what it is about."""


class ResultCheck:
    def __init__(self, evidence: Sequence[Evidence], question: str, barred: Callable[[Excerpt], bool]) -> None:
        self._question = question
        self._passages = {piece.id: piece.passages[0] for piece in evidence}
        self._values = [value for passage in reversed(self._passages.values()) for value in _values(passage, barred)]

    def verdict(self, written: Written) -> Verdict:
        """By the results that it cites, or else by any one, or else by all together."""
        cited = [self._passages[at] for at in written.cited if at in self._passages]
        every, faults = list(reversed(self._passages.values())), []
        for among in filter(None, [cited, *([passage] for passage in every), every]):
            found = self._support(written.text, [value for value in self._values if value.passage in among])
            if not isinstance(found, Fault):
                excerpts = tuple(Excerpt(passage, passage.chunk.parts[-1:]) for passage in found)
                return Verdict(supported=True, excerpts=excerpts, repaired=found != cited)
            faults.append(found)
        return Verdict(supported=False, reason=faults[0].reason, detail=faults[0].detail)

    def _support(self, text: str, values: list[_Value]) -> list[Passage] | Fault:
        named = [value for value in values if value.number is None and _says(text, value.text)]
        bare = text
        for label in sorted({value.text for value in named}, key=len, reverse=True):
            bare = re.sub(re.escape(label), lambda found: "\0" * len(found[0]), bare, flags=re.IGNORECASE)
        matched: list[_Value] = []
        for quantity in (quantity for quantity in quantities(bare) if quantity.kind == "amount"):
            found = self._value_of(quantity, text, values)
            if isinstance(found, Fault):
                return found
            matched += found
        matched += [
            value for value in values if value.number is not None and _is_year(value.text) and _says(text, value.text)
        ]
        used = list({value.passage.id: value.passage for value in matched or named}.values())
        if not used:
            return Fault("unsupported", "it gives no value of a result")
        return self._wording_fault(text, bare, used, values) or _sense_fault(text, matched or named, values) or used

    def _value_of(self, quantity: Quantity, text: str, values: list[_Value]) -> list[_Value] | Fault:
        """The value that a number stands for, or none if it only repeats a bound of the question or the query."""
        said, clause = text[quantity.start : quantity.end], _clause_at(text, quantity.start)
        equal = [value for value in values if _equals(quantity, value)]
        fitting = [value for value in equal if self._unit_fits(quantity, value)]
        for value in fitting:
            if _is_its_own(
                value, clause if any(_says(clause, label) for v in values for label in v.labels) else text, values
            ):
                return [value]
        asked = " ".join([self._question, *(_sql(value.passage) for value in values)])
        is_bound = _BOUNDS.search(text, 0, quantity.start) and any(q.value == quantity.value for q in quantities(asked))
        if is_bound or any(_counts_rows(quantity, value.passage) for value in values):
            return []
        if equal and not fitting:
            return Fault("unit", f"{said} is not in that unit in the result")
        return Fault("number", f"{said} is not the result{' for this' * bool(equal)}")

    def _unit_fits(self, quantity: Quantity, value: _Value) -> bool:
        if not quantity.unit or value.measure.unit:
            return quantity.unit in ("", value.measure.unit)
        if quantity.unit == "%":
            return bool(re.search(r"(?i)100|percent|pct|rate|%", f"{value.column} {_sql(value.passage)}"))
        # A currency that nothing states would be the model's guess.
        return quantity.unit not in CURRENCIES or quantity.unit == measure(self._question, value.column).unit

    def _wording_fault(self, text: str, bare: str, used: list[Passage], values: list[_Value]) -> Fault | None:
        about = " ".join([self._question, *(_about(passage) for passage in used)])
        cells = " ".join(value.text for value in values if value.passage in used)
        for day in dates(bare):
            if not any(known.covers(day) for known in dates(f"{about} | {cells}")):
                return Fault("date", f"{text[day.start : day.end]} is not the period of the result")
        known = _GLUE.union(terms(f"{about} {cells}".replace("_", " ")))
        for name in (*_NAME.findall(bare), *(code[0] for code in CODE.finditer(bare))):
            if not known.issuperset(terms(name)) and name not in CURRENCIES:
                return Fault("name", f"{name} is not in the result")
        for wanted in re.findall(r"= ?'([^'\d]{2,})'", " ".join(map(_sql, used))):
            if set(terms(wanted)).isdisjoint(terms(f"{text} {self._question}")):
                return Fault("name", f"the result is for {wanted} alone")
        if _DENIES.search(bare) and not _DENIES.search(about) and not re.search(r"(?i)<>|!=|\bnull\b", about):
            return Fault("negation", "the result does not say what is not so")
        words = [word for word in re.findall(r"[^\W\d]{2,}", bare) if terms(word) and known.isdisjoint(terms(word))]
        if len(words) > _UNKNOWN_WORDS or "![" in text:
            return Fault("unsupported", f"these words are not in the result: {', '.join(words[:5])}")
        return None


def _values(passage: Passage, barred: Callable[[Excerpt], bool]) -> Iterator[_Value]:
    made = passage.made
    if made and made.calculation:
        result, inputs = made.calculation, made.calculation.inputs
        yield _Value(passage, 0, "", result.result, Decimal(result.result), measure(f"({result.unit})"))
        yield from (
            _Value(passage, 0, "", each.value, Decimal(each.value), measure(f"({each.unit})")) for each in inputs
        )
    query = made.query if made else None
    for at, (row, part) in enumerate(zip(query.rows, passage.chunk.parts[1:], strict=False) if query else ()):
        if query is None or barred(Excerpt(passage, (part,))):
            continue
        cells = [(column, str(cell)) for column, cell in zip(query.columns, row, strict=True) if cell is not None]
        labels = tuple(text for column, text in cells if column.type not in ("integer", "decimal") or _is_year(text))
        for column, text in (cell for cell in cells if not cell[0].literal):
            number = Decimal(text) if column.type in ("integer", "decimal") else None
            yield _Value(passage, at, column.name, text, number, measure(f"({column.unit or ''})"), labels)


def _equals(quantity: Quantity, value: _Value) -> bool:
    """As far as the number was written. A fall may be given without its minus sign."""
    if value.number is None or not value.number.is_finite():
        return False
    exact = value.number * value.measure.scale
    is_calculated = value.passage.made is not None and value.passage.made.calculation is not None
    wanted = abs(exact) if is_calculated and quantity.value >= 0 else exact
    return abs(quantity.value - wanted) <= min(quantity.precision / 2, abs(wanted) / 20)


def _is_its_own(value: _Value, clause: str, values: list[_Value]) -> bool:
    """Whether the clause names the value's row, where there are several, and no other column in place of its own."""
    siblings = [other for other in values if other.passage is value.passage]
    if any(other.row for other in siblings) and value.labels:
        mentioned = {label for other in siblings for label in other.labels if _says(clause, label)}
        outermost = {label for label in mentioned if not any(label != other and label in other for other in mentioned)}
        if not outermost or not outermost <= set(value.labels):
            return False
    said, own = set(terms(clause)), set(terms(value.column.replace("_", " ")))
    others = {
        word
        for other in siblings
        if other.number is not None and not _is_year(other.text)
        for word in terms(other.column.replace("_", " "))
    }
    return not said.isdisjoint(own) or said.isdisjoint(others - own)


def _sense_fault(text: str, matched: list[_Value], values: list[_Value]) -> Fault | None:
    """Whether "the highest" is the highest, and whether a rise rose."""
    first = next((value for value in matched if not _is_year(value.text)), matched[0])
    numbers = [v for v in values if v.passage is first.passage and v.number is not None and not _is_year(v.text)]
    column = first.column if first.number is not None else numbers[-1].column if numbers else ""
    ranked = sorted((v for v in numbers if v.column == column and column), key=lambda value: value.number or 0)
    if (most := _MOST.search(text)) and ranked and not re.search(r"(?i)\bat (?:least|most)\b", text):
        best = ranked[-1 if most[1] else 0].number
        if all(value.number != best for value in ranked if value.row == first.row):
            return Fault("unsupported", f"that row is not the {most[0]}")
    calculation = first.passage.made.calculation if first.passage.made else None
    if calculation and (way := _WAY.search(text)):
        dated = sorted(
            (day.year, Decimal(each.value)) for each in calculation.inputs for day in dates(each.label)[:1] if day.year
        )
        rose = (
            abs(dated[-1][1]) > abs(dated[0][1])
            if dated and dated[0][0] != dated[-1][0]
            else Decimal(calculation.result) > 0
        )
        if rose != bool(way[1] or way[2]):
            return Fault("negation", "the change went the other way")
    return None


def _counts_rows(quantity: Quantity, passage: Passage) -> bool:
    result = passage.made.query if passage.made else None
    return bool(result and not result.truncated and not quantity.unit and 1 < len(result.rows) == quantity.value)


def _about(passage: Passage) -> str:
    made = passage.made
    inputs = made.calculation.inputs if made and made.calculation else []
    sources = made.query.sources if made and made.query else [each.source for each in inputs if each.source]
    columns = (
        [f"{column.name[:30]} {column.unit or ''}" for column in made.query.columns] if made and made.query else []
    )
    # A name that the model gave a column says no more than a few words can.
    sql = re.sub(r'(?i)\bAS "[^"]*"|/\*.*?\*/|--.*', " ", _sql(passage))
    return " | ".join(
        [sql, *columns, *(f"{each.label} {each.unit}" for each in inputs), *(f"{s.title} {s.key}" for s in sources)]
    )


def _sql(passage: Passage) -> str:
    return passage.made.query.sql if passage.made and passage.made.query else ""


def _clause_at(text: str, at: int) -> str:
    cuts = list(_CLAUSE.finditer(text))
    start = max((cut.end() for cut in cuts if cut.end() <= at), default=0)
    return text[start : min((cut.start() for cut in cuts if cut.start() > at), default=len(text))]


def _says(text: str, label: str) -> bool:
    flags = re.IGNORECASE if len(label) > 2 else re.NOFLAG
    return (
        bool(label.strip()) and re.search(rf"(?<![A-Za-z\d]){re.escape(label)}(?![A-Za-z\d])", text, flags) is not None
    )


def _is_year(text: str) -> bool:
    return re.fullmatch(r"(?:19|20)\d\d", text) is not None
