"""A Markdown table in a reply, turned into a line for each row as it streams in."""

import re

_RULE = re.compile(r"[|:\s]*-[-|:\s]*")
_ONLY_MARKERS = re.compile(r"(?:\[[^\]]*\],? ?)+")


class Tables:
    def __init__(self) -> None:
        self._line = ""
        self._in_prose = False
        self._first: str | None = None
        self._headings: list[str] = []

    def feed(self, text: str) -> str:
        """Prose passes at once. A row waits for its end, and a table's first for the rule that makes it the header."""
        out = []
        for piece in re.findall(r"[^\n]*\n|[^\n]+", text):
            self._line += piece
            opening, ends = self._line.lstrip(" \t"), piece.endswith("\n")
            if self._in_prose or (opening and opening[0] != "|"):
                out += [self._end(), self._line]
                self._line, self._in_prose = "", not ends
            elif ends:
                out.append(self._row())
        return "".join(out)

    def close(self, *, whole: bool) -> str:
        finished = self._line.strip() and (whole or len(_cells(self._line)) == len(self._headings) > 0)
        last = self._row() if finished and (whole or self._line.rstrip().endswith("|")) else ""
        self._line = ""
        return last + self._end()

    def _row(self) -> str:
        line, self._line = self._line, ""
        if _RULE.fullmatch(line):
            self._headings, self._first = _cells(self._first) if self._first else self._headings, None
            return ""
        if self._headings:
            return _told(line, self._headings)
        first, self._first = self._first, line
        return _told(first, []) if first else ""

    def _end(self) -> str:
        first, self._first, self._headings = self._first, None, []
        return _told(first, []) if first else ""


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def _told(line: str, headings: list[str]) -> str:
    label, *cells = _cells(line)
    named = list(zip([*headings[1:], *[""] * len(cells)], cells, strict=False))
    markers = [cell for cell in cells if _ONLY_MARKERS.fullmatch(cell)]
    values = [
        f"{name}: {cell}".removeprefix(": ").rstrip(".")
        for name, cell in named
        if cell.strip("-–— ") and cell not in markers
    ]
    return " ".join(["-", " — ".join(filter(None, [label, "; ".join(values)])), *markers]) + "\n"
