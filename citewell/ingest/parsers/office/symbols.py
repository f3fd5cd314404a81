"""Fonts that draw signs in the places of other characters, so that a stored "5 mg" is shown as "5 μg"."""

from string import ascii_letters

# Of the dingbats, only those are listed that change what a sentence or a table says.
_SIGNS = {
    "symbol": (
        ascii_letters + "£³±´¸¹»¬®¥·-ÖÒÓÔ",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤≥±×÷≠≈←→∞•−√®©™",
    ),
    "wingdings": ("üûþýx¨oqàèßçáéâêlJL", "✓✗☑☒☒☐☐☐→→←←↑↑↓↓●☺☹"),
    "wingdings 2": ("POR£T", "✓✗☑☐☒"),
}
_PRIVATE = 0xF000
"""Programs store such a sign either under its character or this far above it."""
_OFFSET = {_PRIVATE + code: " " for code in range(0x100)}
_TABLES = {
    font: _OFFSET
    | {_PRIVATE + code: chr(code) for code in b"0123456789+=<>%.,/()\xb0" if font == "symbol"}
    | {shift + ord(stored): sign for stored, sign in zip(*pairs, strict=True) for shift in (0, _PRIVATE)}
    for font, pairs in _SIGNS.items()
}


def as_drawn(text: str, font: str) -> str:
    """`text` as `font` shows it. A sign that is not known becomes a space."""
    table = _TABLES.get(font.lower())
    return text.translate(table) if table else text


def signs_as_drawn(text: str, font: str) -> str:
    """The same for a font that applies to the signs alone, and not to the letters between them."""
    table = _TABLES.get(font.lower(), _OFFSET)
    return "".join(table[ord(char)] if ord(char) in _OFFSET else char for char in text)
