"""Where sentences begin and end.

sentencex knows each language's abbreviations and ordinals, and decides on every full stop. It is shown only the words
around one, because it ends no sentence inside quotation marks, however long the quotation. The rules here add what it
lacks: citation marks, numbered clauses, Korean dates, and scripts that have no full stop.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from sentencex import get_sentence_boundaries

from citewell.language.language import language_of_passage

# Thai and Lao have no full stop, and no space between words. A space ends a sentence or a clause, or parts a list.
_UNSTOPPED = "\u0e01-\u0e2e\u0e30-\u0e45\u0e47-\u0e4e\u0e81-\u0ec4\u0ec8-\u0ecd"
_SHORTEST_UNSTOPPED = 30
_END = re.compile(
    r"""(?<![.!?])[.!?]++["'”’“»«)\]~]*+(?:\[\^?\w+\]|(?<=[a-z]{2}\.)\^\d[\d,]*)*[ \t]+|\n+"""
    r"|(?:[。｡！？।॥؟۔։።፧។៕။།]++|(?<=[\u3040-\u30ff\u3400-\u9fff])[．!?]++|(?<=[\u0386-\u03ce])[;\u037e](?= [Ά-Ω]))"
    r"[”’」』）》»]*+\s*"
    rf"|(?<=[{_UNSTOPPED}]) ++(?=[{_UNSTOPPED}]{{12}})"
)
# Initials, and four abbreviations that sentencex lacks.
_ABBREVIATION = re.compile(
    rf"(?:\b(?:Ms|approx|incl|excl)|(?<![\w°&-])[A-Z]|\b(?:[A-Za-z]\.)+[A-Za-z]|[{_UNSTOPPED}])$"
)
_AROUND = 20
_NO_BRACKETS = str.maketrans(dict.fromkeys('"“”„«»‘()[]{}*_`', " "))
_ITEM_NUMBER = re.compile(r"\W*(?:[\d.]{1,8}|[A-Za-z가-힣]|[ivxIVX]{1,4})")
_DOTTED_DATE = re.compile(r"\d{2}\. ?\d{1,2}\. \d{1,2}$")
_EXCEPTION = re.compile(
    r"\W*(?:however|but\b|except|unless|otherwise|nevertheless|notwithstanding|provided,? (?:that|however)"
    r"|(?:an|one|the only|the sole) exception|in that case|in such cases?"
    r"|(?:this|that|these|those|it)\b[^.]{0,40}?\b"
    r"(?:(?:does|do|will|shall) not|doesn['’]t|don['’]t|only) (?:appl|cover|includ|extend)"
    r"|[^.]{0,80}\b(?:is|are) (?:exempt|excluded|(?:an |the )?exception)"
    r"|다만|단[,\s]|그러나|하지만|예외)",
    re.IGNORECASE,
)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, without the space around it. A line break always ends one."""
    start, language = 0, cache(partial(language_of_passage, text))
    for end in _END.finditer(text):
        is_quoted = end[0][0] in "!?" and end[0].strip("!? \t") and text[end.end() : end.end() + 1].islower()
        if is_quoted or (end[0][0] == " " and end.start() - start < _SHORTEST_UNSTOPPED):
            continue
        if end[0][0] == "." and not _ends_sentence(text, start, end, language):
            continue
        yield from _trimmed(text, start, end.end())
        start = end.end()
    yield from _trimmed(text, start, len(text))


def states_exception(sentence: str) -> bool:
    """Whether the sentence takes something back from the one before it."""
    return _EXCEPTION.match(sentence) is not None


def _ends_sentence(text: str, start: int, stop: re.Match[str], language: Callable[[], str]) -> bool:
    following = text[stop.end() : stop.end() + _AROUND]
    before = text[max(start, stop.start() - _AROUND) : stop.start()]
    # Korean dates are written 2026. 3. 1.
    in_a_date = (before[-1:].isdigit() and following[:1].isdigit()) or _DOTTED_DATE.search(before)
    is_item_number = stop.start() - start <= 12 and _ITEM_NUMBER.fullmatch(before)
    if following[:1].islower() or in_a_date or is_item_number or _ABBREVIATION.search(before):
        return False
    # A full stop that a citation or a bracket follows is no abbreviation's.
    if stop[0].strip() != "." or not following or not before[-1:].isalnum():
        return True
    next_word = following.split()[0] if following[0].isalnum() else "X"
    found = get_sentence_boundaries(language(), f"{before}. {next_word}".translate(_NO_BRACKETS))
    return any(0 < each["end_index"] - len(before) <= 2 for each in found[:-1])


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    piece = text[start:end]
    if piece.strip():
        yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
