"""Telling the model the date, so that "last month" means something."""

import re
from datetime import date

from citewell.agent.answers.requests import Request

_MONTHS = "january|february|march|april|june|july|august|september|october|november|december|(?:in|for|since|of) may"
_FROM_TODAY = re.compile(
    r"(?i)\b(?:today|tonight|yesterday|tomorrow|now|ago|so far|to[- ]date|[ymq]td|current(?:ly)?|recent(?:ly)?|latest"
    r"|upcoming|soon|overdue|due|expir\w+|how old|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
    r"|\b(?:last|this|next|past|previous|coming|in|within) (?:\w+ ){0,2}?(?:day|week|weekend|month|quarter|year)s?\b"
    rf"|\b(?:{_MONTHS}|q[1-4])\b(?!\W+(?:\d\d?\w*\W+|of |fy ?)?\d{{4}})"
    r"|오늘|어제|내일|모레|지난|이번|다음 ?(?:주|달|분기)|올해|금년|작년|내년|전월|최근|현재|[월화수목금토일]요일"
    r"|(?<!년 )(?<![년\d])\d{1,2}월"
)


def today_for(request: Request, *others: str) -> list[str]:
    """Only if the request or `others` count from today, since a small model filters by any date that it sees."""
    if not any(map(_FROM_TODAY.search, (request.query.text, *others))):
        return []
    asked_of = f" The request is about how things stood on {request.query.as_of}." * request.dated
    return [f"Today is {date.today():%A, %Y-%m-%d}.{asked_of}"]
