"""Redoes a sentence's arithmetic: the working that it shows, or else the simple sums that would give its figure."""

import ast
import decimal
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations, product

from citewell.language.quantities import CURRENCIES, Quantity

OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_FACTORS = (4, 7, 12, 24, 30, 52, 60, 100, 360, 365, 1_000, 1_000_000)
"""What may multiply or divide without a source, besides the count of things averaged."""
EXACT = decimal.Context(prec=28, Emax=40, traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow])
_SIGNS = str.maketrans("×x÷−–[]≈", "**/--()=")
_FIRST = 0xE000
"""Each figure of a sentence is stood in for by one character, counted from this one."""
_PLACEHOLDER = re.compile(r"[\ue000-\ue0ff]")
_VARIABLE = re.compile(r"n\d+")
_EXPRESSION = re.compile(r"[-(\ue000-\ue0ff][-+*/^() \ue000-\ue0ff]*")
_RESULT_AFTER = re.compile(
    r"[^\ue000-\ue0ff=]{0,12}=[a-z~ (]{0,16}([\ue000-\ue0ff])(?!\)? ?[-+*/] ?\(*[\ue000-\ue0ff])"
)
_RESULT_BEFORE = re.compile(r"([\ue000-\ue0ff])[a-z ]{0,20}(?:= ?)?$")

_ALLOWED = (ast.Name, ast.Load, ast.BinOp, ast.UnaryOp, ast.USub, *OPERATORS)


@dataclass(frozen=True)
class Working:
    result: Quantity
    """As the sentence gives it."""
    operands: tuple[Quantity, ...]
    expression: str
    value: Decimal | None
    """What the expression comes to, or None if that is not the result."""
    constants: tuple[Quantity, ...] = ()
    """The operands that need no source."""


def is_rounded(said: Quantity, value: Decimal) -> bool:
    """Whether the figure is the value, as far as it was written. Signs are left to the words around it."""
    return abs(abs(said.value) - abs(value)) <= min(said.precision / 2, abs(value) / 20)


def digits(figure: Quantity) -> int:
    """How many of its digits are significant."""
    return len(f"{abs(figure.value) / figure.precision:.0f}".strip("0"))


def _comes_to(result: Quantity, value: Decimal) -> bool:
    """A long result may also be cut short, or be one off in its last digit for having been rounded on the way."""
    return is_rounded(result, value) or abs(abs(result.value) - abs(value)) <= min(
        result.precision * 9 / 10, abs(value) / 800
    )


def is_factor(text: str, figure: Quantity) -> bool:
    """As the 100 in "(profit / revenue) * 100", where a formula has no result yet."""
    around = text[max(figure.start - 2, 0) : figure.start] + text[figure.end : figure.end + 2]
    return not figure.unit and figure.value in (2, 100, 360, 365, 1_000) and not set(around).isdisjoint("*×/÷")


def shown(text: str, figures: Sequence[Quantity]) -> Iterator[Working]:
    """Each equation, such as "(120 - 95) / 95 = 26.3%" or "26.3% ((120 - 95) / 95)"."""
    text = _symbolic(text, figures)
    for found in _EXPRESSION.finditer(text):
        source, start, end = found[0], found.start(), found.end()
        is_aside = source[0] not in "-(" and source.startswith(" (", 1)
        if is_aside:
            source, start = source[2:], start + 2
        after, before = _RESULT_AFTER.match(text, end), _RESULT_BEFORE.search(text, max(start - 24, 0), start)
        is_aside = is_aside or (source.startswith("(") and text[:start].rstrip()[-1:] != "=")
        stated = after or (before if before and (is_aside or "=" in before[0]) else None)
        # What follows a word and a sign is only the end of an expression.
        if not stated or text[:start].removesuffix(" ").endswith(("-", "+", "*", "/")):
            continue
        if working := _redone(_balanced(source), figures, figures[ord(stated[1]) - _FIRST]):
            yield working


def continued(text: str, figures: Sequence[Quantity], result: Quantity) -> Working | None:
    """The working that a line ends in, if it comes to a result on the next line."""
    text = _symbolic(text, figures).rstrip(". ")
    last = [found[0] for found in _EXPRESSION.finditer(text) if found.end() == len(text)]
    working = _redone(_balanced(last[0]), figures, result) if last else None
    return working if working and working.value is not None else None


def _symbolic(text: str, figures: Sequence[Quantity]) -> str:
    text = _PLACEHOLDER.sub("?", text)
    for at, figure in reversed(list(enumerate(figures[:256]))):
        text = text[: figure.start] + chr(_FIRST + at) + text[figure.end :]
    return re.sub(r"\bx\b|[×÷−–\[\]≈]", lambda sign: sign[0].translate(_SIGNS), text)


def _balanced(source: str) -> str:
    source = source.strip().rstrip("( ")
    extra = source.count("(") - source.count(")")
    return source.removeprefix("(" * extra) if extra > 0 else source.removesuffix(")" * -extra)


