"""A stored number or date as its Excel format shows it."""

import math
import operator
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from citewell.core.lines import one_line
from citewell.ingest.parsers.sheets.cell_values import MONTHS, bare_unit, standard, stored
from citewell.ingest.parsers.sheets.grid import SheetCell

_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|g/표준|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.I)
_GENERAL = ("general", "g/표준", "@")
_PLACES = ("0", "#", "?")
_ROUNDING = Context(prec=800, rounding=ROUND_HALF_UP)


@dataclass(frozen=True, slots=True)
class _FormatSection:
    """One of a format's parts between semicolons."""

    condition: tuple[str, float] | None
    date_parts: tuple[str, ...] = ()
    before: str = ""
    digits: tuple[str, ...] = ()
    """The tokens from the first place for a digit to the last."""
    after: str = ""
    percent: bool = False
    thousands_dropped: int = 0
    unit: str = ""


def shown(number: float, code: str, *, from_1904: bool = False, bold: bool = False) -> SheetCell:
    """The entry's text is empty if the format hides the number."""
    if not math.isfinite(number):
        return SheetCell("#NUM!", "error")
    exact = stored(number)
    if code == "General":
        text = standard(exact)
        return SheetCell(text, "number", text, "", bold)
    sections = _sections(code)
    section, signed = _section_for(number, sections)
    if section.date_parts:
        entry = dated(number, section.date_parts, from_1904) or SheetCell(standard(exact), "number", standard(exact))
        return entry._replace(bold=bold)
    if section.percent:
        exact = exact.scaleb(2)
    scaled = exact.scaleb(-3 * section.thousands_dropped)
    digits = _digits(abs(scaled), section.digits)
    minus = "-" if signed and number < 0 and digits.strip("0.,") else ""
    text = one_line(f"{minus}{section.before}{digits}{section.after}")
    if not text and number == 0 and sections[0].digits:
        text = "0"
    if _is_code(section.digits):
        return SheetCell(text, "code", text, "", bold)
    if section.thousands_dropped and section.after.strip(" )"):
        # The sheet shows 1.2M, and the value is the 1,200,000 that this means.
        return SheetCell(text, "number", standard(exact), bare_unit(section.before.strip("(- ")), bold)
    return SheetCell(text, "number", standard(scaled), section.unit or sections[0].unit, bold)


def built_in(number: int) -> str:
    """The format that a workbook names by number alone. Those of East Asian editions are dates and times."""
    if number in (32, 33):
        return "h:mm:ss"
    if 27 <= number <= 36 or 50 <= number <= 58:
        return "yyyy-mm-dd"
    # openpyxl's text for this accounting format lacks the semicolons.
    return BUILTIN_FORMATS.get(number, "General").replace("_)_(", "_);_(").replace(r"\)_(", r"\);_(")


def hides_text(code: str) -> bool:
    sections = _sections(code)
    return len(sections) == 4 and not sections[3].digits and not sections[3].before


def _section_for(number: float, sections: tuple[_FormatSection, ...]) -> tuple[_FormatSection, bool]:
    """The section that applies, and whether it leaves the minus sign to be added."""
    if sections[0].condition:
        for section in sections[:3]:
            if not section.condition or _TESTS[section.condition[0]](number, section.condition[1]):
                return section, not {"-", "("} & set(section.before)
    elif number < 0 and len(sections) > 1 and sections[1].digits != ("@",):
        # Red alone marks the negatives of some formats, and text has no colour.
        return sections[1], not {"-", "(", "△", "▲", "▼", "−"} & set(sections[1].before + sections[1].after)
    elif number == 0 and len(sections) > 2 and sections[2].digits != ("@",):
        return sections[2], False
    return sections[0], True


@lru_cache(maxsize=1024)
def _sections(code: str) -> tuple[_FormatSection, ...]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255] or "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return tuple(map(_section, parts))


def _section(tokens: list[str]) -> _FormatSection:
    condition = next(((m[1], float(m[2])) for m in map(_CONDITION.fullmatch, tokens) if m), None)
    places = [i for i, token in enumerate(tokens) if token in _PLACES or token.lower() in _GENERAL]
    if any(map(_DATE_PART.fullmatch, tokens)) and (not places or tokens[places[0] - 1] == "."):
        return _FormatSection(
            condition, tuple(t.lower() if _DATE_PART.fullmatch(t) else f'"{_literal(t)}' for t in tokens)
        )
    if not places:
        return _FormatSection(condition, before="".join(map(_literal, tokens)))
    first, last = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
    while "/" in tokens[first:] and last < len(tokens) and (tokens[last] == "/" or tokens[last].isdigit()):
        last += 1
    dropped = next((i for i, token in enumerate(tokens[last:]) if token != ","), len(tokens) - last)
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last + dropped :]))
    unit = bare_unit(after.strip("()- ")) or bare_unit(before.strip("()-+ "))
    return _FormatSection(condition, (), before, tuple(tokens[first:last]), after, "%" in tokens, dropped, unit)


