"""List and note numbers as they are printed. Styles go by Word's names for them."""

from string import ascii_lowercase, ascii_uppercase

_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"} | {
    10: "X",
    9: "IX",
    5: "V",
    4: "IV",
    1: "I",
}
_LARGEST_SPELLED = 3999


def _series(first: str, count: int) -> str:
    return "".join(chr(ord(first) + step) for step in range(count))


_LETTERS = {
    "lowerLetter": ascii_lowercase,
    "upperLetter": ascii_uppercase,
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "chicago": "*†‡§",
}
_CYCLES = {
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "circledGanada": _series("㉮", 14),
    "circledChosung": _series("㉠", 14),
    "circledLowerLetter": _series("ⓐ", 26),
    "circledUpperLetter": _series("Ⓐ", 26),
}
_SIGNS = {
    "decimalEnclosedCircle": _series("①", 20),
    "decimalEnclosedParen": _series("⑴", 20),
    **dict.fromkeys(("koreanDigital", "koreanCounting"), "일이삼사오육칠팔구십"),
    **dict.fromkeys(("chineseCounting", "chineseCountingThousand", "japaneseCounting"), "一二三四五六七八九十"),
}
_WORDS = {
    "cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve",
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth",
}


def numeral(number: int, style: str) -> str:
    """Digits stand in for a style that is not known, and for a number past the style's last sign."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not 0 < number <= _LARGEST_SPELLED:
        return str(number)
    if style in ("upperRoman", "lowerRoman"):
        return _roman(number) if style == "upperRoman" else _roman(number).lower()
    if style == "ordinal":
        return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if letters := _LETTERS.get(style):
        rounds, position = divmod(number - 1, len(letters))
        return letters[position] * (rounds + 1)
    if cycle := _CYCLES.get(style):
        return cycle[(number - 1) % len(cycle)]
    signs = _SIGNS.get(style) or _WORDS.get(style, "").split()
    return signs[number - 1] if number <= len(signs) else str(number)


def _roman(number: int) -> str:
    text = ""
    for worth, signs in _ROMAN.items():
        times, number = divmod(number, worth)
        text += signs * times
    return text
