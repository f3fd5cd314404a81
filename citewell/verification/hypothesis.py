"""A segment of the draft as something to check: its plain words, figures, dates, names and links."""

import calendar
import re
from functools import cached_property

from citewell.language.quantities import CODE, Date, Quantity, quantities
from citewell.language.quantities.words import blanked
from citewell.language.sentences import sentences
from citewell.verification.draft import YES_OR_NO, Segment
from citewell.verification.premises import dates_in, keys

_CLAUSE_BREAK = re.compile(r"(?i)[;,](?!\d) | (?:and|while|whereas|but|versus|vs\.?|[—–]) |(?<=이고|이며) ")
NEGATION = re.compile(r"(?i)\b(?:not|no(?!-)|never|cannot|without|neither|nor|non)\b|n['’]t\b|않|없|불가|아니|아닙|못")
IMAGE = re.compile(r"(?i)!\[|<(?:img|image|picture|svg|video|iframe|object|embed)\b")
_ADDRESS = re.compile(
    r"(?i)(?:\]\(\s?<?|^\[[^\]]{1,99}\]: ?|\b(?:href|src)=[\"']?)(?P<target>[^\s<>\"')]+)"
    r"|(?:\b[a-z]{2,10}://|\bwww\.)[^\s<>\"'`)\]|]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
)
_MARKUP = re.compile(
    r"\*\*|`+|(?<![\w*)%])[*_](?=[^\s*_\d$(])|(?<=[^\s*_\d)])[*_](?![\w*$(])|\\(?:text|frac|left|right)?"
)
_LINK = re.compile(r"\[([^\[\]]{0,200})\]\([^()]{0,500}\)")
_NAME = re.compile(r"(?<=[\w,)] )(?<!\d\) )[A-Z][a-z][A-Za-z]*(?: [A-Z][a-z][A-Za-z]*)*")
_VERSION = re.compile(r"(?i)(?:\bversion |\bv|버전 ?)(\d{1,6})(?![\d.]*\d)")
_NUMBERING = re.compile(r"^(?:Step \d\d?[.:]|\d\d?[.)]) +|(?<=:) \d\d?\.$")
_ASSUMPTION = re.compile(r"(?i)\b(?:assuming|supposing|I(?:\W(?:ve|m)| have| am)? assum\w+) ")
_FRAGMENT_WORDS = 8
RISE = keys("increase rise rose risen grow grew growth up higher improve 증가 상승")
FALL = keys("decrease fall fell fallen decline drop down lower reduce reduction 감소 하락")
PERIOD = keys("year fiscal end period")
RATES = keys("average ratio per 평균")
PLAIN_TALK = RISE.union(
    FALL,
    PERIOD,
    RATES,
    keys("""total amount figure value report came stood reach equal compared versus respectively
    get give result change difference approximately calculate divide multiply add subtract plus minus
    times 기준 금액 총 입니다"""),
)
"""Words that turn a row or a sum into a sentence, and add nothing to it."""
_CONNECTIVES = keys(
    """also additionally addition however therefore thus so then finally overall instead alternatively specifically
    other hand example summary short note according based provided document evidence information source policy
    which means"""
)


def addresses(text: str) -> set[str]:
    """Where its links lead, and its e-mail addresses."""
    found = (match["target"] or match[0] for match in _ADDRESS.finditer(text))
    return {address.removeprefix("mailto:").rstrip(".,;:!?*_/") for address in found}


def has_address(text: str, address: str) -> bool:
    """Whole, though with any scheme. A link may leave out the part after a `#`."""
    bare = re.sub(r"^(?:https?://)?(?:www\.)?", "", address)
    whole = rf"(?:(?<![\w.@/=-])|(?<=://))(?:www\.)?{re.escape(bare)}/?(?![\w/@=-]|[.?][a-z\d])"
    return "." in bare and bare in text and re.search(whole, text) is not None


def plain(markdown: str) -> str:
    text = _LINK.sub(r"\1", markdown).replace("\\times", "×").replace("\\approx", "≈").replace("}{", ") / (")
    return " ".join(_MARKUP.sub("", text).translate(str.maketrans("{}", "()")).split())


