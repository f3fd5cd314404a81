"""Arithmetic in decimals. Every number in it has to stand in the evidence or in what the user said."""

import ast
import decimal
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from pydantic import Field

from citewell.agent.tools.base import BuiltinTool, Intent, Observation, ToolArguments, ToolContext
from citewell.context import computed
from citewell.context.statements import Excerpt
from citewell.core.errors import InvalidInput
from citewell.core.results import Calculation, Operand
from citewell.language.quantities import Measure, Quantity, measure, quantities

_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_CONSTANTS = frozenset(map(Decimal, (*range(1, 13), 24, 52, 60, 100, 360, 365, 1_000, 1_000_000)))
"""What may multiply or divide without a source: counts of things averaged, a percentage, the calendar."""
_SCALES = {10**3: "thousands", 10**6: "millions", 10**9: "billions"}
_EXACT = decimal.Context(prec=28, Emax=40, traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow])
_FORM = "Write numbers, + - * / ** and brackets, such as (120 - 95) / 95 * 100."


class _Arguments(ToolArguments):
    expression: str = Field(max_length=500, description="Numbers as the evidence has them, with + - * / ** ( )")
    evidence: list[str] = Field([], description="The ids that they are from")


@dataclass(frozen=True)
class _Term:
    value: Decimal
    measure: Measure = Measure()  # noqa: RUF009
    inputs: tuple[Operand, ...] = ()
    is_ratio: bool = False
    is_meant: bool = True
    """False where a small number is likely to stand by chance, as in "Level 2" or in a source that was not named."""


class CalculateTool(BuiltinTool):
    name = "calculate"
    description = "Works out long arithmetic exactly, on numbers from the evidence or from the user."
    Arguments = _Arguments
    takes_evidence = True

    def intent(self, arguments: _Arguments, call: ToolContext) -> Intent:
        _calculation(arguments, call)
        return Intent()

    def observe(self, arguments: _Arguments, call: ToolContext) -> Observation:
        calculation = _calculation(arguments, call)
        inputs = "; ".join(f"{each.value} is {each.label}" for each in calculation.inputs)
        return Observation(evidence=[computed.of_calculation(calculation)], text=inputs)


def _calculation(arguments: _Arguments, call: ToolContext) -> Calculation:
    expression = re.sub(r"(?<=\d),(?=\d{3})|[$€£₩%]", "", arguments.expression).translate(str.maketrans("×÷−", "*/-"))
    expression = " ".join(expression.replace("^", "**").split())
    known = list(_stated(arguments, call))
    try:
        with decimal.localcontext(_EXACT):
            term = _evaluated(ast.parse(expression, mode="eval").body, expression, known, scaling=False)
    except (SyntaxError, ValueError, RecursionError):
        raise InvalidInput("That is not arithmetic.", _FORM, "bad_expression") from None
    except ArithmeticError:
        raise InvalidInput("That has no result: it divides by zero or is too large.", _FORM, "bad_expression") from None
    if not term.inputs or not re.search(r"\d.*[-+*/].*\d", expression):
        raise InvalidInput("It works nothing out from the evidence.", _FORM, "bad_expression")
    inputs = list(dict.fromkeys(term.inputs))
    return Calculation(
        expression=expression, result=f"{term.value.normalize():f}", unit=_named(term.measure), inputs=inputs
    )


def _evaluated(node: ast.expr, text: str, known: list[_Term], *, scaling: bool) -> _Term:
    match node:
        case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
            return _number(Decimal(ast.get_source_segment(text, node) or ""), known, scaling)
        case ast.UnaryOp(op=ast.USub()):
            term = _evaluated(node.operand, text, known, scaling=scaling)
            return replace(term, value=-term.value)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            adds = isinstance(node.op, ast.Add | ast.Sub)
            left, right = (_evaluated(side, text, known, scaling=not adds) for side in (node.left, node.right))
            if (
                isinstance(node.op, ast.Div)
                and isinstance(node.right, ast.Constant)
                and right.value == _terms(node.left)
            ):
                right = _Term(right.value)
            return _combined(node.op, left, right)
    raise SyntaxError


def _terms(node: ast.expr) -> int:
    """How many things a sum adds, which is what their average is divided by."""
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    return _terms(node.left) + _terms(node.right) if isinstance(node, ast.BinOp) and is_sum else 1


def _number(value: Decimal, known: list[_Term], scaling: bool) -> _Term:
    """A cost stands in brackets in accounts, and so is found without its sign too."""
    is_constant = scaling and value in _CONSTANTS
    found = next((term for term in known if abs(term.value) == value and (term.is_meant or not is_constant)), None)
    if value == 1 or (is_constant and (found is None or value == 100)):
        return _Term(value)
    if found is None:
        hint = "Copy each number as a passage or result has it. If a value is missing, say that it is missing."
        raise InvalidInput(f"{value} is not in the evidence.", hint, "value_not_in_evidence")
    return replace(found, value=value)


