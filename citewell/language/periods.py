"""The time that a question asks about: "in June 2022", "last year", "2023년 3월에"."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from citewell.language.quantities import Date, dates, quantities

Grain = Literal["year", "quarter", "month", "day"]

_LEAD = re.compile(
    r"(?i)(?:\b(?:back in|as (?:of|at)|at the (?P<edge>start|beginning|end) of|(?P<before>before|prior to)"
    r"|(?:in|during)(?: (?P<part>early|late|mid))?|on|at|for)(?: the)?[ -])$"
)
_NAMES_EDITION = re.compile(r"(?i)(?: \w+){0,2}? (?:policy|version|edition|rules|handbook|terms|price list)\b")
_KOREAN_TAIL = re.compile(r"도?(?: ?(?:당시|기준|현재))?(?:에는|에도|에|으로는|으로|의|엔|은|는)?(?![가-힣])")
_OPEN_ENDED = re.compile(r"(?i)\b(?:since|after|until|till|by|from|to|into|than|between|through|of|for)(?: the)? $")
_KOREAN_OPEN_ENDED = re.compile(r" ?(?:부터|까지|이후|이전|이래|보다|대비|으로 이월)")
_ABOUT_THE_ASKER = re.compile(r"(?i)\b(?:joined|hired|born|started|employed|enrolled|graduated)\b[^,?]{0,25}$")
_OWN_STORY = re.compile(r"(?i)(?:^|[.,;] )(?:(?:hi|hello|so)\W+)?(?:I|we|my|our)\b[^.,;?]*$")
_ASKS_OF_TODAY = re.compile(
    r"(?i)[^.,;?]*[.,;] *(?:so |and )?(?:\w+ ){0,4}?(?:is|are|do|does|can|should|must)\b"
    r"(?![^?]*\b(?:then|at the time)\b)"
)
PAST_TENSE = re.compile(r"(?i)\b(?:was|were|did|had)\b")
_KOREAN_ABOUT_THE_ASKER = re.compile(r"\S* ?(?:입사|출생|태어)")
_RELATIVE = re.compile(
    r"(?i)\b(?P<way>last|this|next) (?P<unit>year|month|week)\b(?:['’]s)?"
    r"|(?:\blast |(?P<bare>(?<=\bin )))(?P<month>Jan(?:uary)?|Feb(?:ruary)?|March|April|May|June|July|Aug(?:ust)?"
    r"|Sept(?:ember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b(?!\.?,? (?:of |the )?\d| last)"
    r"|(?<!\d)(?P<yy>\d\d)년 ?(?P<mm>1[0-2]|[1-9])월"
    r"|\b(?P<count>an?|\w+) (?P<units>year|month|week|day)s? ago\b|\b(?P<yesterday>yesterday)\b|(?P<eoje>어제)"
    r"|(?P<hae>재작년|작년|지난 ?해|올해|금년|내년)(?: ?(?P<wol>1[0-2]|[1-9])월)?|(?P<dal>지난|이번|다음) ?달"
    r"|(?P<su>\d{1,2}) ?(?P<danwi>년|개월) ?전(?!까지)"
)
_STEPS = {"last": -1, "this": 0, "next": 1, "지난": -1, "이번": 0, "다음": 1}
_KOREAN_YEARS = {"재작년": -2, "작년": -1, "지난해": -1, "올해": 0, "금년": 0, "내년": 1}


@dataclass(frozen=True, kw_only=True)
class Period:
    first: date
    last: date
    grain: Grain
    start: int = 0
    end: int = 0
    """Where it stands in the question, with its preposition or particle."""
    relative: bool = False

    def day(self, today: date) -> date:
        """The day whose versions answer: the period's last, or today if it has not ended."""
        return today if self.first <= today <= self.last else self.last

    def is_named_by(self, written: Date) -> bool:
        """Whether a date in a document lies in this period. A bare year names only a year."""
        if written.year != self.first.year:
            return False
        month = written.month or (written.quarter and written.quarter * 3)
        return self.grain == "year" or bool(month and self.first.month <= month <= self.last.month)

    def label(self, *, korean: bool = False) -> str:
        day, quarter = self.first, (self.first.month + 2) // 3
        month = f"{calendar.month_name[day.month]} {day.year}"
        english = {"quarter": f"Q{quarter} {day.year}", "month": month, "day": f"{day.day} {month}"}
        within = {"quarter": f" {quarter}분기", "month": f" {day.month}월", "day": f" {day.month}월 {day.day}일"}
        return f"{day.year}년{within.get(self.grain, '')}" if korean else english.get(self.grain, str(day.year))

    def phrase(self, *, korean: bool = False) -> str:
        label = self.label(korean=korean)
        return f"{label}에" if korean else f"{'on' if self.grain == 'day' else 'in'} {label}"


def periods_in(question: str, today: date) -> list[Period]:
    """The times that the question is about. A bound ("since 2020") or a fact about the asker is none."""
    relative = list(_relative(question, today))
    written = [p for p in _written(question) if not any(r.start < p.end and p.start < r.end for r in relative)]
    found = [
        period
        for period in (*relative, *written)
        if not _ABOUT_THE_ASKER.search(question, 0, period.start)
        and not (_OWN_STORY.search(question, 0, period.start) and _ASKS_OF_TODAY.match(question, period.end))
        and not _KOREAN_ABOUT_THE_ASKER.match(question, period.end)
    ]
    return sorted(found, key=lambda period: period.start)


