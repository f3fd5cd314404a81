"""Lasting preferences in a user's own words, and how a model is told of them."""

import re
from collections.abc import Iterable

from citewell.core.learning import Preference
from citewell.language.sentences import sentences

_LASTING = re.compile(
    r"(?i)^\W*(?:(?:and|also|please),? )*(?:always|from now on|in (?:the )?future|going forward|by default|remember"
    r"|I(?: would|['’]d)? (?:always |generally )?prefer)\b|\b(?:from now on|going forward|by default)\W*$"
    r"|앞으로|항상|언제나"
)
_WORDS = re.compile(
    r"(?i)\b(?:and|also|please|always|from now on|in|the future|future|going forward|by default|remember|that|to"
    r"|I|['’]?d"
    r"|would|generally|prefer|want|like|keep|be|make|give|send|use|draw|export|me|my|your|all|a|an|as|with|more|very"
    r"|answers?|repl(?:y|ies)|respond|responses?|write|explanations?|speak|english|korean|brief(?:ly)?|short(?:er)?"
    r"|concise(?:ly)?|detail(?:ed)?|reports?|pdfs?|docx|word|xlsx|excel|markdown|html|files?|format"
    r"|bar|line|pie|charts?|graphs?)\b"
    r"|앞으로는?|항상|언제나|영어|한국어|한글|짧게|간단히|간결하게|자세히|자세하게|상세히|보고서|워드|엑셀|마크다운|막대"
    r"|꺾은선|원형|차트|그래프|(?:대?답변?|설명|작성|사용)해?|보내|만들어|그려|주세요|줘|하세요|으?로|[은는을를]|pdf|[\s.,!:]"
)
"""All that a sentence may hold which only states a preference. Any other word makes it a request."""
_SAYING = r"(?:answer|repl[yi]|respon[ds]|write|explanation|speak)\w*"
_FORMATS = {
    "pdf": "pdf",
    "docx": "docx|word|워드",
    "xlsx": "xlsx|excel|엑셀",
    "md": "markdown|마크다운",
    "html": "html",
}
_STATED: dict[tuple[str, str], str] = {
    ("language", "english"): rf"{_SAYING}.* in English|English {_SAYING}|영어로",
    ("language", "korean"): rf"{_SAYING}.* in Korean|Korean {_SAYING}|한국어로|한글로",
    ("detail", "brief"): (
        rf"{_SAYING}.* (?:brief|short|concise)|(?:brief|short|concise)\w* {_SAYING}"
        r"|be (?:brief|concise)|짧게|간단히|간결하게"
    ),
    ("detail", "detailed"): rf"{_SAYING}.* detail|detailed {_SAYING}|자세히|자세하게|상세히",
    **{
        ("report_format", name): rf"reports?.* (?:as|in)(?: an?)? (?:{words})|\b(?:{words}) reports|보고서.*(?:{words})"
        for name, words in _FORMATS.items()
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
    """Only a sentence that says that it lasts, gives one value, and says nothing else."""
    found: dict[str, str] = {}
    for sentence in (message[start:end] for start, end in sentences(message)):
        if _LASTING.search(sentence) and len(sentence) < 200 and not _WORDS.sub("", sentence):
            stated = [pair for pair, pattern in _STATED.items() if re.search(pattern, sentence, re.IGNORECASE)]
            found |= {name: value for name, value in stated if sum(name == other for other, _ in stated) == 1}
    return found


def told(preferences: Iterable[Preference], stated: dict[str, str]) -> tuple[str, ...]:
    values = {each.name: each.value for each in preferences} | stated
    return tuple(_TOLD[name].format(value.title() if name == "language" else value) for name, value in values.items())
