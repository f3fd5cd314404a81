"""The evidence as sentences and table rows, each with its words and figures, and the search for those that fit."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest

from citewell.context.evidence import Evidence
from citewell.context.statements import Excerpt
from citewell.core.results import Operand
from citewell.core.struck_text import in_force
from citewell.language.quantities import Date, Measure, Quantity, dates, measure, quantities
from citewell.models.analyzer import terms
from citewell.verification.forms import as_answered

_SCALES = {10**3: "thousands", 10**6: "millions", 10**9: "billions"}
_SCALE_NOTE = re.compile(r"(?i)\bin (?:\S+ )?(?:thousands|millions|billions)\b")
_EQUAL_TO = re.compile(r"(?i)(?:(?<![<>!])=|(?<!not )\bi?like|(?<!not )\bin ?\() *+((?:'[^']{0,200}',? ?)+)")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) ")
_MOST_SUPPORT, _LONGEST_LIST = 4, 30


def keys(text: str) -> frozenset[str]:
    """The stems of its words. Numbers are compared as quantities, so they are left out."""
    return frozenset(term for term in terms(text.replace("_", " ")) if not term[0].isdigit())


def name_keys(text: str) -> frozenset[str]:
    """The stems of the words that have a capital although they do not open a sentence."""
    return keys(" ".join(re.findall(r"(?<=\w )[A-Z]\w+", text)))


def squeezed(text: str) -> str:
    """For comparing wordings: lower case, with no spaces or punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def measure_name(scale: Decimal, unit: str) -> str:
    return " ".join(filter(None, [unit, _SCALES.get(int(scale), "")]))


@dataclass(frozen=True, eq=False)
class KnownNumber:
    """A number that a draft may use."""

    quantity: Quantity
    """With the scale and unit that its table gives it."""
    premise: "Premise | None" = None
    """None for one of the user's own."""
    column: int | None = None
    written: Decimal | None = None
    """Its value without its table's scale."""

    def operand(self) -> Operand:
        """With the digits as they are written, and the scale beside them."""
        quantity, premise, label = self.quantity, self.premise, "in the question"
        if premise and self.column is not None:
            label = ", ".join(filter(None, [premise.cells[0] if self.column else "", premise.columns[self.column]]))
        elif premise:
            label = premise.text[:300]
        return Operand(
            value=f"{quantity.value / quantity.scale:f}",
            unit=measure_name(quantity.scale, quantity.unit),
            label=label,
            source=premise.excerpt.passage.source(premise.excerpt.parts) if premise else None,
        )


