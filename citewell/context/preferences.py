"""Lasting preferences in a user's own words, and how a model is told of them."""

import re
from collections.abc import Iterable

from citewell.core.learning import Preference
from citewell.core.sentences import sentences

_LASTING = re.compile(
    r"(?i)^\W*(?:(?:and|also|please),? )*(?:always|from now on|in (?:the )?future|going forward|by default|remember"
    r"|I(?: would|['’]d)? (?:always |generally )?prefer)\b|\b(?:from now on|going forward|by default)\W*$"
    r"|앞으로|항상|언제나"
)
_NOT_LASTING = re.compile(
    r"(?i)\?|\b(?:this (?:time|once|one|answer|report|chart|question|conversation|chat)|for now|today|not|never|stop"
    r"|avoid|no)\b|n['’]t\b|이번|오늘|말고|지\s?마|않"
)
_SAYING = r"(?:answer|repl[yi]|respon[ds]|write|explanation|speak)\w*"
_STATED: dict[tuple[str, str], str] = {
    ("language", "english"): rf"{_SAYING}.* in English|English {_SAYING}|영어로",
    ("language", "korean"): rf"{_SAYING}.* in Korean|Korean {_SAYING}|한국어로|한글로",
    (
        "detail",
        "brief",
    ): rf"{_SAYING}.* (?:brief|short|concise)|(?:brief|short|concise)\w* {_SAYING}"
    r"|be (?:brief|concise)|짧게|간단히|간결하게",
    ("detail", "detailed"): rf"{_SAYING}.* detail|detailed {_SAYING}|자세히|자세하게|상세히",
    **{
        (
            "report_format",
            format,
        ): rf"reports?.* (?:as|in)(?: an?)? (?:{names})|\b(?:{names}) reports|보고서.*(?:{names})"
        for format, names in {
            "pdf": "pdf",
            "docx": "docx|word|워드",
            "xlsx": "xlsx|excel|엑셀",
            "md": "markdown|마크다운",
            "html": "html",
        }.items()
    },
    **{
        ("chart", kind): rf"\b{kind} (?:chart|graph)|{korean}\s?(?:차트|그래프)"
        for kind, korean in {"bar": "막대", "line": "꺾은선", "pie": "원형"}.items()
    },
}
_TOLD = {
    "language": "Answer in {}.",
    "detail": "Keep answers {}.",
    "report_format": "Send reports as {}.",
    "chart": "Draw {} charts.",
}


def stated_in(message: str) -> dict[str, str]:
    """Only what is said to last, plainly, and with one value. When in doubt, nothing is remembered."""
    found: dict[str, str] = {}
    for sentence in (message[start:end] for start, end in sentences(message)):
        if _LASTING.search(sentence) and not _NOT_LASTING.search(sentence):
            stated = [pair for pair, pattern in _STATED.items() if re.search(pattern, sentence[:300], re.IGNORECASE)]
            found |= {name: value for name, value in stated if sum(name == other for other, _ in stated) == 1}
    return found


def told(preferences: Iterable[Preference], stated: dict[str, str]) -> tuple[str, ...]:
    values = {each.name: each.value for each in preferences} | stated
    return tuple(_TOLD[name].format(value.title() if name == "language" else value) for name, value in values.items())
