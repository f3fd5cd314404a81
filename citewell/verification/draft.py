"""Cuts a Markdown draft into sentences, table rows and code blocks as it streams in."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from citewell.language.sentences import sentences

Kind = Literal["sentence", "heading", "columns", "row", "code", "rule"]

_LABEL = r"(?:\^|#|(?:source|evidence|passage|document|doc|reference|ref|cite|id|e|s|출처|근거|문서)s?[-_:#= ]{0,2})"
_ID = rf"{_LABEL}?\"?\d{{1,3}}\"?(?:[†:][^\]】\n]{{0,20}})?"
_IDS = rf" ?{_ID}(?:(?: ?[-–,;] ?| and | ){_ID}){{0,20}} ?"
_MARKER = (
    rf"\[\[{_IDS}\]\]|\\?[\[【［](?:{_IDS}| ?[?？] ?|id|source|citation(?: needed)?)\\?[\]】］]"
    r"(?:\([^()\s]{0,300}\))?"
    rf"|\((?=source|evidence|출처){_IDS}\)|\((?:sources?|evidence|see|출처|근거)?:? ?(?:\[{_IDS}\],? ?){{1,20}}\)"
    r"|\((?:sources?|출처) ?: [^()\n]{1,50}\)"
)
_MARKERS = re.compile(rf"(?P<code>`[^`]*`)| ?(?:{_MARKER})(?:,? ?(?:{_MARKER}))*", re.IGNORECASE)
_UNBROKEN = re.compile(r"\*\*.+?(?:\*\*|$)|`[^`]*(?:`|$)|\[[^\[\]]{1,200}\]\([^()]{0,500}\)")
"""Bold text, code and links, which are never cut in two."""
_UNDECIDED = re.compile(r"(?:\([^)]{0,60}|,? ?[\[【［][^\]】］]{0,200}\]?|, |[^\s\])】］]*)\Z")
"""The end of the text so far, which may yet become a marker or a longer word."""
_OPENING = re.compile(r"([ \t>]*)((?:#{1,6}|[-*+•]|\d{1,3}[.)])[ \t]+)?")
_FENCE = re.compile(r"[ \t>]*(`{3,}(?!.*`)|~{3,})")
_RULE = re.compile(r"[-=*_|:\s]{3,}")
_CELL_BREAK = re.compile(r"(?<!\\)\|")
YES_OR_NO = re.compile(r"(?i)\W{0,4}(?:(?P<yes>yes|네|예)|no|아니요|아니오)\b(?:[*_ ]{0,3}(?:[,.!:;—–]|- |$)\W*)")
_NO_BRACKETS = str.maketrans("", "", "[]【】［］")
_LONGEST_TITLE = 8


@dataclass(frozen=True, eq=False)
class DraftLine:
    gap: str
    """The line breaks before it."""
    indent: str
    bullet: str
    """A list item's bullet or number, or a heading's hashes, with the space after it."""

    @property
    def is_item(self) -> bool:
        return bool(self.bullet) and self.bullet[0] != "#"


@dataclass(frozen=True, eq=False)
class Segment:
    """The unit that gets a verdict: a sentence, a heading, a table row or a code block."""

    kind: Kind
    text: str
    """In Markdown, without the model's markers. A row lacks its closing bar."""
    line: DraftLine
    cited: tuple[str, ...] = ()
    parents: tuple["Segment", ...] = ()
    """The headings, lead-in, outer list items and column names that it stands under, outermost first."""

    @property
    def introduces(self) -> bool:
        """Whether it is worth showing only with what follows it."""
        return self.kind in ("heading", "columns") or self.text.rstrip("*_ ").endswith((":", "："))

    @property
    def cells(self) -> list[str]:
        return [cell.strip() for cell in _CELL_BREAK.split(self.text.partition("\n")[0].strip("| "))]


