"""The words and signs for numbers, scales and units."""

import re

from citewell.language.language import is_korean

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
    "km2": r"(?:square|sq\.?) (?:kilomet(?:er|re)s?|km)|km\^?[2²]|㎢",
    "mi2": r"(?:square|sq\.?) (?:miles?|mi)",
    "m2": r"(?:square|sq\.?) (?:met(?:er|re)s?|m)|m\^?[2²]|㎡|제곱미터",
    "ft2": r"(?:square|sq\.?) (?:feet|foot|ft)|ft(?:\^2|²)",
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


POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SHORT_POWERS = {"k": 3, "m": 6, "mm": 6, "mn": 6, "mio": 6, "b": 9, "bn": 9, "tn": 12}
KOREAN_POWERS = {"십": 1, "백": 2, "천": 3, "만": 4, "억": 8, "조": 12}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {word: 10 * n for n, word in enumerate(TENS.split(), 2)}
PLACES = {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
NATIVE = dict(zip(("한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"), range(1, 11), strict=True))
IDIOMS = {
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

CODES = "|".join(sorted(CURRENCIES))
SIGN = rf"(?:{'|'.join(_SIGNS.values())}|\b(?:{CODES}))"
_UNIT = re.compile(
    rf"(?:\s|-)?(?:(?-i:({CODES})(?! ?\d))|{'|'.join(f'({name})' for name in _UNITS.values())})"
    r"(?:(?<![a-z])|(?![a-z]))",
    re.IGNORECASE,
)


BIG = "|".join(POWERS)


SCALE = re.compile(rf"(?i)[\s-]?({BIG}|bn|mn|mio|tn)s?(?![a-z])")
SHORT_SCALE = re.compile(r"(?i)(k|mm?|b)(?![a-z\d])")
KOREAN_SCALE = re.compile(
    r"(?:[십백천]| ?(?:만(?!큼|족|료|기)|억|조(?!항|건|치|의)))[십백천만억조]*| [십백천]+[만억]?(?= ?[원명])"
)


CODE = re.compile(
    r"(?:https?://|www\.)[^\s<>]+|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    rf"|(?<![A-Za-z\d])(?!(?:{CODES}|FY|CY)'?\d|[Q][1-4](?!\d)|[1-4]Q|(?i:mid|pre|post|early|late|top|over|under)-)"
    r"(?:[A-Za-z]+(?:[-_][A-Z]+)*[-_]?\d[A-Za-z\d]*(?:[-_.][A-Z]*\d[A-Za-z\d]*)*"
    r"|(?<![$€£.,])(?:\d{1,4}\([a-zK]\)|40[13][kKb]\b)"
    r"|\d{1,3}(?:\.\d{1,3})+\.\d{1,2}(?!,?\d)|\d{1,4}(?:-\d{2,4}){2,}|(?<![$€£.,])\d{1,2}-?[A-Z](?![A-Za-z\d]))"
)
"""Links, addresses, versions, telephone numbers and codes such as ORA-00942 or B4, whose digits count nothing."""


def blanked(text: str, spans: list[tuple[int, int]]) -> str:
    letters = list(text) if spans else []
    for start, end in spans:
        letters[start:end] = "\0" * (end - start)
    return "".join(letters) or text


def unit_at(text: str, at: int) -> tuple[str, int]:
    match = _UNIT.match(text, at)
    if not match or not match.lastindex:
        return "", at
    # After a space, one syllable is mostly the start of another word: "3 일시".
    is_syllable = len(match[0]) == 2 and match[0][0].isspace() and is_korean(match[0])
    if is_syllable and is_korean(text[match.end() : match.end() + 1]) and match[0][1] not in "원명엔":
        return "", at
    return match[1] or list(_UNITS)[match.lastindex - 2], match.end()


def currency_of(sign: str) -> str:
    return next((code for code, spelling in _SIGNS.items() if re.fullmatch(spelling, sign)), sign)
