"""The numbers and dates of a text, as people write them in English and Korean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

_ONE = Decimal(1)


@dataclass(frozen=True, kw_only=True)
class Quantity:
    start: int
    end: int
    value: Decimal
    """With its scale applied. A time of day is the minutes since midnight."""
    precision: Decimal = _ONE
    """What its last written digit is worth: 100 million in "$1.6 billion"."""
    unit: str = ""
    """A currency's code, `%`, `pp`, `day`, `working day`, `km`, `person` and so on, or nothing."""
    scale: Decimal = _ONE
    """The scale that it was written with."""
    kind: Literal["amount", "ordinal", "time"] = "amount"

    def converted(self, unit: str) -> "Quantity | None":
        """The same amount in another unit, where that is exact: 14 days for two weeks, but no days for a month."""
        (base, size), (other_base, other_size) = (_SIZES.get(name, (name, 1)) for name in (self.unit, unit))
        if base != other_base:
            return None
        ratio = Decimal(size) / Decimal(other_size)
        return replace(self, unit=unit, value=self.value * size / other_size, precision=self.precision * ratio)


@dataclass(frozen=True, kw_only=True)
class Date:
    """As much of a day as was written."""

    start: int
    end: int
    year: int | None = None
    month: int | None = None
    day: int | None = None
    quarter: int | None = None
    either_order: bool = False
    """Whether the day and the month could be the other way round, as in 01/02/2026."""

    def covers(self, other: "Date") -> bool:
        """Whether this says all that the other does: 1 March 2026 covers March 2026."""
        quarter = self.quarter or (self.month and (self.month + 2) // 3)
        orders = [(self.month, self.day), (self.day, self.month)][: 1 + (self.either_order or other.either_order)]
        return (
            other.year in (None, self.year)
            and other.quarter in (None, quarter)
            and any(other.month in (None, month) and other.day in (None, day) for month, day in orders)
        )


@dataclass(frozen=True)
class Measure:
    """What a caption or a column's heading says of the cells under it."""

    scale: Decimal = _ONE
    unit: str = ""

    def of(self, cell: Quantity) -> Quantity:
        """The cell in this measure. Its own scale and unit win, and a percentage is never in millions."""
        scale = self.scale if cell.scale == 1 and cell.kind == "amount" and cell.unit not in _UNSCALED else _ONE
        return replace(
            cell,
            value=cell.value * scale,
            precision=cell.precision * scale,
            scale=cell.scale * scale,
            unit=cell.unit or self.unit,
        )


_SIGNS = {
    "CAD": r"CA?\$",
    "AUD": r"AU?\$",
    "USD": r"(?:US ?)?\$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "KRW": "[₩￦]",
    "INR": "₹",
}
CURRENCIES = frozenset([*_SIGNS, "CHF", "CNY", "SEK", "NOK", "DKK", "PLN", "SGD", "HKD", "NZD", "BRL", "MXN", "ZAR"])
# Where one spelling begins another, the longer comes first.
_UNITS = {
    "pp": r"percentage[ -]points?|pp|ppts?|% ?(?:p(?![a-z])|points?|포인트)|퍼센트 ?포인트",
    "bp": r"basis[ -]points?|bps?",
    "%": r"[%％]|per ?cent|pct|퍼센트",
    "USD": r"(?:U\.?S\.? )?dollars?|\$(?! ?[\d(])|달러",
    "EUR": r"euros?|€(?! ?\d)|유로",
    "GBP": r"pounds? sterling|pounds?|£(?! ?\d)|파운드",
    "JPY": r"yen|엔(?!진)",
    "KRW": r"won|원(?!칙|인[^ 데])",
    "CNY": r"yuan|위안",
    "cent": r"cents?|센트",
    "working day": r"(?:working|business|work)[ -]?days?|weekdays?|(?:영업|근무)일",
    "month": r"(?:calendar |full |consecutive )?months?|개월|달",
    "day": r"(?:calendar |full |consecutive |paid )?days?|일(?!반|부|정)",
    "week": r"(?:calendar |full |consecutive |paid )?weeks?|주일|주(?!년|요|식)",
    "year": r"(?:calendar |full |consecutive )?years?|yrs?|개년|년|세(?!대|기)|살",
    "hour": r"(?:working |business )?hours?|hrs?|h|시간",
    "minute": r"minutes?|mins?|분(?!의|기|야|위)",
    "ms": r"milliseconds?|ms",
    "second": r"seconds?|secs?|초(?!과)",
    "km2": r"(?:square|sq\.?) (?:kilomet(?:er|re)s?|km)|km[2²]|㎢",
    "mi2": r"(?:square|sq\.?) (?:miles?|mi)",
    "m2": r"(?:square|sq\.?) (?:met(?:er|re)s?|m)|m[2²]|㎡|제곱미터",
    "ft2": r"(?:square|sq\.?) (?:feet|foot|ft)",
    "km/h": r"km/h|kph|kilomet(?:er|re)s (?:per|an) hour",
    "mph": r"mph|miles (?:per|an) hour",
    "km": r"kilomet(?:er|re)s?|km|킬로미터",
    "cm": r"centimet(?:er|re)s?|cm",
    "mm": r"millimet(?:er|re)s?|mm",
    "m": r"met(?:er|re)s?|(?-i:m)|미터",
    "mile": r"miles?|mi",
    "ft": r"feet|foot|ft",
    "inch": r"inch(?:es)?",
    "kg": r"kilo(?:gram)?s?|kg|킬로그램",
    "mg": r"milligrams?|mg",
    "g": r"grams?|(?-i:g)|그램",
    "lb": r"lbs?",
    "tonne": r"ton(?:ne)?s?|톤",
    "litre": r"lit(?:er|re)s?|리터",
    "ml": r"millilit(?:er|re)s?|ml",
    "kB": r"kilobytes?|kb",
    "MB": r"megabytes?|mb",
    "GB": r"gigabytes?|gb",
    "TB": r"terabytes?|tb",
    "°C": r"° ?C|℃|degrees? (?:celsius|C)",
    "°F": r"° ?F|degrees? (?:fahrenheit|F)",
    "person": r"people|persons?|명",
    "times": r"times|x|회(?!사|계)|차례|배(?!송)",
}
_UNSCALED = ("%", "pp", "bp", "day", "month", "year", "times")
_SIZES = {
    "week": ("minute", 10_080),
    "day": ("minute", 1_440),
    "hour": ("minute", 60),
    "year": ("month", 12),
    "km": ("mm", 1_000_000),
    "m": ("mm", 1_000),
    "cm": ("mm", 10),
    "kg": ("g", 1_000),
    "litre": ("ml", 1_000),
    "pp": ("bp", 100),
    "USD": ("cent", 100),
}
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_POWERS = {"k": 3, "m": 6, "mm": 6, "mn": 6, "mio": 6, "b": 9, "bn": 9, "tn": 12}
_KOREAN_POWERS = {"십": 1, "백": 2, "천": 3, "만": 4, "억": 8, "조": 12}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_PLACES = {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
_NATIVE = dict(zip(("한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"), range(1, 11), strict=True))
_IDIOMS = {
    "twice": (2, "times"),
    "a fortnight": (2, "week"),
    "half an hour": (30, "minute"),
    "half a year": (6, "month"),
    "a dozen": (12, ""),
    "a decade": (10, "year"),
    "이틀": (2, "day"),
    "사흘": (3, "day"),
    "열흘": (10, "day"),
    "일주일": (1, "week"),
}

_CODES = "|".join(sorted(CURRENCIES))
_SIGN = rf"(?:{'|'.join(_SIGNS.values())}|\b(?:{_CODES}))"
_UNIT = re.compile(
    rf"(?:\s|-)?(?:(?-i:({_CODES})(?! ?\d))|{'|'.join(f'({name})' for name in _UNITS.values())})"
    r"(?:(?<![a-z])|(?![a-z]))",
    re.IGNORECASE,
)
_DIGITS = (
    r"\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}(?![\d.]*\d)|[1-9]\d{0,2}\.\d{3}(?= ?(?:€|EUR)(?! ?\d))"
    r"|\d{1,3}(?:(?:,\d\d)*,\d{3}|['’\u00a0\u202f\u2009]\d{3})+(?!\d)(?:\.\d+)?"
    r"|(?<![\d,])\d+,\d\d?(?![\d,])|\d+(?:\.\d+)?|(?<![\w.)])\.\d+"
)
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_BIG = "|".join(_POWERS)
_NUMBER = re.compile(
    rf"(?P<minus>(?<![\w%)])(?<![\d%] )[-−△▲](?=\S))?(?P<outer>\()?(?:(?P<sign>{_SIGN})\s{{0,2}})?"
    rf"(?P<inner>[-−]?(?<=[^\w\s][-−])|\()?(?P<digits>{_DIGITS})"
    rf"|(?i:\b(?P<idiom>{'|'.join(_IDIOMS)})(?![a-z])"
    rf"|\b(?P<place>(?:(?:{_TENS.replace(' ', '|')})[- ])?(?:{'|'.join(_PLACES)}))\b"
    rf"|\b(?P<words>(?:{_WORD}|an?(?= (?:{_BIG})))\b"
    rf"(?:(?<=ty)[- ](?:{_WORD})\b| (?:{_BIG})\b(?:(?: and)? (?:{_WORD})\b)?)*))"
    rf"|\b(?P<native>{'|'.join(_NATIVE)}) ?(?=명|달|시간|차례|배\b|주\b|살\b)"
)
_SCALE = re.compile(rf"(?i)[\s-]?({_BIG}|bn|mn|mio|tn)s?(?![a-z])")
_SHORT_SCALE = re.compile(r"(?i)(k|mm?|b)(?![a-z\d])")
_KOREAN_SCALE = re.compile(
    r"(?:[십백천]| ?(?:만(?!큼|족|료|기)|억|조(?!항|건|치|의)))[십백천만억조]*| [십백천]+[만억]?(?= ?[원명])"
)
_KOREAN_MORE = re.compile(r" ?(\d[\d,]*)([십백천만억]*)")
_ORDINAL = re.compile(r"(?i)(?:st|nd|rd|th)\b| ?번째")
_FRACTION = re.compile(r"(?i)[- ](?:and[- ]a[- ]half)\b| ?½")
_SHARE = re.compile(r"(?i)[- ](half|third|fourth|quarter(?=s? of)|fifth|tenth)s?\b|/([2-9]|10)(?![\d/])")
_CLOSED = re.compile(r"%?\)")
_RESTATED = re.compile(r" \(\d+\)")
_RANGE = re.compile(r"(?i) ?[-–—~∼] ?| (?:to|and|or) ")
_TIME = re.compile(
    r"(?i)(?<![\w:.])(?:(?P<half>오전|오후) ?)?(?P<hour>[01]?\d|2[0-4])"
    r"(?:(?:[:.](?P<minute>[0-5]\d))? ?(?P<m>[ap])(?:m\b|\.m\b\.?)|:(?P<clock>[0-5]\d)(?::\d\d)?(?!\d)| o['’]clock"
    r"|시(?![간장])(?: ?(?P<bun>[0-5]?\d)분| ?(?P<ban>반))?)|\b(?P<named>noon|midday|midnight|정오|자정)"
)
CODE = re.compile(
    r"(?:https?://|www\.)[^\s<>]+|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    rf"|(?<![A-Za-z\d])(?!(?:{_CODES}|FY|CY)'?\d|[Q][1-4](?!\d)|[1-4]Q|(?i:mid|pre|post|early|late|top|over|under)-)"
    r"(?:[A-Za-z]+(?:[-_][A-Z]+)*[-_]?\d[A-Za-z\d]*(?:[-_.][A-Z]*\d[A-Za-z\d]*)*"
    r"|\d{1,3}(?:\.\d{1,3})+\.\d{1,2}(?!,?\d)|\d{1,4}(?:-\d{2,4}){2,}|(?<![$€£.,])\d{1,2}-?[A-Z](?![A-Za-z\d]))"
)
"""Links, addresses, versions, telephone numbers and codes such as ORA-00942 or B4, whose digits count nothing."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FULL_MONTH = r"January|February|March|April|June|July|August|September|October|November|December"
_MONTH = rf"(?P<month>(?i:{_FULL_MONTH})|May|MAY|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_MONTH_NUMBER = r"(?P<month>1[0-2]|0?[1-9])"
_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)(?!\d|[.,]\d{1,3}\b)"
_FISCAL = r"(?:of )?(?:(?:FY|CY|fiscal(?: year)?) ?)?"
_DATES = [
    re.compile(rf"(?<![A-Za-z\d$€£₩])(?<!\d[.,])(?:{form})")
    for form in (
        rf"(?P<year>\d{{4}})(?:[-/]|\. ?|년\s?){_MONTH_NUMBER}(?:[-/]|\. ?|월\s?){_DAY}(?!\d)일?",
        r"(?P<first>[0-3]?\d)[-/.](?P<second>[0-3]?\d)(?:[-/.](?=\d{4})|/)(?P<year>\d{4}|\d\d)(?!\d)",
        rf"{_DAY}(?: of)?[\s-]{_MONTH}(?![a-z])(?!\s\d\d?\b)(?:,?[\s-]{_YEAR})?",
        rf"{_MONTH}\s(?:the )?{_DAY}(?![\d%]|[.,]\d{{1,3}}\b)(?:,?\s?{_YEAR})?",
        rf"{_MONTH},?\s(?:of )?{_YEAR}",
        rf"(?:(?P<year>\d{{4}}|(?<=['’‘])\d\d)년\s?)?{_MONTH_NUMBER}월(?:\s?{_DAY}일)?",
        rf"(?P<year>(?:19|20)\d\d)\. ?{_MONTH_NUMBER}\.(?= ?[가-힣])",
        rf"(?:{_YEAR}년? ?)?(?P<quarter>[1-4])(?:/4)? ?분기",
        rf"(?:FY ?)?{_YEAR} ?Q(?P<quarter>[1-4])",
        rf"Q(?P<quarter>[1-4])(?!\d)(?: {_FISCAL}{_YEAR})?",
        rf"(?P<quarter>(?i:first|second|third|fourth))[ -](?i:quarter)(?: {_FISCAL}{_YEAR})?",
        r"(?:FY|CY) ?'?(?P<year>\d{4}|\d\d)(?!\d)",
        r"(?P<year>(?:1\d|2[01])\d\d|(?<=['’‘])\d\d) ?년(?!간)",
        rf"(?P<month>{_FULL_MONTH}|(?<=[a-z] )May)(?![a-z])",
    )
]
_BARE_YEAR = re.compile(rf"(?<![A-Za-z\d$€£₩¥#])(?<!\d[.,]){_YEAR}(?:['’]?s\b|[-–/](?P<until>\d\d)(?![\d/-]))?")
_BEFORE_YEAR = re.compile(
    r"(?i)(?:\b(?:in|since|the|its|their|fiscal|year|for|from|by|until|during|before|after|and|between)|['’]s) $"
)
_COUNTED = re.compile(r" (?!was|has|is|as|its|this|thus|plus|versus|vs)[a-z]+s\b")


def quantities(text: str) -> list[Quantity]:
    """The amounts, ordinals and times of day, in order. Each end of a range is one. Dates and codes are left out."""
    text = _blanked(text, [(day.start, day.end) for day in dates(text)])
    text = _blanked(text, [code.span() for code in CODE.finditer(text)])
    times = [_time(match) for match in _TIME.finditer(text)]
    text = _blanked(text, [(time.start, time.end) for time in times])
    found = list(_amounts(text))
    for at in reversed(range(len(found) - 1)):
        if _RANGE.fullmatch(text, found[at].end, found[at + 1].start):
            found[at : at + 2] = _range(found[at], found[at + 1])
    return sorted([*found, *times], key=lambda quantity: quantity.start)


def dates(text: str) -> list[Date]:
    """The days, months, quarters and years, in order."""
    found: list[Date] = []
    for form in _DATES:
        new = [day for match in form.finditer(text) if (day := _date(match))]
        found, text = found + new, _blanked(text, [(day.start, day.end) for day in new])
    text = _blanked(text, [code.span() for code in CODE.finditer(text)])
    for match in _BARE_YEAR.finditer(text):
        before, end, year = text[max(match.start() - 10, 0) : match.start()], match.end(), int(match["year"])
        measured = _unit(text, end)[0] or _SCALE.match(text, end) or _KOREAN_SCALE.match(text, end)
        counts = (year < 1900 or year % 50 == 0) and _COUNTED.match(text, end) and not _BEFORE_YEAR.search(before)
        if not (measured or counts or re.search(rf"{_SIGN} ?$", before)):
            found.append(Date(start=match.start(), end=end, year=year))
            if match["until"] and int(match["until"]) > max(year % 100, 12):
                found.append(Date(start=match.start("until"), end=end, year=year - year % 100 + int(match["until"])))
    return sorted(found, key=lambda day: day.start)


_STATED_SCALE = re.compile(
    rf"(?i)(?<![\d.] )\b(?P<word>{_BIG})s?\b(?! of (?!dollars|euros|pounds|u\.?s))|(?P<zeros>(?<![\d,.])['’]?000s?\b)"
    rf"|(?:[$€£]|\b(?:{_CODES})) ?(?P<short>k|mm?|mn|bn?)\b"
    r"|(?<![\d가-힣])(?P<korean>[십백천만억조]+) ?(?=원|명|달러|\))"
)
_UNIT_PLACE = re.compile(r"(?i)(?:[(\[,]|\b(?:in|of) |단위 ?[:：]?|^)\s*")


def measure(*headings: str) -> Measure:
    """The scale and unit that headings give their cells. Pass the nearest first: a column's, and then the caption."""
    scale, unit = _ONE, ""
    for heading in headings:
        heading = re.sub(r"(?i)\bexcept\b[^)\n]*", "", heading)
        stated, own_unit = _STATED_SCALE.search(heading), _heading_unit(heading)
        if stated and scale == 1 and unit not in _UNSCALED:
            word = (stated["word"] or stated["short"] or "k").lower()
            power = sum(map(_KOREAN_POWERS.__getitem__, stated["korean"] or "")) or (_POWERS | _SHORT_POWERS)[word]
            scale = Decimal(10**power)
        unit = unit or own_unit
    return Measure(scale, unit)


def _heading_unit(heading: str) -> str:
    if sign := re.search(rf"{_SIGN}(?! ?\d)(?![A-Za-z]{{3}})", heading):
        return _currency(sign[0])
    heading = _STATED_SCALE.sub(" ", heading)
    for place in _UNIT_PLACE.finditer(heading):
        unit, end = _unit(heading, place.end())
        alone = re.match(r"\s*(?:[)\],]|$|in\b)", heading[end:])
        # A column headed "Year" or "Day" says when, and one headed "Days" how long.
        if unit and alone and heading[place.end() : end].strip().lower() not in ("year", "month", "week", "day", "x"):
            return unit
    return "%" if re.search(r"(?i)(?<!\d)%|\bpercent(?:age)?\b", heading) else ""


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    letters = list(text) if spans else []
    for start, end in spans:
        letters[start:end] = "\0" * (end - start)
    return "".join(letters) or text


def _date(match: re.Match[str]) -> Date | None:
    parts = {name: part.lower() for name, part in match.groupdict().items() if part}
    numbers = {
        name: int(part) if part.isdigit() else _PLACES.get(part) or _MONTHS.index(part[:3]) + 1
        for name, part in parts.items()
    }
    year, month, day = numbers.get("year"), numbers.get("month"), numbers.get("day")
    if "first" in numbers:
        day, month = numbers["first"], numbers["second"]
        day, month = (month, day) if month > 12 else (day, month)
        if not (0 < month <= 12 and 0 < day <= 31):
            return None
    return Date(
        start=match.start(),
        end=match.end(),
        year=year if year is None or year > 99 else year + (2000 if year < 70 else 1900),
        month=month,
        day=day,
        quarter=numbers.get("quarter"),
        either_order="first" in numbers and "." not in match[0] and day != month and (day or 0) <= 12,
    )


def _time(match: re.Match[str]) -> Quantity:
    if match["named"]:
        hour, minute = (0 if match["named"].lower() in ("midnight", "자정") else 12), 0
    else:
        hour = int(match["hour"])
        minute = int(match["minute"] or match["clock"] or match["bun"] or (30 if match["ban"] else 0))
        if half := (match["m"] or match["half"] or "").lower():
            hour = hour % 12 + 12 * (half in ("p", "오후"))
    return Quantity(start=match.start(), end=match.end(), value=Decimal(hour % 24 * 60 + minute), kind="time")


def _amounts(text: str) -> Iterator[Quantity]:
    at = 0
    while match := _NUMBER.search(text, at):
        found = _in_digits(match) if match["digits"] else _in_words(match)
        at = max(found.end if found else 0, match.end())
        if found:
            yield found


def _in_digits(match: re.Match[str]) -> Quantity | None:
    text, end, digits = match.string, match.end(), match["digits"]
    start = match.start("sign") if match["sign"] else match.start("digits")
    if len(digits) > 40:
        return None
    if re.fullmatch(r"[\d.]+,\d\d?|\d+(?:\.\d{3})+,\d+|\d+(?:\.\d{3}){2,}", digits) or (
        re.fullmatch(r"[1-9]\d*\.\d{3}", digits) and re.match(r" ?(?:€|EUR)(?! ?\d)", text[end : end + 6])
    ):
        digits = digits.replace(".", "").replace(",", ".")
    digits = re.sub(r"[^\d.]", "", digits)
    found = Quantity(start=start, end=end, value=Decimal(digits), precision=_ONE.scaleb(-len(digits.partition(".")[2])))
    if ordinal := _ORDINAL.match(text, end):
        return replace(found, end=ordinal.end(), kind="ordinal")
    if re.search(r"(?<![가-힣])제 ?$", text[max(start - 3, 0) : start]):
        return replace(found, kind="ordinal")
    closed = _CLOSED.match(text, end) if match["outer"] or match["inner"] == "(" else None
    if closed and digits.isdigit() and len(digits) < 3 and not match["sign"] and closed[0] == ")":
        alone = text.strip() == text[match.start() : closed.end()]
        if not alone and not text.startswith("%", closed.end()):
            return None  # An item's number, or a footnote's.
    if closed:
        found = replace(found, start=match.start(), end=end + (closed[0] == ")"))
    found = _measured(found, text, _currency(match["sign"]) if match["sign"] else "")
    # In a sentence, "(12%)" and "($5)" are asides.
    aside = text[end : end + 1] == "%" or (match["outer"] and match["sign"])
    is_loss = closed and (not aside or text.strip() == text[match.start() : closed.end()])
    if match["minus"] or match["inner"] in ("-", "−") or is_loss:
        return replace(found, start=match.start(), value=-found.value)
    return found


def _in_words(match: re.Match[str]) -> Quantity | None:
    text, (start, end) = match.string, match.span()
    if match["idiom"]:
        count, unit = _IDIOMS[match["idiom"].lower()]
        return Quantity(start=start, end=end, value=Decimal(count), unit=unit)
    words = re.findall(r"\w+", match[0].lower())
    if match["place"]:
        if re.search(r"(?i)\b(?:per|a|one) $", text[max(start - 5, 0) : start]):
            return None
        place = sum(map((_WORDS | _PLACES).__getitem__, words))
        return Quantity(start=start, end=end, value=Decimal(place), kind="ordinal")
    total, group, scale = 0, 0, 1
    for word in words:
        if word == "hundred":
            group = max(group, 1) * 100
        elif word in _POWERS:
            scale = 10 ** _POWERS[word]
            total, group = total + max(group, 1) * scale, 0
        else:
            group += (_WORDS | _NATIVE).get(word, 0)
    scale = 1 if group else scale
    restated = _RESTATED.match(text, end)
    found = Quantity(
        start=start,
        end=restated.end() if restated else end,
        value=Decimal(total + group),
        precision=Decimal(scale),
        scale=Decimal(scale),
    )
    found = _measured(found, text, "")
    # "One of them" and "no one" count nothing.
    return None if words == ["one"] and found.end == end else found


def _measured(found: Quantity, text: str, currency: str) -> Quantity:
    """With the fraction, scale and unit that follow it."""
    if half := _FRACTION.match(text, found.end):
        found = replace(found, end=half.end(), value=found.value + Decimal("0.5"), precision=Decimal("0.1"))
    elif share := _SHARE.match(text, found.end):
        parts = int(share[2]) if share[2] else (_PLACES | {"half": 2, "quarter": 4})[share[1].lower()]
        if found.value < parts:
            return replace(found, end=share.end(), value=round(found.value * 100 / parts, 2), unit="%")
    found = _scaled(found, text, bool(currency))
    unit, end = _unit(text, found.end + text.startswith("여", found.end))
    if currency:
        return replace(found, unit=currency, end=end if unit == currency else found.end)
    if unit == "day" and re.search(r"(?:영업|근무)일\s?(?:기준\s?)?$", text[max(found.start - 8, 0) : found.start]):
        unit = "working day"
    return replace(found, unit=unit, end=end) if unit else found


def _scaled(found: Quantity, text: str, is_money: bool) -> Quantity:
    short = _SHORT_SCALE.match(text, found.end)
    # Without a currency, 3M is a name and 5m a length.
    if short and not (is_money or short[1] == "k" or _unit(text, short.end())[0] in CURRENCIES):
        short = None
    if named := _SCALE.match(text, found.end) or short:
        scale = Decimal(10 ** (_POWERS | _SHORT_POWERS)[named[1].lower()])
        return replace(
            found, end=named.end(), value=found.value * scale, precision=found.precision * scale, scale=scale
        )
    korean = _KOREAN_SCALE.match(text, found.end)
    if not korean:
        return found
    # 1억 2천5백만: 십, 백 and 천 add up within a group, which 만, 억 or 조 then multiplies.
    pieces, end = [(found.value, korean[0].strip())], korean.end()
    while (more := _KOREAN_MORE.match(text, end)) and pieces[-1][1] and len(more[1]) < 6:
        number, last = Decimal(more[1].replace(",", "")), _KOREAN_POWERS[pieces[-1][1][-1]]
        smaller = number * 10 ** _KOREAN_POWERS.get(more[2][:1], 0) < 10**last
        if not smaller or not (more[2] or _unit(text, more.end())[0] in (*CURRENCIES, "person")):
            break
        pieces, end = [*pieces, (number, more[2])], more.end()
    total = group = Decimal(0)
    for number, signs in pieces:
        group += number * 10 ** sum(_KOREAN_POWERS[sign] for sign in signs if sign in "십백천")
        if large := sum(_KOREAN_POWERS[sign] for sign in signs if sign in "만억조"):
            total, group = total + group * 10**large, Decimal(0)
    scale = Decimal(10 ** sum(_KOREAN_POWERS[sign] for sign in pieces[-1][1]))
    precision = scale * (found.precision if len(pieces) == 1 else 1)
    return replace(found, end=end, value=total + group, precision=precision, scale=max(scale, Decimal(10)))


def _unit(text: str, at: int) -> tuple[str, int]:
    match = _UNIT.match(text, at)
    if not match or not match.lastindex:
        return "", at
    # After a space, one syllable is mostly the start of another word: "3 일시".
    if (
        re.fullmatch(r"\s[가-힣]", match[0])
        and re.match(r"[가-힣]", text[match.end() :][:1])
        and match[0][1] not in "원명엔"
    ):
        return "", at
    return match[1] or list(_UNITS)[match.lastindex - 2], match.end()


def _currency(sign: str) -> str:
    return next((code for code, spelling in _SIGNS.items() if re.fullmatch(spelling, sign)), sign)


def _range(low: Quantity, high: Quantity) -> tuple[Quantity, Quantity]:
    """In "$5-10 million" and "3 to 5 days", what is written once holds for both ends."""
    if low.kind != "amount" or high.kind != "amount" or (low.unit and low.unit not in CURRENCIES):
        return low, high
    fits = low.value * high.scale <= high.value
    return Measure(high.scale if fits else _ONE, high.unit).of(low), replace(high, unit=high.unit or low.unit)