class DraftSplitter:
    """Cuts streamed Markdown into segments, which are the same however the stream was divided."""

    def __init__(self) -> None:
        self._rest = ""
        self._next_look = 0
        self._gap = ""
        self._line: DraftLine | None = None
        """The line that `_rest` is in the middle of."""
        self._held: list[str] = []
        """An open code block, or a line that may turn out to be a table's header."""
        self._parents: list[Segment] = []
        self._last: Segment | None = None

    def feed(self, text: str) -> Iterator[Segment]:
        """A sentence is complete once the next begins, since markers may follow its full stop."""
        *ended, rest = text.replace("\r", "").replace("\0", "").split("\n")
        for piece in ended:
            line, self._rest, self._next_look = self._rest + piece, "", 0
            yield from self._whole_line(line)
        self._rest += rest
        if len(self._rest) > self._next_look and not self._held and not self._in_table():
            undecided = _UNDECIDED.search(self._rest, max(len(self._rest) - 210, 0))
            yield from self._prose(len(self._rest) if undecided is None else undecided.start())
            # A long sentence is read again less and less often, or its cost would grow with its square.
            self._next_look = len(self._rest) * 9 // 8 if len(self._rest) > 400 else 0

    def close(self, *, whole: bool) -> Iterator[Segment]:
        """If the reply was cut off, what it did not finish is left out."""
        if not whole:
            self._rest = re.sub(r"[\[【［][^\]】］]{0,60}\Z", "", self._rest)
            if not self._held and not self._in_table():
                yield from self._prose(len(self._rest))
            # "It costs 12." may have been going to be 12.50.
            if not re.search(r"(?:\D[.!?。！？][\"'”’)*]{0,3}|```)\Z", unmarked(self._rest)[0]):
                self._rest = ""
        yield from self._whole_line(self._rest)
        if self._held and (fence := _FENCE.match(self._held[0])):
            yield from self._whole_line(fence[0]) if whole else ()

    def _in_table(self) -> bool:
        return self._line is None and ("|" in self._rest or bool(_FENCE.match(self._rest)))

    def _whole_line(self, text: str) -> Iterator[Segment]:
        if self._held and (fence := _FENCE.match(self._held[0])):
            self._held.append(text)
            if text.strip(" \t>").startswith(fence[1]):
                code, self._held = "\n".join(self._held), []
                yield self._segment("code", code[fence.start(1) :], DraftLine(self._gap, code[: fence.start(1)], ""))
                self._gap = "\n"
            return
        if self._held:
            header = self._held.pop()
            if "|" in text and _RULE.fullmatch(text):
                line, start = self._opened(header)
                yield self._segment("columns", f"{unmarked(header[start:])[0]}\n{text}", line)
                self._gap = "\n"
                return
            yield from self._last_of_line(header)
        if self._line is None and _FENCE.match(text):
            self._held = [text]
        elif self._line is None and "|" in text and self._gap == "\n" and self._follows("columns", "row"):
            indent = self._opened(text)[0].indent
            row, cited = unmarked(text[len(indent) :])
            yield self._segment("row", row.removesuffix("|").rstrip(), DraftLine("\n", indent, ""), cited)
            self._gap = "\n"
        elif self._line is None and "|" in text:
            self._held = [text]
        else:
            yield from self._last_of_line(text)

    def _follows(self, *kinds: Kind) -> bool:
        return self._last is not None and self._last.kind in kinds

    def _last_of_line(self, text: str) -> Iterator[Segment]:
        rest, self._rest = self._rest, text
        yield from self._prose(len(text))
        line, start = (self._line, 0) if self._line else self._opened(self._rest)
        words, cited = unmarked(self._rest[start:])
        is_title = self._line is None and not line.bullet and not cited and _is_bold_title(words)
        if self._line is None and _RULE.fullmatch(text) and text.strip():
            yield self._segment("rule", text.strip(), DraftLine(self._gap, "", ""))
        elif re.search(r"\w|!\[", words):
            yield self._segment("heading" if is_title or "#" in line.bullet else "sentence", words, line, cited)
        self._gap, self._line, self._rest = "\n\n" if self._gap else "\n" * bool(self._last), None, rest

    def _prose(self, decided: int) -> Iterator[Segment]:
        """Takes the sentences off `_rest` that another one follows."""
        line, at = (self._line, 0) if self._line else self._opened(self._rest)
        text = self._rest
        for start in [] if "#" in line.bullet else _starts(text[:decided], at):
            words, cited = unmarked(text[at:start])
            # A bare "Yes." or a bold label is checked with the sentence that follows it.
            if re.search(r"\w", words) and not (YES_OR_NO.fullmatch(words) or _is_bold_title(words, "." * (not cited))):
                yield self._segment("sentence", words, line, cited)
                self._line, at = line, start
        self._rest = text[at:] if self._line else text

    def _opened(self, text: str) -> tuple[DraftLine, int]:
        opening = _OPENING.match(text)
        assert opening
        return DraftLine(self._gap, opening[1], (opening[2] or "").replace("•", "-")), opening.end()

    def _segment(self, kind: Kind, text: str, line: DraftLine, cited: tuple[str, ...] = ()) -> Segment:
        last, parents = self._last, self._parents
        if last and last.line is not line:
            if last.introduces and last not in parents:
                parents.append(last)
            while parents and not _holds(parents[-1], kind, line, is_next=parents[-1] is last):
                parents.pop()
        self._gap, self._last = "", Segment(kind, text, line, cited, tuple(parents[-6:]))
        if line.is_item and (last is None or last.line is not line):
            parents.append(self._last)
        return self._last


