"""A document's metadata: its owner, period, kind and abbreviations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from citewell.core.blocks import Block
from citewell.core.metadata import (
    LONG_WORDS,
    NAME_WORDS,
    Abbreviation,
    DocumentMetadata,
    kind_in,
    quarters_in,
    years_in,
)
from citewell.language.phrases import WORD, key_of, phrases

# The abbreviations that a document introduces in brackets.

_MOST = 500
_BRACKETED = re.compile(r" ?\((?:the |an? |이하 )?[\"“'‘]?([A-Za-z][A-Za-z\d&/-]{1,9})[\"”'’]?\)")
_CLAUSE_END = re.compile(r"[.;:|()\n]")
_MINOR = frozenset({"a", "an", "and", "by", "for", "in", "of", "on", "or", "the", "to"})


def abbreviations_in(blocks: Iterable[Block]) -> list[Abbreviation]:
    """Each short form once, with the first meaning that it is given."""
    meanings: dict[str, str] = {}
    for block in blocks:
        for found in _BRACKETED.finditer(block.text):
            short = found[1]
            if short not in meanings and sum(map(str.isupper, short)) >= 2:
                clause = _CLAUSE_END.split(block.text[max(0, found.start() - 120) : found.start()])[-1]
                if long := _spelled_out(short, clause):
                    meanings[short] = long
        if len(meanings) >= _MOST:
            break
    return [Abbreviation(short, long) for short, long in meanings.items()]


def _spelled_out(short: str, clause: str) -> str:
    """The fewest last words of the clause whose initials spell the short form or, failing that, whose letters do."""
    letters = [letter for letter in short.removesuffix("s").casefold() if letter.isalnum()]
    words = list(WORD.finditer(clause))[-min(LONG_WORDS, len(letters) + 3) :]
    endings = [clause[first.start() :].strip(" \"“”'‘’,") for first in words if first[0].casefold() not in _MINOR]
    for pattern in (r"\b\w", r"\w"):
        for long in reversed(endings):
            if _spells(letters, re.findall(pattern, long.casefold())):
                return long if len(long) > 2 * len(short) and short not in long else ""
    return ""


def _spells(letters: list[str], among: list[str]) -> bool:
    rest = iter(among)
    return letters[:1] == among[:1] and all(letter in rest for letter in letters)


# A document's card, worked out from its cover, its file name and how its text uses words.

_COVER_BLOCKS = 25
_READ_BLOCKS = 3_000
_SHORTEST = 6_000
"""In characters. A shorter document needs no choosing: each of its few chunks carries its title."""
_USES = 3
_LEGAL_FORM = r"(?:inc|incorporated|corp|corporation|company|co|ltd|limited|llc|llp|plc|gmbh|ag|s\.?a|n\.?v|b\.?v)\.?"
_ORGANISATION = re.compile(
    rf"(?:the )?(?P<name>[\w&.'’-]+(?: [\w&.'’-]+){{0,4}}?)(?:,? {_LEGAL_FORM})+"
    r"|(?:주식회사|㈜|\(주\)) ?(?P<after>\w+)|(?P<before>\w+?) ?(?:주식회사|㈜|\(주\))",
    re.IGNORECASE,
)
_MONTH = "january|february|march|april|may|june|july|august|september|october|november|december"
_NO_NAME = re.compile(rf"{_LEGAL_FORM}|the|form.{{0,3}}|.|\d+|\d\d+[a-z]|\d+q\d*|(?:fy|q)\d+|(?:{_MONTH})\d*")
_COVER_DATE = re.compile(rf"(?:{_MONTH})(?: \d\d?)?,? \d{{4}}|\d{{4}} ?년", re.IGNORECASE)
_FISCAL = re.compile(r"\b(?:fiscal(?: year)?|FY) ?((?:19|20)\d\d)\b", re.IGNORECASE)
_CAPITALISED = re.compile(r"(?<=[a-z,] )(?:[A-Z\d][\w&]*(?:[ .](?=[A-Z])|\b))+")


def card_of(title: str, filename: str, blocks: Sequence[Block]) -> DocumentMetadata:
    prose = "\n".join(block.text for block in blocks[:_READ_BLOCKS] if not block.cells)
    if sum(len(block.text) for block in blocks[:_READ_BLOCKS]) < _SHORTEST:
        return DocumentMetadata()
    cover = [block.text for block in islice(blocks, _COVER_BLOCKS) if (block.page or 1) <= 2 and len(block.text) < 300]
    stem = " ".join(WORD.findall(filename.rpartition(".")[0] or filename))
    organisation = next(filter(None, (_ORGANISATION.fullmatch(line.partition(" (")[0]) for line in cover)), None)
    own = (organisation["name"] or organisation["after"] or organisation["before"]) if organisation else ""
    kind = kind_in(title) or kind_in("\n".join(cover)) or kind_in(stem)
    quarters = quarters_in(f"{title} {stem}") or ([_interim_quarter(prose)] if kind == "interim report" else [])
    stated = years_in(title) or years_in(" ".join(_COVER_DATE.findall("\n".join(cover))))
    years = {
        *(stated[:1] or _main_year(years_in(prose), 10)),
        *_main_year(_fiscal_years(prose), 3),
        *years_in(stem)[:1],
    }
    return DocumentMetadata(
        organisation=organisation[0] if organisation else "",
        names=tuple(sorted({key_of(own), *_proper_names(f"{own}\n{title}\n{stem}", prose)} - {""})),
        years=tuple(sorted(years)),
        quarter=quarters[0] if quarters else None,
        kind=kind,
    )


def _proper_names(labels: str, prose: str) -> set[str]:
    """The phrases of the labels that the text writes with capitals in mid-sentence, and seldom without.

    A phrase that is always followed by the same word, as "Best" is by "Buy", is only the start of a name.
    """
    uses: Counter[str] = Counter()
    endings: defaultdict[str, set[object]] = defaultdict(set)
    for number, run in enumerate(_CAPITALISED.findall(prose)):
        words = [key_of(word) for word in WORD.findall(run)]
        for length in range(1, min(NAME_WORDS, len(words)) + 1):
            uses["".join(words[:length])] += 1
            endings["".join(words[:length])].add(words[length] if length < len(words) else number)
    common = Counter(word for word in WORD.findall(prose) if word.islower())
    keys = {phrase.key for label in labels.split("\n") for phrase in phrases(label, NAME_WORDS)}
    return {
        key
        for key in keys
        if len(endings[key]) >= _USES and uses[key] > 4 * common[key] and not _NO_NAME.fullmatch(key)
    }


def _interim_quarter(prose: str) -> int:
    """An interim report speaks of the year so far: six months in the second quarter, nine in the third."""
    six, nine = (len(re.findall(f"{months} months ended", prose, re.IGNORECASE)) for months in ("six", "nine"))
    return 1 if max(six, nine) < _USES else 2 if six > nine else 3


def _fiscal_years(prose: str) -> list[int]:
    return [int(year) for year in _FISCAL.findall(prose)]


def _main_year(mentions: list[int], at_least: int) -> list[int]:
    """A report mentions the year before almost as often as its own, so this is the latest of the frequent ones."""
    counts = Counter(mentions)
    enough = max(at_least, 0.7 * max(counts.values(), default=0))
    return sorted(year for year, count in counts.items() if count >= enough)[-1:]