class Hypothesis:
    """The claim that an entailment model is asked about. The evidence that it is compared with is a `Premise`."""

    def __init__(self, segment: Segment, question: str, *, has_versions: bool) -> None:
        """`has_versions` is whether the evidence has several of one document, so that "version 2" names a source."""
        self.segment = segment
        self.question = question
        parents = segment.parents
        text = plain(segment.text.partition("\n")[2] if segment.kind == "code" else segment.text)
        if segment.kind == "row":
            names, cells = [*map(plain, parents[-1].cells), *[""] * len(segment.cells)], map(plain, segment.cells)
            # A first column that only numbers the rows says nothing.
            told = [(name, cell) for name, cell in zip(names, cells, strict=False) if re.search(r"\w", cell)]
            told = [(name, cell) for name, cell in told if cell.lower() != "n/a"]
            told = told[1:] if len(told) > 1 and re.fullmatch(r"\d\d?\.?", told[0][1]) and "$" not in text[:6] else told
            text = "; ".join(f"{name}: {cell}" if name and at else cell for at, (name, cell) in enumerate(told))
            parents = parents[:-1]
        elif segment.kind == "columns":
            text = "; ".join(map(plain, segment.cells))
        text = _NUMBERING.sub("", text)
        answer = YES_OR_NO.match(text)
        self.affirms = bool(answer["yes"]) if answer else None
        self.text = text[answer.end() :] if answer else text
        self.above = " ".join(plain(parent.text)[:300] for parent in parents[-2:])
        """The lead-in or heading that it stands under."""
        self.versions = list(_VERSION.finditer(self.text)) if has_versions else []
        self._bare = blanked(self.text, [version.span() for version in self.versions])

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [] if self.segment.kind == "code" else quantities(self._bare)

    @cached_property
    def dates(self) -> list[Date]:
        return [] if self.segment.kind == "code" else dates_in(self._bare)

    @cached_property
    def keys(self) -> frozenset[str]:
        return self.keys_between(0, len(self.text))

    @cached_property
    def words(self) -> frozenset[str]:
        return self.words_between(0, len(self.text))

    @cached_property
    def _words(self) -> str:
        spans = [(each.start, each.end) for found in (self.quantities, self.dates) for each in found]
        return blanked(self._bare, spans)

    def keys_between(self, start: int, end: int) -> frozenset[str]:
        return self.words_between(start, end) - _CONNECTIVES

    def words_between(self, start: int, end: int) -> frozenset[str]:
        """With those that mostly only connect, since a row may be called "Other" or "Additions"."""
        return keys(self._words[start:end])

    @cached_property
    def is_fragment(self) -> bool:
        """Whether it says little without its lead-in or the question, as "30 days" or "- Batteries" does."""
        if not self.above:
            return len(self.keys) <= (2 if len(self.text.split()) <= 3 else 0)
        is_short = len(self.text.split()) <= _FRAGMENT_WORDS and not self.text.endswith(".")
        return self.segment.kind != "row" and (is_short or self.text[:1].islower() or len(self.keys) < 2)

    @cached_property
    def in_full(self) -> str:
        """What the entailment model is asked about."""
        if self.is_fragment or (self.segment.line.is_item and NEGATION.search(self.above)):
            return f"{self.above or self.question[-300:]} {self.text}".strip()
        # The model takes "According to the documents," for something that they would have to say.
        opening, comma, rest = self.text.partition(", ")
        return rest if comma and keys(opening) and keys(opening) <= _CONNECTIVES else self.text

    @cached_property
    def asked(self) -> str:
        """The question as a statement, roughly: "Can I go?" as "I can go.", and "Is it free?" as "it free." """
        question = self.question[-300:]
        last = [question[start:end] for start, end in sentences(question)][-1:] or [""]
        return (
            re.sub(
                r"^([A-Za-z]+) (?:(I|we) )?", lambda lead: f"{lead[2]} {lead[1].lower()} " * bool(lead[2]), last[0]
            ).rstrip("?？. ")
            + "."
        )

    @cached_property
    def subject(self) -> frozenset[str]:
        return self.keys | (keys(self.above or self.question) if self.is_fragment else frozenset())

    @cached_property
    def names(self) -> list[str]:
        """Capitalised words within a sentence. A title, a label, a [placeholder] and a date's weekday are none."""
        if self.segment.kind != "sentence":
            return []
        found = _NAME.findall(re.sub(r"\[[^\[\]]{1,40}\]|^[^:.]{1,70}:|\., \w{1,3}\.", ":", self._words))
        return [name for name in found if name not in calendar.day_name or not self.dates]

    @cached_property
    def codes(self) -> list[str]:
        """Such as ORA-00942 or a telephone number, which are as exact as figures."""
        found = [] if self.segment.kind == "code" else CODE.findall(self._words)
        return [code for code in found if not addresses(code) and sum(map(str.isdigit, code)) > 1]

    @cached_property
    def clauses(self) -> list[tuple[int, int]]:
        cuts = _CLAUSE_BREAK.finditer(self.text)
        spans = [cut.span() for cut in cuts if not any(day.start < cut.start() < day.end for day in self.dates)]
        edges = [0, *(edge for span in spans for edge in span), len(self.text)]
        return list(zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def assumed(self) -> range:
        """Where it states an assumption, whose figures and dates are then nobody's but its own."""
        opening = _ASSUMPTION.search(self.text)
        ends = (end for _, end in self.clauses if opening and end > opening.end() and self.text[end : end + 1] in ",;")
        return range(opening.start(), next(ends)) if opening else range(0)

    @cached_property
    def denies(self) -> bool:
        """Whether it, or the lead-in that it completes, has a negation. The question's own do not count."""
        return bool(NEGATION.search(self.in_full if self.above else self.text))

    def clause_at(self, at: int) -> tuple[int, int]:
        return next(clause for clause in reversed(self.clauses) if clause[0] <= at)