def unmarked(text: str) -> tuple[str, tuple[str, ...]]:
    """The text without the model's markers, and the numbers that they cite."""
    cited: list[str] = []

    def taken(marker: re.Match[str]) -> str:
        if marker["code"]:
            return marker[0]
        for first, last in re.findall(
            r"(\d+)(?: ?[-–] ?(\d+))?", re.sub(r"(?<=\d)[†:][^\]】]*|\]\(\S*|: [^\W\d][^()]*\)", "", marker[0])
        ):
            cited.extend(map(str, range(int(first), int(last or first) + 1)[:20]))
        return " " * text[marker.end() : marker.end() + 1].isascii() * text[marker.end() : marker.end() + 1].isalnum()

    # A model copies the prompt's `&lt;` as it sees it, and an escaped bracket would be drawn as a real one.
    text = re.sub(r"(?i)&(?:lt|gt|quot|[lr]sqb|[lr]brack|quest|#\w{1,7});", lambda found: html.unescape(found[0]), text)
    # Taking one marker out of the middle of another must not make a third.
    words = _MARKERS.sub(lambda left: left["code"] or left[0].translate(_NO_BRACKETS), _MARKERS.sub(taken, text))
    return words.strip(), tuple(dict.fromkeys(cited))


def _starts(text: str, at: int) -> list[int]:
    """Where the second and later sentences begin."""

    def blank(marker: re.Match[str]) -> str:
        """A marker at a full stop shows that the sentence ends there, even before a small letter."""
        after_word = re.fullmatch(r"[a-z]{4}\.", text[max(marker.start() - 5, 0) : marker.start()])
        ends = after_word or text.startswith(". ", marker.end())
        return marker["code"] or " " * (len(marker[0]) - 1) + ("\n" if ends else " ")

    masked = _UNBROKEN.sub(lambda span: re.sub(r"[.!?。！？\n](?!\*\*$)", "x", span[0]), _MARKERS.sub(blank, text))
    masked = masked.replace("\n.", ".\n").replace("*", " ").replace("_", " ")
    found = [at + start for start, _ in sentences(masked[at:])][1:]
    return [start - len(text[max(start - 3, 0) : start].split(" ")[-1].lstrip("。！？")) for start in found]


def _is_bold_title(text: str, stop: str = "") -> bool:
    return bool(re.fullmatch(r"\*\*[^*.!\d]+\*\*", text.replace(stop, ""))) and len(text.split()) <= _LONGEST_TITLE


def _holds(parent: Segment, kind: Kind, line: DraftLine, *, is_next: bool) -> bool:
    """Whether a line stands under an earlier segment."""
    if kind == "heading":
        return parent.kind == "heading" and 0 < len(parent.line.bullet) < (len(line.bullet) or 9)
    if parent.kind in ("heading", "columns"):
        return parent.kind == "heading" or kind == "row"
    if parent.line.is_item:
        return len(line.indent) > len(parent.line.indent)
    return is_next or line.is_item or bool(line.indent) or kind == "row"