def _literal(token: str) -> str:
    if token[0] == '"':
        return token.strip('"')
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {"\\": token[1:], "_": "", "*": ""}.get(token[0], token)


@lru_cache(maxsize=1024)
def _is_code(tokens: tuple[str, ...]) -> bool:
    """Whether the format pads with zeros or puts marks between digits, as for a postal code or a phone number."""
    if not tokens or {".", ",", "/", "e+", "e-"} & {token.lower() for token in tokens}:
        return False
    return tokens[:2] == ("0", "0") or (len(tokens) > 1 and any("-" in token for token in tokens))


def _digits(number: Decimal, tokens: tuple[str, ...]) -> str:
    pattern = "".join(tokens).lower()
    if not pattern or pattern in _GENERAL:
        return standard(number) if pattern else ""
    if _is_code(tokens):
        return _masked(f"{_ROUNDING.quantize(number, Decimal(1)):f}", tokens)
    if "/" in tokens:
        return _fraction(number, pattern.rpartition("/")[2])
    whole, _, decimals = pattern.partition("e")[0].partition(".")
    most, fewest = sum(map(decimals.count, _PLACES)), decimals.count("0")
    if "e+" in pattern or "e-" in pattern:
        return f"{float(number):.{most}E}"
    if not number and "0" not in pattern:
        return "" if "?" in pattern and "#" not in pattern else "0"
    text = format(_ROUNDING.quantize(number, Decimal(1).scaleb(-most)), ",f" if "," in whole or " " in whole else "f")
    if most > fewest:
        kept = len(text) - most + fewest
        text = (text[:kept] + text[kept:].rstrip("0")).rstrip(".")
    return text


def _masked(digits: str, tokens: tuple[str, ...]) -> str:
    text = ""
    for token in reversed(tokens):
        if token in _PLACES:
            text, digits = (digits[-1:] or token.strip("#?")) + text, digits[:-1]
        else:
            text = _literal(token) + text
    return digits + text


def _fraction(number: Decimal, denominator: str) -> str:
    if denominator.isdigit() and int(denominator):
        nearest = Fraction(round(number * int(denominator)), int(denominator))
    else:
        nearest = Fraction(number).limit_denominator(10 ** max(len(denominator), 1) - 1)
    whole, part = divmod(nearest, 1)
    return f"{whole or ''} {part or ''}".strip() or "0"


_DAY_SECONDS = 86_400
_LAST_DAY = 2_957_003
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def dated(days: float, parts: tuple[str, ...], from_1904: bool) -> SheetCell | None:
    """None if the number is no date. `parts` are a format's tokens, where a literal one opens with a quote.

    A whole date is shown year first, because the order that Excel shows depends on the reader's computer.
    """
    if not 0 <= days < _LAST_DAY:
        return None
    letters = {part[0] for part in parts}
    seconds = round(days * _DAY_SECONDS)
    if "[" in letters:
        return duration(seconds, with_seconds=any("s" in part for part in parts if part[0] != '"'))
    moment = from_excel(seconds / _DAY_SECONDS, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)
    timed = bool(letters & {"h", "s"})
    if not isinstance(moment, datetime) or (timed and not letters & {"y", "d"}):
        clock = (datetime.min + timedelta(seconds=seconds % _DAY_SECONDS)).time()
        return SheetCell(_clock(clock, "s" in letters), "time", clock.isoformat())
    day = moment.date().isoformat()
    if timed:
        return SheetCell(f"{day} {_clock(moment.time(), 's' in letters)}", "datetime", moment.isoformat())
    text = day if letters >= {"y", "m", "d"} else "".join(_part(moment, part) for part in parts).strip()
    return SheetCell(text, "date", day)


def duration(seconds: int, *, with_seconds: bool) -> SheetCell:
    text = f"{seconds // 3600}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if with_seconds else "")
    return SheetCell(text, "code", text)


def _clock(clock: time, with_seconds: bool) -> str:
    return clock.isoformat("seconds" if with_seconds else "minutes")


def _part(moment: datetime, part: str) -> str:
    if part[0] == '"':
        return part[1:]
    if part[0] == "y":
        return str(moment.year)
    number, name = (
        (moment.month, MONTHS[moment.month - 1]) if part[0] == "m" else (moment.day, _WEEKDAYS[moment.weekday()])
    )
    return f"{number:0{len(part)}}" if len(part) < 3 else name[:3] if len(part) == 3 else name