@dataclass(eq=False)
class Premise:
    """One sentence or row of the evidence."""

    excerpt: Excerpt
    piece: str = ""
    """The id of its piece of evidence."""
    order: int = 0
    scale_above: Measure = field(default_factory=Measure)
    """What a line above it says of the page's figures, as "(in millions)" does."""
    more_columns: tuple[str, ...] = ()
    """An earlier row of its table that names the columns' periods."""
    organisation: str = ""
    answered: str | None = None
    """For a line of a form, what it says once the ticks are taken into account."""

    @cached_property
    def cells(self) -> tuple[str, ...]:
        """A column that a query spelled out itself comes from no table, and so is left empty."""
        made, cells = self.excerpt.passage.made, self.excerpt.parts[0].cells
        literal = {at for at, column in enumerate(made.query.columns) if column.literal} if made and made.query else ()
        return tuple("" if at in literal else in_force(cell) for at, cell in enumerate(cells))

    @cached_property
    def columns(self) -> list[str]:
        names = zip_longest(self.excerpt.passage.chunk.columns, self.more_columns, self.cells, fillvalue="")
        return [f"{name} {more}".strip() for name, more, _ in names][: len(self.cells)]

    @cached_property
    def text(self) -> str:
        return self.printed if self.answered is None else self.answered

    @cached_property
    def printed(self) -> str:
        return " | ".join(self.cells) if self.cells else in_force(self.excerpt.quote)

    @cached_property
    def heading(self) -> str:
        """What it stands under. A result stands under what its query or calculation read."""
        passage, made = self.excerpt.passage, self.excerpt.passage.made
        names = [self.organisation, passage.title, *passage.chunk.section[-2:], passage.chunk.caption]
        names += [each.label for each in made.calculation.inputs] if made and made.calculation else []
        names += [made.columns, *self.filters] if made and made.query else []
        return ", ".join(name[:300] for name in dict.fromkeys(names) if name)

    @cached_property
    def filters(self) -> list[str]:
        """The values that its query chose rows by. The query's other words are the model's own, and support nothing."""
        made = self.excerpt.passage.made
        lists = _EQUAL_TO.findall(made.query.sql) if made and made.query else []
        return [value.strip("%") for values in lists for value in values.split("'")[1::2]]

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys(self.text)

    @cached_property
    def known(self) -> frozenset[str]:
        """Its words with those that it stands under."""
        return self.keys | keys(" ".join([self.heading, self.excerpt.passage.key, *self.columns]))

    @cached_property
    def dates(self) -> list[Date]:
        return [day for text in (*(self.cells or [self.text]), *self.columns, self.heading) for day in dates_in(text)]

    @cached_property
    def figures(self) -> list[KnownNumber]:
        chunk, made = self.excerpt.passage.chunk, self.excerpt.passage.made
        if made and made.calculation:
            stated = [(made.calculation.result, made.calculation.unit)]
            stated += [(each.value, each.unit) for each in made.calculation.inputs]
            return [self._figure(_exactly(value), measure(f"({unit})")) for value, unit in stated]
        if not self.cells:
            # A line with no full stop may be a row of a table that was not found as one.
            given = Measure() if self.text.endswith(".") else Measure(self.scale_above.scale)
            return [self._figure(each, given) for each in quantities(self.text)]
        found = []
        for at, (column, cell) in enumerate(zip(self.columns, self.cells, strict=True)):
            given = measure(column, *([] if made else [self.cells[0], self.columns[0]]), chunk.caption)
            given = replace(given, scale=self.scale_above.scale) if given.scale == 1 else given
            found += [
                self._figure(each, given, at) for each in ([_exactly(cell)] if cell.isdecimal() else quantities(cell))
            ]
        return found

    def told(self, spelled: Mapping[KnownNumber, str]) -> str:
        """As a sentence for the entailment model, with some of its figures in another spelling."""
        own = [figure for figure in self.figures if figure in spelled] if spelled else []
        if self.cells:
            cells = dict(enumerate(self.cells))
            if own:
                others = {figure.column for figure in self.figures} - {0, *(figure.column for figure in own)}
                cells = {at: cell for at, cell in cells.items() if at not in others or dates_in(cell)}
                cells |= {each.column: spelled[each] for each in own if each.column and not keys(cells[each.column])}
            named = [f"{self.columns[at]}: {cell}".lstrip(": ") for at, cell in cells.items() if at and cell]
            return f"{self.cells[0]} - {', '.join(named)}."
        text = self.text
        for figure in reversed(own):
            start, end = figure.quantity.start, figure.quantity.end
            text = text[:start] + spelled[figure] + text[end:] if end else text
        return text

    def _figure(self, quantity: Quantity, given: Measure, column: int | None = None) -> KnownNumber:
        return KnownNumber(given.of(quantity), self, column, quantity.value)


def _names_periods(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells[1:] if cell]
    return sum(bool(re.search(r"(?<![\d,.])(?:19|20)\d\d(?![\d,.])", cell)) for cell in given) > max(len(given) / 2, 1)


def _exactly(number: str) -> Quantity:
    return Quantity(start=0, end=0, value=Decimal(number), precision=Decimal(10) ** -len(number.partition(".")[2]))


def dates_in(text: str) -> list[Date]:
    """Also as a file's name or a query's result spells them: `report_2024`, `2024-08` and `2024-Q3`."""
    if month := re.fullmatch(r"(\d{4})[-/.](0[1-9]|1[0-2])", text):
        return [Date(start=0, end=len(text), year=int(month[1]), month=int(month[2]))]
    return dates(text.replace("_", " ").replace("-Q", " Q"))


