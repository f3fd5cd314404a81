"""Notices a text layer that does not say what the page shows, because of a wrong font map or poor OCR.

These checks look only at the characters, and are cheap enough for every page. A full build then compares what they
suspect with the printed page, in `scans.py`.
"""

import re
import unicodedata
from enum import IntEnum
from functools import cache

_ORDINARY_BYTES = b"aeiounrstAEIOUNRST"
"""These make up more than half of the letters in any language that is written in the Latin alphabet."""
_OTHER_BYTES = bytes(set(range(256)) - set(b"bcdfghjklmpqvwxyzBCDFGHJKLMPQVWXYZ"))
_ORDINARY_LETTER = re.compile("[aeiounrstоеаинтсріαάοόιίεέτσςνηήυ]")
_WORD = re.compile(r"(?<![^\W_])[a-zа-яёіїєα-ωά-ώ]{3,}(?![^\W_])")
_SIGN = re.compile(r"[!\"#&'*+;<=>?@\[\\\]^`{|}~\x80-\x9f¡-¿]")
_UNNAMED = re.compile("[\x00-\x08\x0b\x0e-\x1f\ue000-\uf8ff\ufffd]")
_ACCENTED = re.compile("[À-ÖØ-öø-ʯ]")
_IDEOGRAPH_OR_HANGUL = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")
_EVERYDAY_ENCODINGS = ("gb2312", "shift_jis", "big5", "euc_kr")
_DAMAGED_WORD = re.compile(r"[a-z][~@;,|^{}!\\]+[a-z]|[~^{}\\][a-z]|[A-Za-z][01][a-z]|(?<!\S)[01;,][a-z]+(?<!st)(?!\S)")


class Suspicion(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    """The text is kept unless OCR reads something else."""
    GARBLED = 2
    """The text is left out unless OCR reads the same."""


def font_suspicion(text: str) -> Suspicion:
    """Of all that a page prints in one font, since each font has its own map from glyphs to characters."""
    data = text.encode("ascii", "ignore")
    ordinary, rare = len(data) - len(data.translate(None, _ORDINARY_BYTES)), len(data.translate(None, _OTHER_BYTES))
    if ordinary > 0.55 * (ordinary + rare) and ordinary > 0.2 * len(text) and len(data) > 0.9 * len(text):
        return Suspicion.NONE
    printed = text.replace(" ", "")
    if len(printed) < 12:
        return Suspicion.NONE
    unnamed, signs, letters = _UNNAMED.findall(printed), _SIGN.findall(printed), sum(map(str.isalpha, printed))
    # A font of bullets or icons has a few private characters, and repeats them.
    if len(unnamed) > 0.2 * len(printed) and (len(set(unnamed)) > 7 or text.count("\ufffd" * 3) > 2):
        return Suspicion.GARBLED
    if len(set(signs)) > 4 and len(signs) > 0.2 * len(printed) and len(signs) > 0.6 * letters:
        spaced = text.count(" ") > 0.1 * len(text)
        return Suspicion.DOUBTFUL if spaced and len(signs) < 1.5 * letters else Suspicion.GARBLED
    if letters >= 12 and not text.isascii() and _is_mojibake(printed, letters):
        return Suspicion.GARBLED
    return _shuffled_letters(text, bool(unnamed))


def ocr_layer_suspicion(text: str) -> Suspicion:
    """Of the invisible text that a scanner's own OCR laid over a picture."""
    words = text.split()
    damaged = sum(bool(_DAMAGED_WORD.search(word)) for word in words)
    if damaged > max(3, 0.3 * len(words)):
        return Suspicion.GARBLED
    plain = re.findall(r"\b[a-z]{3,}\b", text)
    unknown = sum(word not in _english_words() for word in plain)
    # Where most words are unknown, the text is in another language.
    misspelled = max(1, 0.06 * len(plain)) < unknown < 0.5 * len(plain)
    return max(font_suspicion(text), Suspicion(damaged > 0.02 * len(words) or misspelled))


def oddness(line: str) -> float:
    """Greater for a line that is more worth comparing with the page."""
    unknown = sum(word not in _english_words() for word in re.findall(r"[a-z]{3,}", line.lower()))
    return len(_DAMAGED_WORD.findall(line)) + unknown + min(len(line), 60) / 30


def _is_mojibake(printed: str, letters: int) -> bool:
    """Accented letters alone, a jumble of scripts, or characters too rare for any everyday encoding."""
    if len(_ACCENTED.findall(printed)) > 0.6 * letters:
        return True
    distinct = {char for char in set(printed) if char.isalpha() and not char.isascii()}
    if len({unicodedata.name(char, "?").split()[0] for char in distinct}) > max(5, len(distinct) / 12):
        return True
    east_asian = [char for char in distinct if _IDEOGRAPH_OR_HANGUL.match(char)]
    return len(east_asian) > 7 and sum(map(_is_everyday, east_asian)) < 0.6 * len(east_asian)


@cache
def _is_everyday(char: str) -> bool:
    return any(len(char.encode(encoding, "ignore")) == 2 for encoding in _EVERYDAY_ENCODINGS)


def _shuffled_letters(text: str, has_controls: bool) -> Suspicion:
    """Letters that stand for other letters. Codes and abbreviations look the same, but are set in capitals."""
    letters = "".join(set(_WORD.findall(text.lower())))
    if len(letters) < 30:
        return Suspicion.NONE
    share = len(_ORDINARY_LETTER.findall(letters)) / len(letters)
    capitals = 2 * sum(map(str.isupper, text)) > sum(map(str.isalpha, text))
    if share < 0.4 and len(letters) >= 60 and (has_controls or not capitals):
        return Suspicion.GARBLED
    return Suspicion(share < (0.42 if capitals else 0.52))


@cache
def _english_words() -> frozenset[str]:
    import wordfreq

    return frozenset(wordfreq.iter_wordlist("en", "small"))
