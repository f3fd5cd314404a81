"""Distinctions that make two values the values of different things: for whom, on what basis, at which step."""

import re
from dataclasses import dataclass
from typing import Self

from citewell.context.disputes.facts import Given
from citewell.context.disputes.headings import qualifiers
from citewell.context.disputes.sought import Sought
from citewell.context.disputes.words import senses

_SOMEONE = re.compile(r"(?i)\b(?:i|my|you|your|employees?|staff)\b|직원")


@dataclass(frozen=True)
class _Facet:
    choices: tuple[re.Pattern[str], ...]
    has_usual: bool
    """Whether the first choice is what a text means when it names none."""

    def in_(self, *texts: str) -> set[int]:
        """The choices of the first text that makes any."""
        found = ({at for at, choice in enumerate(self.choices) if choice.search(text)} for text in texts)
        return next(filter(None, found), set())


def _facet(*choices: str, has_usual: bool = False) -> _Facet:
    return _Facet(tuple(re.compile(rf"(?i)(?<![a-z-])(?:{choice})s?(?![a-z])") for choice in choices), has_usual)


def _unusual(*choices: str) -> _Facet:
    return _facet("(?!)", *choices, has_usual=True)


def _per(unit: str, adverb: str, korean: str) -> str:
    return rf"(?:per|an?|each|every) (?:working |calendar )?(?:{unit})|(?<=\w/)(?:{unit})|{adverb}|{korean}"


_FOR_WHOM = _facet(
    "full[- ]time|permanent|정규직|전일제",
    "part[- ]time(?:r)?|시간제|파트타임",
    "contractor|freelancer|temporary (?:staff|worker|employee)|agency (?:staff|worker)|계약직|프리랜서",
    "intern|apprentice|trainee|인턴(?!.?넷)",
    "visitor(?! info)|guest(?! house)|방문객",
    "student|학생",
    "executive(?! summary| officer)|(?<!임직)임원",
    has_usual=True,
)
_STEP = _facet(
    "accepted|requested|request|return|returned|submit(?:ted)?|window|claimed|신청|접수",
    "(?:is|are|be) (?:paid|processed|issued|credited|reimbursed)|processing|take|appear|입금|처리",
)
_FACETS = (
    _FOR_WHOM,
    _facet(
        "annual leave|vacation|holiday|연차",
        "sick(?:ness)?|병가",
        "maternity|출산",
        "paternity|배우자",
        "parental|육아",
        "bereavement|compassionate|경조",
        "sabbatical",
    ),
    _unusual("unpaid|무급"),
    _unusual("free(?! (?:plan|tier|to))|waived|무료|면제"),
    _unusual("express|expedited|overnight|특급"),
    _facet("domestic|국내", "international|overseas|abroad|해외|국외"),
    _facet(
        "basic|starter plan",
        "standard (?:plan|tier)",
        "premium",
        "pro|professional",
        "enterprise",
        "free (?:plan|tier)",
    ),
    _facet("bronze", "silver", "gold", "platinum"),
    _facet("critical|urgent", "high", "medium|normal", "low"),
    _facet("production", "staging", "development|sandbox"),
    _facet("breakfast|아침|조식", "lunch|점심|중식", "dinner|저녁|석식"),
    _facet("weekday|평일", "weekend|주말"),
    _facet("summer|하절기", "winter|동절기"),
    _facet(
        _per("hour|hr", "hourly", r"시간당|시급|(?<!\d)1시간(?=에? \d)"),
        _per("day|night", "daily|nightly|per diem", r"하루|일일|매일|(?<!\d)1(?:박|일(?=[당에]? \d))"),
        _per("week", "weekly", r"매주|주당|(?<!\d)1주일?(?=에 \d)|주(?= ?\d)"),
        _per("month|mo", "monthly", r"매월|매달|월간|(?<!\d)1개월(?=[당에]? \d)|(?<!\w)월(?= ?\d)"),
        _per("quarter", "quarterly", "분기별"),
        _per(
            "year|yr|annum",
            "yearly|annually|annual(?! leave| report)",
            r"매년|연간|(?<!\d)1년(?=에 \d)|(?<!\w)연(?= ?\d)",
        ),
    ),
    _facet("(?:per|an?) mile", "(?:per|an?) (?:km|kilomet(?:re|er))"),
    _facet("per (?:person|user|employee|head|seat)", "per (?:team|department|household|family|company|room)"),
    _facet("gross|before tax|pre-tax|세전", "net|after tax|세후", "operating|영업(?!일)"),
    _facet("(?<!non.)gaap|ifrs|reported", "adjusted|non.gaap|underlying|pro forma|organic|조정", has_usual=True),
    _facet("basic", "diluted"),
    _facet(
        r"(?:excl\w*\.?|ex\.?|without|before|plus|net of) (?:of )?(?:vat|gst|tax)"
        r"|(?:vat|tax) excluded|부가세 ?(?:별도|제외)",
        r"(?:incl?\w*\.?|with|after) (?:of )?(?:vat|gst|tax)|(?:vat|tax) included|부가세 ?포함",
    ),
    _facet(
        "minimum|min|at least|no less than|lowest|최소|최저", "maximum|max|at most|up to|no more than|highest|최대|최고"
    ),
    _unusual("averaged?|median|평균"),
    _unusual("target|forecast|budgeted|projected|guidance|goal|목표|예상|전망"),
    _unusual(r"carr\w+[- ](?:\w+ ){0,4}(?:over|forward)|carry-?over|roll\w*[- ]?over|이월"),
    _unusual(r"extend(?:ed)?|extension|additional|extra|연장|추가"),
    _unusual(r"(?:increas|decreas|reduc|declin)\w+ (?:\w+ )?(?:by|of)|(?:rose|fell|grew|up|down) by|growth|증가|감소"),
    _unusual(r"notice(?<!privacy notice)|in advance|ahead|beforehand|사전|(?<=[일주월] )전까지"),
    _facet(
        r"start(?:ed)?|begin|began|opens|opening|시작|개시",
        r"end(?:ed)?|close|closed|closing|finish(?:ed|es)?|종료|마감",
    ),
    _facet("respon(?:d|se)|reply|응답", "resol(?:ved?|ution)|해결"),
    _STEP,
    _facet("every|made|taken|run", "kept|keep|retain(?:ed)?|retention|stored|보관"),
)