class Premises:
    """All of the evidence that may support something."""

    def __init__(self, evidence: Sequence[Evidence], barred: Callable[[Excerpt], bool]) -> None:
        self.all: list[Premise] = []
        self.by_piece: dict[str, list[Premise]] = defaultdict(list)
        for piece in evidence:
            scale, periods = Measure(), tuple[str, ...]()
            for excerpt in (Excerpt(passage, (part,)) for passage in piece.passages for part in passage.chunk.parts):
                cells = excerpt.parts[0].cells
                if stated := _SCALE_NOTE.search(excerpt.quote):
                    scale = measure(stated[0])
                if excerpt.parts[0].kind == "columns" or excerpt.is_struck or barred(excerpt):
                    continue
                self.all.append(Premise(excerpt, piece.id, len(self.all), scale, periods, piece.organisation))
                self.by_piece[piece.id].append(self.all[-1])
                if not cells or (not excerpt.passage.made and _names_periods(cells)):
                    periods = cells
        for premises in self.by_piece.values():
            printed = ["" if premise.cells else premise.printed for premise in premises]
            for premise, line, answered in zip(premises, printed, as_answered(printed), strict=True):
                premise.answered = answered if answered != line else None
        self._counts = Counter(key for premise in self.all for key in premise.keys)
        self.vocabulary = known_to(self.all)

    def of(self, pieces: Iterable[str]) -> list[Premise]:
        return [premise for piece in dict.fromkeys(pieces) for premise in self.by_piece.get(piece, ())]

    def valid(self, pieces: Iterable[str]) -> list[str]:
        """Without the ids that a model made up."""
        return [piece for piece in pieces if piece in self.by_piece]

    def table_of(self, row: Premise) -> list[Premise]:
        def place(premise: Premise) -> object:
            passage = premise.excerpt.passage
            return passage.id if passage.made else (passage.origin, premise.excerpt.parts[0].block)

        return [other for other in self.all if other.cells and place(other) == place(row)]

    def lead_in(self, item: Premise) -> list[Premise]:
        """The sentence that opens the list which it stands in, if there is one."""
        for before in reversed(self.all[max(item.order - _LONGEST_LIST, 0) : item.order]):
            if before.piece != item.piece or not _ITEM.match(item.text):
                break
            if before.text.endswith(":"):
                return [before]
            item = before
        return []

    def weight(self, words: Iterable[str]) -> float:
        """Rare words count for more."""
        return sum(math.log(2 + len(self.all) / (1 + self._counts[word])) for word in words)

    def fit(self, premise: Premise, words: frozenset[str]) -> float:
        """Its own words count for more than those that it stands under."""
        return self.weight(words & premise.keys) + self.weight(words & premise.known) / 2

    def cover(
        self, words: frozenset[str], background: frozenset[str], among: Sequence[Premise], start: Collection[Premise]
    ) -> list[Premise]:
        """The few premises that have the most of the words between them, in the evidence's order."""
        chosen = list(dict.fromkeys(start))
        left = words.difference(*(premise.known for premise in chosen))
        while left and among and len(chosen) < max(_MOST_SUPPORT, len(words) // 2):
            pieces = {premise.piece for premise in chosen}
            _, _, best = max(
                (
                    (self.fit(each, left) + self.fit(each, words) / 5 + self.fit(each, background) / 10)
                    * (1.3 if each.piece in pieces else 1),
                    -each.order,
                    each,
                )
                for each in among
            )
            gain = left & best.known
            is_beside = any(abs(best.order - each.order) == 1 for each in chosen)
            if len(gain) < (2 if chosen and not is_beside else 1):
                break
            chosen.append(best)
            left -= gain
        return sorted(chosen, key=lambda premise: premise.order)


def share_of(words: frozenset[str], known: frozenset[str]) -> float:
    return len(words & known) / len(words) if words else 1.0


def known_to(premises: Iterable[Premise]) -> frozenset[str]:
    return frozenset[str]().union(*(premise.known for premise in premises))
