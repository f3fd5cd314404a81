"""Units, as headings, titles and the signs beside numbers state them."""

import re

_CODES = (
    "USD|EUR|GBP|JPY|KRW|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|TWD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|SAR|THB|VND"
    "|IDR|MYR|RUB|ILS"
)
CURRENCY = rf"(?:US|CA|AU|NZ|HK|NT|[ACRS])?\$|[€£¥₩₹₽₺₫฿₪]|{_CODES}"
_MONEY = (
    rf"{CURRENCY}|(?:U\.?S\.? )?dollars|euros?|pounds|won|yen|(?:천|만|백만|천만|억|십억|조)? ?(?:원|달러)|円|元|kr|zł"
)
_SCALE = r"thousands?|millions?|billions?|['’]?000s?|mn|mm|bn|[kmb]"
_MEASURE = (
    r"%p?|‰|percent|pct|bps|[mk]?g|t|tons?|tonnes?|lbs?|oz|[mck]?m[23²³]?|mi|miles|ft|sq ?(?:ft|mi|km|m)|ha|m?l"
    r"|[kmg]?wh?|[kmgt]b|°[cf]|km/h|mph|ms|secs?|seconds|mins?|minutes|h|hrs?|hours?|days?|weeks?|months?|years?"
    r"|pcs|ea|units|천?(?:개|명|건|대|톤|주)|회|시간|개월|일|점|평"
)
UNIT = rf"(?:{_MONEY})(?: ?(?:{_SCALE}))?(?: ?/ ?\w+)?|(?:{_SCALE})(?: (?:of )?(?:{_MONEY}|{_MEASURE}))?|{_MEASURE}"

_ALONE = re.compile(rf"[(\[]?(?:in )?({UNIT})[)\]]?", re.I)
# "(b)" marks a footnote, or names a column for a formula such as "(A-B)".
_BRACKETED = re.compile(rf"[(\[](?!b[)\]])(?:[^()\[\]]{{0,40}}[ ,])??(?:in )?({UNIT})(?:, [^()\[\]]*)?[)\]]", re.I)
_ENDING = re.compile(
    rf"(?:(?:, | in )({UNIT})|[ _]((?:{CURRENCY})(?: ?(?:{_SCALE}))?|kg|km|cm|kwh|pct|percent)|(%))$|^(%) ", re.I
)
_DECLARED = re.compile(r"(?:단위|\bunits?|\bcurrency) ?: ?([^()\[\]]{1,40})", re.I)
_PHRASE = re.compile(
    rf"\bin ((?:{_MONEY})(?: ?(?:{_SCALE}))?|(?:thousands|millions|billions)(?: of (?:{_MONEY}|{_MEASURE}))?)(?!\w)",
    re.I,
)
_MONEY_IN = re.compile(rf"({_MONEY}) in (thousands|millions|billions)", re.I)
_SCALE_FIRST = re.compile(rf"({_SCALE}) (?:of )?(.+)", re.I)
_SCALE_ALONE = re.compile(_SCALE, re.I)
_IS_MONEY = re.compile(_MONEY, re.I)
_CODE = re.compile(rf"\b(?:{_CODES})\b", re.I)
_LONGEST = 300


def bare_unit(text: str) -> str:
    """The unit that is all of the text, as in a row of units under the headings."""
    match = _ALONE.fullmatch(text)
    return _spelled(match[1]) if match else ""


def heading_unit(heading: str) -> str:
    if stated := title_unit(heading):
        return stated
    match = _ENDING.search(heading[-_LONGEST:])
    return _spelled(next(filter(None, match.groups()))) if match else ""


def title_unit(title: str) -> str:
    title = title[:_LONGEST]
    if declared := _DECLARED.search(title):
        # Of "단위: 백만원, %", the first is for the columns that state none.
        return _spelled(re.split(r", ?(?!\d)", declared[1])[0].strip())
    if match := _MONEY_IN.search(title):
        return _spelled(f"{match[1]} {match[2]}")
    match = _PHRASE.search(title) or _BRACKETED.search(title)
    return _spelled(match[1]) if match else ""


def combined(beside: str, heading: str, title: str) -> str:
    """A column's unit, from the sign beside its numbers, its heading and its table's title."""
    own = beside if beside == "%" else heading or beside
    if is_money(beside) and _SCALE_ALONE.fullmatch(heading):
        return f"{beside} {heading}"
    if is_money(own) and _SCALE_ALONE.fullmatch(title):
        return f"{own} {title}"
    if is_money(own) and not heading and _IS_MONEY.search(title):
        return title
    return own or title


def is_money(unit: str) -> bool:
    return bool(_IS_MONEY.fullmatch(unit))


def _spelled(unit: str) -> str:
    if match := _SCALE_FIRST.fullmatch(unit):
        unit = f"{match[2]} {match[1].lower()}"
    return _CODE.sub(lambda code: code[0].upper(), unit)