def _span_of(written: Date) -> Period | None:
    """The days that a date with a year stands for."""
    if written.year is None or (written.day and not written.month):
        return None
    try:
        if written.month and written.day:
            return _day(date(written.year, written.month, written.day))
    except ValueError:
        return None
    if written.month:
        return _months(written.year, written.month, 1, "month")
    if written.quarter:
        return _months(written.year, written.quarter * 3 - 2, 3, "quarter")
    return _months(written.year, 1, 12, "year")


def without(question: str, period: Period, instead: str = "") -> str:
    before, after = question[: period.start].rstrip(), question[period.end :].lstrip()
    said = " ".join(filter(None, [before, instead, after if before or instead else after.lstrip(", ")]))
    return re.sub(r" (?=[?,.])", "", said)


def _written(question: str) -> Iterator[Period]:
    joined_to = None
    for written in dates(re.sub(r"\bmay(?= \d)", "May", question)):
        period, start, end = _span_of(written), written.start, written.end
        if period is None or question[end - 1] == "s":
            continue
        lead, korean = _LEAD.search(question, 0, start), question[end - 1] in "년월일기"
        if korean and not _KOREAN_OPEN_ENDED.match(question, end):
            tail = _KOREAN_TAIL.match(question, end)
            end = tail.end() if tail else end
        elif lead:
            period, start = _narrowed(period, lead), lead.start()
        elif korean or not _stands_bare(question, written, joined_to):
            continue
        joined_to = end
        yield replace(period, start=start, end=end)


def _stands_bare(question: str, written: Date, earlier_end: int | None) -> bool:
    """ "The 2024 policy", "refund window 2024" or "in 2024 and 2026", but not "Office 2019"."""
    before, after = question[: written.start], question[written.end :]
    if earlier_end is not None and re.fullmatch(r"(?i),? ?(?:and|or|vs\.?|versus)? ", before[earlier_end:]):
        return True
    if _NAMES_EDITION.match(after) or question.startswith("FY", written.start):
        return True
    at_an_end = not before or (not after.strip("?. ") and before.split()[-1].islower())
    return at_an_end and not _OPEN_ENDED.search(before)


def _narrowed(period: Period, lead: re.Match[str]) -> Period:
    if lead["before"]:
        return _day(period.first - timedelta(1))
    if (lead["edge"] or "").lower() in ("start", "beginning"):
        return _day(period.first)
    month = {"early": 2, "mid": 6}.get((lead["part"] or "").lower())
    return _months(period.first.year, month, 1, "month") if month and period.grain == "year" else period


def _relative(question: str, today: date) -> Iterator[Period]:
    for match in _RELATIVE.finditer(question):
        start, end = match.span()
        lead = _LEAD.search(question, 0, start)
        bounded = _OPEN_ENDED.search(question, 0, start) or _KOREAN_OPEN_ENDED.match(question, end)
        # "In the last month of employment" and "the next year" count from something else than today.
        if re.search(r"(?i)\b(?:the|my|your|their|his|her|its) $", question[:start]) or (
            bounded and not re.search(r"(?i)(?:as|start|beginning|end) of $", question[:start])
        ):
            continue
        if period := _from_today(match, today):
            tail = _KOREAN_TAIL.match(question, end) if not match[0].isascii() else None
            period = _narrowed(period, lead) if lead else period
            yield replace(period, start=lead.start() if lead else start, end=tail.end() if tail else end, relative=True)


def _from_today(match: re.Match[str], today: date) -> Period | None:
    if match["way"] or match["dal"]:
        return _shifted(today, (match["unit"] or "month").lower(), _STEPS[(match["way"] or match["dal"]).lower()])
    if match["month"]:
        # "Is the office open in August?" is about any August.
        month = dates(f"{match['month'].title()} 2000")[0].month
        meant = match["bare"] is None or PAST_TENSE.search(match.string)
        return _months(today.year - (month >= today.month), month, 1, "month") if month and meant else None
    if match["yy"]:
        return _months(2000 + int(match["yy"]), int(match["mm"]), 1, "month")
    if match["hae"]:
        year = today.year + _KOREAN_YEARS[match["hae"].replace(" ", "")]
        return _months(year, int(match["wol"]), 1, "month") if match["wol"] else _months(year, 1, 12, "year")
    if match["yesterday"] or match["eoje"]:
        return _shifted(today, "day", -1)
    unit = (match["units"] or ("year" if match["danwi"] == "년" else "month")).lower()
    said = (match["count"] or match["su"]).lower()
    counts = [1] if said in ("a", "an") else [int(found.value) for found in quantities(f"{said} {unit}s")]
    if not counts or not 0 < counts[0] < 200:
        return None
    # A year ago is this time of that year, not its end.
    return _shifted(today, "month", -12 * counts[0]) if unit == "year" else _shifted(today, unit, -counts[0])


def _shifted(today: date, unit: str, steps: int) -> Period:
    if unit == "year":
        return _months(today.year + steps, 1, 12, "year")
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
        return _months(year, month + 1, 1, "month")
    return _day(today + timedelta(steps * (7 if unit == "week" else 1)))


def _day(day: date) -> Period:
    return Period(first=day, last=day, grain="day")


def _months(year: int, first: int, count: int, grain: Grain) -> Period:
    last = first + count - 1
    return Period(first=date(year, first, 1), last=date(year, last, calendar.monthrange(year, last)[1]), grain=grain)
