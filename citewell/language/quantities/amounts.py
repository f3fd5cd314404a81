"""Amounts, ordinals and times of day."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from citewell.language.quantities.days import dates
from citewell.language.quantities.values import ONE, Measure, Quantity
from citewell.language.quantities.words import (
    BIG,
    CODE,
    CODES,
    CURRENCIES,
    IDIOMS,
    KOREAN_POWERS,
    KOREAN_SCALE,
    NATIVE,
    PLACES,
    POWERS,
    SCALE,
    SHORT_POWERS,
    SHORT_SCALE,
    SIGN,
    TENS,
    WORDS,
    blanked,
    currency_of,
    unit_at,
)

_DIGITS = (
    r"\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}(?![\d.]*\d)|[1-9]\d{0,2}\.\d{3}(?= ?(?:€|EUR)(?! ?\d))"
    rf"|(?<![\d.,] )\d{{1,3}}(?: \d{{3}})+(?:[.,]\d\d)?(?= ?(?:€|{CODES}|(?i:euros?))(?![A-Za-z]| ?\d))"
    r"|\d{1,3}(?:(?:,\d\d)*,\d{3}|['’\u00a0\u202f\u2009]\d{3})+(?!\d)(?:\.\d+)?"
    r"|(?<![\d,])\d+,\d\d?(?![\d,])|\d+(?:\.\d+)?|(?<![\w.)])\.\d+"
)
_WORD = "|".join(sorted(WORDS, key=len, reverse=True))


_NUMBER = re.compile(
    r"(?P<note>\^\(?[-−]?\d+(?:[,–-]\d+)*)"
    rf"|(?P<minus>(?<![\w%)])(?<![\d%] )[-−△▲](?=\S))?(?P<outer>\()?(?:(?P<sign>{SIGN})\s{{0,2}})?"
    rf"(?P<inner>[-−]?(?<=[^\w\s][-−])|\()?(?P<digits>{_DIGITS})"
    rf"|(?i:\b(?P<idiom>{'|'.join(IDIOMS)})(?![a-z])"
    rf"|\b(?P<place>(?:(?:{TENS.replace(' ', '|')})[- ])?(?:{'|'.join(PLACES)}))\b"
    rf"|\b(?P<words>(?:{_WORD}|an?(?= (?:{BIG})))\b"
    rf"(?:(?<=ty)[- ](?:{_WORD})\b| (?:{BIG})\b(?:(?: and)? (?:{_WORD})\b)?)*))"
    rf"|\b(?P<native>{'|'.join(NATIVE)}) ?(?=명|달|시간|차례|배\b|주\b|살\b)"
)


_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "^()+")
_EXPONENT = r"(?:\^[-−+]?\d\d?(?!\d|,\d)|\^\([-−+]?\d\d?\)|⁻?[⁰¹²³⁴-⁹]{1,2})"
_TIMES_TEN = re.compile(rf" ?[×x*·] ?10({_EXPONENT})")
_POWER = re.compile(_EXPONENT)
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


def quantities(text: str) -> list[Quantity]:
    """The amounts, ordinals and times of day, in order. Each end of a range is one. Dates and codes are left out."""
    text = blanked(text, [(day.start, day.end) for day in dates(text)])
    text = blanked(text, [code.span() for code in CODE.finditer(text)])
    times = [_time(match) for match in _TIME.finditer(text)]
    text = blanked(text, [(time.start, time.end) for time in times])
    found = list(_amounts(text))
    for at in reversed(range(len(found) - 1)):
        if _RANGE.fullmatch(text, found[at].end, found[at + 1].start):
            found[at : at + 2] = _range(found[at], found[at + 1])
    return sorted([*found, *times], key=lambda quantity: quantity.start)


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
        found = None if match["note"] else _in_digits(match) if match["digits"] else _in_words(match)
        at = max(found.end if found else 0, match.end())
        if found:
            yield found


def _in_digits(match: re.Match[str]) -> Quantity | None:
    text, end, digits = match.string, match.end(), match["digits"]
    start = match.start("sign") if match["sign"] else match.start("digits")
    if len(digits) > 40:
        return None
    if re.fullmatch(r"[\d. ]+,\d\d?|\d+(?:\.\d{3})+,\d+|\d+(?:\.\d{3}){2,}", digits) or (
        re.fullmatch(r"[1-9]\d*\.\d{3}", digits) and re.match(r" ?(?:€|EUR)(?! ?\d)", text[end : end + 6])
    ):
        digits = digits.replace(".", "").replace(",", ".")
    digits = "".join(char for char in digits if char.isdecimal() or char == ".")
    found = Quantity(start=start, end=end, value=Decimal(digits), precision=ONE.scaleb(-len(digits.partition(".")[2])))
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
    found = _with_power(found, text, is_money=bool(match["sign"]))
    found = _measured(found, text, currency_of(match["sign"]) if match["sign"] else "")
    # In a sentence, "(12%)", "($5)" and "Iron Maiden (138.60)" are asides.
    after_name = re.search(r"(?<=. )[A-Z]\w* $", text[max(match.start() - 30, 0) : match.start()])
    aside = text[end : end + 1] == "%" or (match["outer"] and (match["sign"] or after_name))
    is_loss = closed and (not aside or text.strip() == text[match.start() : closed.end()])
    if match["minus"] or match["inner"] in ("-", "−") or is_loss:
        return replace(found, start=match.start(), value=-found.value)
    return found


def _with_power(found: Quantity, text: str, *, is_money: bool) -> Quantity:
    """`3 × 10^8`, `10^-6` and `2^16`. After any other number, as in `$250^1`, raised digits are a footnote's mark."""
    if times := _TIMES_TEN.match(text, found.end):
        scale = Decimal(10) ** int(times[1].translate(_RAISED))
        return replace(found, end=times.end(), value=found.value * scale, precision=found.precision * scale)
    if not is_money and found.value in (2, 10) and (power := _POWER.match(text, found.end)):
        value = found.value ** int(power[0].translate(_RAISED))
        return replace(found, end=power.end(), value=value, precision=min(value, ONE))
    return found