def differ(sought: Sought, mine: Given, theirs: Given, *, read: bool) -> bool:
    question, sides = sought.asked.text, (_Texts.of(mine), _Texts.of(theirs))
    for facet in _FACETS:
        first, second = (facet.in_(side.clause, side.sections, side.title) for side in sides)
        if first and second and first.isdisjoint(second):
            return True
        # A reader takes the day that a claim is paid for the day that it is due.
        has_usual = facet.has_usual or (read and facet is _STEP)
        for own, other in (sides, sides[::-1]) if has_usual and (first or second) else ():
            # A title such as "Visitor guide" says who reads it as often as whom it is about.
            is_meant = facet.in_(question) or (facet is _FOR_WHOM and _SOMEONE.search(f"{question} {own.sentence}"))
            title = own.title if is_meant else qualifiers(own.title, sought.topic | senses(other.title))
            made = facet.in_(own.clause, own.sections, title)
            if made and 0 not in made and not facet.in_(other.sentence, other.sections, other.title):
                return True
    return False


@dataclass(frozen=True)
class _Texts:
    clause: str
    sentence: str
    sections: str
    title: str

    @classmethod
    def of(cls, given: Given) -> Self:
        (start, end), value, text, title = given.span, given.value, given.fact.text, given.fact.title
        sections = " ".join(heading for heading in given.fact.headings if heading != title)
        # Without the value, since "free" and "monthly" can be values as well as distinctions.
        return cls(f"{text[start : value.start]}0 {text[value.end : end]}", text, sections, title)
