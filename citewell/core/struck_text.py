"""Struck-out text. Parsers keep it between `~~` marks, so that readers can see it, but it is not in force."""

import re

MARK = "~~"
STRUCK = re.compile(r"~~(?![~\s]).*?(?<![~\s])~~", re.DOTALL)


def in_force(text: str) -> str:
    """Without its struck-out words."""
    return STRUCK.sub("", text).strip() if MARK in text else text


def struck_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each struck stretch, with its marks."""
    return [found.span() for found in STRUCK.finditer(text)] if MARK in text else []