def _in_words(match: re.Match[str]) -> Quantity | None:
    text, (start, end) = match.string, match.span()
    if match["idiom"]:
        count, unit = IDIOMS[match["idiom"].lower()]
        return Quantity(start=start, end=end, value=Decimal(count), unit=unit)
    words = match[0].lower().replace("-", " ").split()
    if match["place"]:
        if re.search(r"(?i)\b(?:per|a|one) $", text[max(start - 5, 0) : start]):
            return None
        place = sum(map((WORDS | PLACES).__getitem__, words))
        return Quantity(start=start, end=end, value=Decimal(place), kind="ordinal")
    total, group, scale = 0, 0, 1
    for word in words:
        if word == "hundred":
            group = max(group, 1) * 100
        elif word in POWERS:
            scale = 10 ** POWERS[word]
            total, group = total + max(group, 1) * scale, 0
        else:
            group += (WORDS | NATIVE).get(word, 0)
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
        parts = int(share[2]) if share[2] else (PLACES | {"half": 2, "quarter": 4})[share[1].lower()]
        if found.value < parts:
            return replace(found, end=share.end(), value=round(found.value * 100 / parts, 2), unit="%")
    found = _scaled(found, text, bool(currency))
    unit, end = unit_at(text, found.end + text.startswith(("여", "+"), found.end))
    if currency:
        return replace(found, unit=currency, end=end if unit == currency else found.end)
    if unit == "day" and re.search(r"(?:영업|근무)일\s?(?:기준\s?)?$", text[max(found.start - 8, 0) : found.start]):
        unit = "working day"
    return replace(found, unit=unit, end=end) if unit else found


def _scaled(found: Quantity, text: str, is_money: bool) -> Quantity:
    short = SHORT_SCALE.match(text, found.end)
    # Without a currency, 3M is a name and 5m a length.
    if short and not (is_money or short[1] == "k" or unit_at(text, short.end())[0] in CURRENCIES):
        short = None
    if named := SCALE.match(text, found.end) or short:
        scale = Decimal(10 ** (POWERS | SHORT_POWERS)[named[1].lower()])
        return replace(
            found, end=named.end(), value=found.value * scale, precision=found.precision * scale, scale=scale
        )
    korean = KOREAN_SCALE.match(text, found.end)
    if not korean:
        return found
    # 1억 2천5백만: 십, 백 and 천 add up within a group, which 만, 억 or 조 then multiplies.
    pieces, end = [(found.value, korean[0].strip())], korean.end()
    while (more := _KOREAN_MORE.match(text, end)) and pieces[-1][1] and len(more[1]) < 6:
        number, last = Decimal(more[1].replace(",", "")), KOREAN_POWERS[pieces[-1][1][-1]]
        smaller = number * 10 ** KOREAN_POWERS.get(more[2][:1], 0) < 10**last
        if not smaller or not (more[2] or unit_at(text, more.end())[0] in (*CURRENCIES, "person")):
            break
        pieces, end = [*pieces, (number, more[2])], more.end()
    total = group = Decimal(0)
    for number, signs in pieces:
        group += number * 10 ** sum(KOREAN_POWERS[sign] for sign in signs if sign in "십백천")
        if large := sum(KOREAN_POWERS[sign] for sign in signs if sign in "만억조"):
            total, group = total + group * 10**large, Decimal(0)
    scale = Decimal(10 ** sum(KOREAN_POWERS[sign] for sign in pieces[-1][1]))
    precision = scale * (found.precision if len(pieces) == 1 else 1)
    return replace(found, end=end, value=total + group, precision=precision, scale=max(scale, Decimal(10)))


def _range(low: Quantity, high: Quantity) -> tuple[Quantity, Quantity]:
    """In "$5-10 million" and "3 to 5 days", what is written once holds for both ends."""
    if low.kind != "amount" or high.kind != "amount" or (low.unit and low.unit not in CURRENCIES):
        return low, high
    fits = low.value * high.scale <= high.value
    return Measure(high.scale if fits else ONE, high.unit).of(low), replace(high, unit=high.unit or low.unit)