def _combined(sign: ast.operator, left: _Term, right: _Term) -> _Term:
    value, inputs = _OPERATORS[type(sign)](left.value, right.value), (*left.inputs, *right.inputs)
    one, other, plain = left.measure, right.measure, Measure()
    if isinstance(sign, ast.Add | ast.Sub):
        if plain not in (one, other) and (one.scale != other.scale or len({one.unit, other.unit} - {""}) > 1):
            raise InvalidInput(
                f"It adds {_named(one)} to {_named(other)}.", "Convert one of them first.", "mixed_units"
            )
        return _Term(value, other if one == plain else one, inputs, left.is_ratio or right.is_ratio)
    if isinstance(sign, ast.Mult):
        ratio, hundred = (left, right) if left.is_ratio else (right, left)
        if ratio.is_ratio and hundred.value == 100 and not hundred.inputs:
            return _Term(value, Measure(unit="%"), inputs)
        units = [each for each in (one, other) if each != plain and each.unit != "%"]
        return _Term(value, _rescaled(units[0], left, right, -1) if len(units) == 1 else plain, inputs)
    if isinstance(sign, ast.Div) and right.inputs and one.unit == other.unit:
        if one.scale != other.scale:
            raise InvalidInput(
                f"It divides {_named(one)} by {_named(other)}.", "Convert one of them first.", "mixed_units"
            )
        return _Term(value, plain, inputs, is_ratio=True)
    keeps = isinstance(sign, ast.Div) and other == plain
    return _Term(value, _rescaled(one, left, right, 1) if keeps else plain, inputs, left.is_ratio)


def _rescaled(kept: Measure, left: _Term, right: _Term, way: int) -> Measure:
    """Millions divided by 1000 are billions."""
    factor = next((term.value for term in (right, left) if not term.inputs and term.value in _SCALES), None)
    scale = kept.scale * factor**way if factor else kept.scale
    return replace(kept, scale=scale) if scale == 1 or scale in _SCALES else Measure()


def _stated(arguments: _Arguments, call: ToolContext) -> Iterator[_Term]:
    """Every number that may be used, those of the cited evidence first."""
    cited = [call.evidence_store.passage(number).id for number in arguments.evidence]
    pieces = sorted(call.evidence_store.evidence, key=lambda piece: (piece.hit not in cited, -int(piece.id)))
    for piece, passage in ((each, passage) for each in pieces for passage in each.passages):
        for excerpt in (Excerpt(passage, (part,)) for part in passage.chunk.parts if part.kind != "columns"):
            for term in () if call.evidence_store.bars(excerpt) else _in_excerpt(excerpt):
                is_amount = excerpt.is_row or passage.made or term.measure != Measure()
                yield replace(term, is_meant=bool(is_amount) and (piece.hit in cited or not cited))
    for text in (call.request.query.text, *reversed(call.evidence_store.said)):
        yield from (_term(each, Measure(), "in the question", None) for each in quantities(text))


def _in_excerpt(excerpt: Excerpt) -> Iterator[_Term]:
    chunk, made = excerpt.passage.chunk, excerpt.passage.made
    if made and made.calculation:
        done = made.calculation
        for value in dict.fromkeys([done.result, computed.grouped(done.result).replace(",", "")]):
            yield _Term(Decimal(value), measure(f"({done.unit})"), tuple(done.inputs), is_ratio=not done.unit)
    elif not excerpt.is_row:
        yield from (_term(each, Measure(), excerpt.quote[:300], excerpt) for each in quantities(excerpt.quote))
    else:
        cells = excerpt.parts[0].cells
        literal = [column.literal for column in made.query.columns] if made and made.query else []
        for at, (column, cell) in enumerate(zip([*chunk.columns, *[""] * len(cells)], cells, strict=False)):
            label = ", ".join(filter(None, [cells[0] if at else "", column]))
            stated = measure(column, *([] if made else [cells[0], *chunk.columns[:1]]), chunk.caption)
            found = [Quantity(start=0, end=0, value=Decimal(cell))] if cell.isdecimal() else quantities(cell)
            yield from (_term(each, stated, label, excerpt) for each in found if literal[at : at + 1] != [True])


def _term(quantity: Quantity, stated: Measure, label: str, excerpt: Excerpt | None) -> _Term:
    """With the digits as they are written, and the scale beside them."""
    whole = stated.of(quantity)
    value, its_measure = whole.value / whole.scale, Measure(whole.scale, whole.unit)
    source = excerpt.passage.source(excerpt.parts) if excerpt else None
    return _Term(
        value, its_measure, (Operand(value=f"{value:f}", unit=_named(its_measure), label=label, source=source),)
    )


def _named(stated: Measure) -> str:
    return " ".join(filter(None, [stated.unit, _SCALES.get(int(stated.scale), "")]))
