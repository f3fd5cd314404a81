"""The numbers of list items and clauses, which Word computes and does not store."""

import re

from citewell.ingest.parsers.docx.styles import Styles, properties, setting, switched_on
from citewell.ingest.parsers.office.archive import Element, child, nothing, value, whole
from citewell.ingest.parsers.office.numerals import numeral

_LEVELS = 9


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {entry.get("numId", ""): entry for entry in root.iterfind("num")}
        self._schemes = {entry.get("abstractNumId", ""): entry for entry in root.iterfind("abstractNum")}
        self._linked = {value(scheme, "styleLink"): name for name, scheme in self._schemes.items()}
        self._levels: dict[str, list[Element]] = {}
        self._counters: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def advance(self, paragraph: Element) -> tuple[str, int]:
        """The paragraph's marker, which is empty outside lists, and its depth."""
        style = self._styles.of(paragraph)
        settings = self._styles.inherited(style, "pPr/numPr") | properties(paragraph.find("pPr/numPr"))
        name = setting(settings, "numId")
        if name not in self._lists:
            return "", 0
        levels = self._levels_of(name)
        tied = next((depth for depth, level in enumerate(levels) if style and value(level, "pStyle") == style), None)
        depth = whole(value(paragraph, "pPr/numPr/ilvl"), whole(setting(settings, "ilvl")) if tied is None else tied)
        depth = min(max(depth, 0), _LEVELS - 1)
        counters = self._count(name, depth)
        if value(levels[depth], "numFmt") == "bullet":
            return "-", depth

        def number(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            legal = switched_on(levels[depth].find("isLgl"))
            return numeral(counters.get(at, 0), "decimal" if legal else value(levels[at], "numFmt"))

        return re.sub(r"%([1-9])", number, value(levels[depth], "lvlText")).strip(), depth

    def _count(self, name: str, depth: int) -> dict[int, int]:
        """Lists of one scheme count on from each other, unless a list states where it starts."""
        levels = self._levels_of(name)
        counters = self._counters.setdefault(self._scheme_of(name), {})
        for at in range(depth + 1):
            if at in counters and (name, at) in self._begun:
                counters[at] += at == depth
                continue
            restart = value(self._lists[name], f"lvlOverride[@ilvl='{at}']/startOverride")
            if restart or at not in counters:
                counters[at] = whole(restart or value(levels[at], "start"))
            else:
                counters[at] += at == depth
            self._begun.add((name, at))
        for at in [at for at in counters if at > depth]:
            if depth < whole(value(levels[at], "lvlRestart"), at):
                del counters[at]
        return counters

    def _scheme_of(self, name: str) -> str:
        scheme = value(self._lists[name], "abstractNumId")
        link = value(self._schemes[scheme], "numStyleLink") if scheme in self._schemes else ""
        return self._linked.get(link, scheme) if link else scheme

    def _levels_of(self, name: str) -> list[Element]:
        if name not in self._levels:
            scheme = self._schemes.get(self._scheme_of(name), nothing())
            own = {whole(level.get("ilvl")): level for level in self._lists[name].iterfind("lvlOverride/lvl")}
            self._levels[name] = [own.get(at, child(scheme, f"lvl[@ilvl='{at}']")) for at in range(_LEVELS)]
        return self._levels[name]