def _redone(source: str, figures: Sequence[Quantity], result: Quantity) -> Working | None:
    # In "100 -82", the sign was read as the second figure's own.
    source = re.sub(r"(?<=[\ue000-\ue0ff)]) ?(?=[\ue000-\ue0ff])", " + ", source)
    source = _PLACEHOLDER.sub(lambda mark: f"n{ord(mark[0]) - _FIRST}", source).replace("^", "**")
    try:
        tree = ast.parse(source[:500], mode="eval").body
    except (SyntaxError, RecursionError):
        return None
    used = {name: figures[int(name[1:])] for name in _VARIABLE.findall(source[:500])}
    if len(used) < 2 or not all(isinstance(node, _ALLOWED) for node in ast.walk(tree)):
        return None
    scaling = [
        node for node in ast.walk(tree) if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Sub)
    ]
    factors = {side.id for node in scaling for side in (node.left, node.right) if isinstance(side, ast.Name)}
    bare = {name: figure for name, figure in used.items() if not figure.unit or figure.value in (52, 100, 365)}
    constants = tuple(
        figure
        for name, figure in bare.items()
        if figure.value == 1
        or (figure.value == 100 and figure.unit in ("", "%"))
        or (name in factors and figure.value in (*_FACTORS, source.count("+") + 1))
    )
    # People leave scales out of their working, and write 5% for both 5 and 0.05.
    for scaled, as_share in product((False, True), repeat=2):
        values = {
            name: figure.value / (1 if scaled else figure.scale) / (100 if as_share and figure.unit == "%" else 1)
            for name, figure in used.items()
        }
        try:
            with decimal.localcontext(EXACT):
                value = _evaluated(tree, values)
        except ArithmeticError:
            continue
        expression = _VARIABLE.sub(lambda name: _spelled(values[name[0]]), source)  # noqa: B023
        is_share = result.unit in ("%", "pp") and (as_share or "/" in source)
        for factor in map(Decimal, [1, int(result.scale), *[100] * is_share]):
            if _comes_to(result, value * factor) and not (result.value < 0 < value and "-" not in source):
                expression = f"({expression}) * 100" if is_share and factor == 100 else expression
                return Working(result, tuple(used.values()), expression, value * factor, constants)
    return Working(result, tuple(used.values()), source, None, constants)


def _evaluated(node: ast.expr, values: dict[str, Decimal]) -> Decimal:
    if isinstance(node, ast.BinOp):
        return OPERATORS[type(node.op)](_evaluated(node.left, values), _evaluated(node.right, values))
    if isinstance(node, ast.UnaryOp):
        return -_evaluated(node.operand, values)
    assert isinstance(node, ast.Name)
    return values[node.id]


def implied(result: Quantity, operands: Sequence[Quantity], *, is_near: bool) -> Working | None:
    """A sum, difference, product, ratio, change or average of the operands that gives the result.

    Among many operands something gives any short figure by chance. So unless they stand in the result's own sentence,
    it has to be exact in their unit or have three digits.
    """
    for used, form, value, unit in _sums([each for each in operands if each.kind == "amount" and each.value], result):
        fits = result.unit == unit or (not result.unit and unit != "%") or {result.unit, unit} == {"%", "pp"}
        fits = fits or (not unit and result.unit not in ("%", "pp"))
        is_exact, is_alike = abs(value) == abs(result.value), unit == result.unit or {unit, result.unit} == {"%", "pp"}
        is_sure = digits(result) > 2 or (
            is_exact or is_alike or not result.unit if is_near else is_exact and is_alike and unit
        )
        is_echo = not is_near and any(abs(each.value) == abs(result.value) for each in used)
        if fits and is_sure and not is_echo and _comes_to(result, value):
            scale = min(each.scale for each in used) if form.count("*") < 1 or "100" in form else 1
            return Working(result, used, form.format(*(_spelled(abs(each.value) / scale) for each in used)), value)
    return None


def _sums(operands: Sequence[Quantity], result: Quantity) -> Iterator[tuple[tuple[Quantity, ...], str, Decimal, str]]:
    """Each with its operands, its form, its value and its unit."""
    for pair in permutations(operands, 2):
        (a, b), (unit, other) = (abs(each.value) for each in pair), (each.unit for each in pair)
        if unit == other or (not (unit and other) and "%" not in (unit, other)):
            unit = unit or other
            if a > b:
                yield pair, "{} - {}", a - b, unit
            yield pair, "{} + {}", a + b, unit
            yield pair, "({} + {}) / 2", (a + b) / 2, unit
            yield pair, "({0} - {1}) / {1} * 100", (a - b) / b * 100, "%"
            yield pair, "{} / {} * 100", a / b * 100, "%"
            yield pair, "{} / {}", a / b, "times"
        if other == "%" != unit:
            yield pair, "{} * {} / 100", a * b / 100, unit
            yield pair, "{} * (1 + {} / 100)", a * (1 + b / 100), unit
            yield pair, "{} * (1 - {} / 100)", a * (1 - b / 100), unit
        elif pair[0].unit != other and unit != "%" and other not in CURRENCIES:
            yield pair, "{} * {}", a * b, unit
            yield pair, "{} / {}", a / b, unit
    alike = [each for each in operands if each.unit in ("", result.unit) or not result.unit]
    for run in (tuple(alike[start:end]) for start in range(len(alike)) for end in range(start + 3, len(alike) + 1)):
        total, form = sum((abs(each.value) for each in run), Decimal(0)), " + ".join(["{}"] * len(run))
        yield run, form, total, run[0].unit
        yield run, f"({form}) / {len(run)}", total / len(run), run[0].unit


def _spelled(value: Decimal) -> str:
    return f"({value.normalize():f})" if value < 0 else f"{value.normalize():f}"
