"""Fits a prompt into a model's context window. The least needed pieces are dropped first, and no passage is cut."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from citewell.context.evidence import Evidence, with_bound_chunks
from citewell.context.statements import Excerpt
from citewell.context.untrusted import render
from citewell.core.chunks import Chunk, Passage
from citewell.core.dates import Standing, Window
from citewell.language.instructions import is_instruction
from citewell.language.phrases import key_of
from citewell.llm import ChatFailure, ChatRequest, ChatTurn, Prompt

Barred = Callable[[Excerpt], bool]
"""Whether a sentence or row is kept from the model, and supports nothing."""

TEMPLATE_TOKENS = 64
"""For the marks that a server puts around each message."""
_REPLY_SHARE = 5
"""A reply gets at most this fraction of the window."""
_JOINT = "\n\n"
GAP = "[… text left out …]"


@dataclass(frozen=True)
class PromptContext:
    """The user's message and all that goes with it to a model, besides the evidence."""

    question: str
    turns: list[str] = field(default_factory=list)
    """The conversation so far, rendered, oldest first."""
    background: list[str] = field(default_factory=list)
    """The company's instructions and who is asking, rendered."""
    said: list[str] = field(default_factory=list)
    """The plain words of those and of the user's messages, which an answer may repeat without a citation."""
    earlier: list[str] = field(default_factory=list)
    """Those of them that are the user's messages."""
    as_of: date | None = None
    """The day that the request is about, if it gave one."""

    @property
    def today(self) -> str:
        asked_of = f" The request is about how things stood on {self.as_of}." * bool(self.as_of)
        return f"Today is {date.today():%A, %Y-%m-%d}.{asked_of}"


@dataclass(frozen=True)
class _Piece:
    name: str
    text: str
    priority: tuple[int, int]
    """The lower, the sooner it gets room."""
    whole: str = ""
    """What takes the text's place if there is room after all the others, as a section does its hit's."""


@dataclass(frozen=True)
class PackedPrompt:
    request: ChatRequest
    evidence: list[Evidence]
    dropped: list[str]
    """The names of the pieces that did not fit."""
    tokens: int
    """All that it can take of the window, the reply included."""


class PromptPacker:
    """Builds a chat request from the rules, evidence and conversation, by priority, until the window is full."""

    def __init__(self, count: Callable[[str], int], window: int) -> None:
        self._count = count
        self.window = window

    def reply_tokens(self, prompt: Prompt) -> int:
        return min(prompt.reply_tokens, self.window // _REPLY_SHARE)

    def pack(
        self,
        prompt: Prompt,
        context: PromptContext,
        *,
        evidence: Sequence[Evidence] = (),
        barred: Barred = lambda _: False,
        opening: Sequence[str] = (),
        closing: Sequence[str] = (),
        reserved: int = 0,
    ) -> PackedPrompt:
        """`evidence` is best first.

        `opening` and `closing` are rendered texts that have to be there, before the question and after it.
        `reserved` are the tokens of what else the request will hold, such as tools and their results.
        """
        ending = list(filter(None, [*opening, render("question", context.question), *closing, prompt.task]))
        reply = self.reply_tokens(prompt)
        used = TEMPLATE_TOKENS + reserved + reply + sum(map(self._cost, [prompt.rules, *ending]))
        if used > self.window:
            raise ChatFailure(
                "too_long",
                f"The question does not fit a window of {self.window:,} tokens.",
                "Ask more briefly, or set CITEWELL_LLM_WINDOW to the model's real window.",
            )
        pieces, kept = list(_pieces(context, evidence, barred)), dict[str, str]()
        in_turn = sorted(pieces, key=lambda piece: piece.priority)
        for piece in in_turn:
            if used + (cost := self._cost(piece.text)) <= self.window:
                used, kept[piece.name] = used + cost, piece.text
        for piece in (each for each in in_turn if each.whole and each.name in kept):
            if used + (more := self._cost(piece.whole) - self._cost(piece.text)) <= self.window:
                used, kept[piece.name] = used + more, piece.whole
        message = ChatTurn(
            "user", _JOINT.join([*(kept[piece.name] for piece in pieces if piece.name in kept), *ending])
        )
        cut = [f"some of {piece.name}" for piece in pieces if piece.whole and kept.get(piece.name) == piece.text]
        return PackedPrompt(
            ChatRequest(rules=prompt.rules, turns=(message,), max_tokens=reply),
            [piece for piece in evidence if f"source {piece.id}" in kept],
            [*(piece.name for piece in pieces if piece.name not in kept), *cut],
            used,
        )

    def _cost(self, text: str) -> int:
        return self._count(text) + len(_JOINT)


def _pieces(context: PromptContext, evidence: Sequence[Evidence], barred: Barred) -> Iterator[_Piece]:
    """In the prompt's order. The last turn stands by the question, which may point at it."""
    for at, text in enumerate([context.today, *context.background]):
        yield _Piece(f"background {at + 1}", text, (1, at))
    for rank, piece in enumerate(evidence):
        priority, whole = (0 if rank == 0 else 3 if rank < 4 else 5, rank), rendered(piece, barred)
        least = tuple(with_bound_chunks(piece.found, {passage.position: passage for passage in piece.passages}))
        if len(least) < len(piece.passages):
            yield _Piece(
                f"source {piece.id}", rendered(replace(piece, passages=least, is_cut=True), barred), priority, whole
            )
        else:
            yield _Piece(f"source {piece.id}", whole, priority)
    for at, text in enumerate(context.turns, -len(context.turns)):
        yield _Piece(f"turn {at}", text, (2 if at == -1 else 4, -at))


def rendered(evidence: Evidence, barred: Barred) -> str:
    hit, passages = evidence.found, evidence.passages
    text = "\n".join(filter(None, _lines(evidence, barred)))
    title = None if is_instruction(hit.title) else hit.title
    if hit.made:
        return render("result", text, id=evidence.id, of=hit.made.kind, source=title)
    pages = sorted({passage.chunk.page for passage in passages if passage.chunk.page})
    headings = (name for name in passages[0].chunk.section if name != hit.title and not is_instruction(name))
    is_pictured = any(passage.chunk.model_written for passage in passages)
    return render(
        "document",
        text,
        id=evidence.id,
        title=title,
        organisation=None if is_instruction(evidence.organisation) else evidence.organisation,
        file=None if is_instruction(hit.file_name) else hit.file_name,
        version=hit.version,
        **_stated(evidence.standing),
        section=" / ".join(headings),
        page="-".join(map(str, dict.fromkeys([*pages[:1], *pages[-1:]]))),
        cut="the text goes on" if evidence.is_cut else None,
        written_by="a model, from a picture" if is_pictured else None,
    )


def days_in_force(window: Window) -> str:
    start = f"from {window.start}" if window.start > date.min else "from the start"
    return f"{start} until {window.end}" if window.end < date.max else start


def _stated(standing: Standing | None) -> dict[str, str | int | None]:
    """A default is left unsaid."""
    if standing is None:
        return {}
    return {
        "versions": standing.versions if standing.versions > 1 else None,
        "in_force": days_in_force(standing.in_force) if standing.is_dated else None,
        "authority": standing.authority,
        "personal": "yes" if standing.personal else None,
    }


def _lines(evidence: Evidence, barred: Barred) -> Iterator[str]:
    """Its passages, with a mark for each gap, and with any heading that only a chunk's section path holds."""
    for before, passage in zip([None, *evidence.passages], evidence.passages, strict=False):
        chunk, is_after_gap = passage.chunk, passage.id in evidence.after_gaps
        if is_after_gap:
            yield GAP
        if before and chunk.section != before.chunk.section:
            opening = {chunk.text[part.start : part.end] for part in chunk.parts if part.kind == "heading"}
            known = {*before.chunk.section, *opening, chunk.caption}
            yield from (name for name in chunk.section if name not in known and not is_instruction(name))
        yield _shown(passage, _repeated(chunk, before.chunk) if before and not is_after_gap else 0, barred)


def _repeated(chunk: Chunk, before: Chunk) -> int:
    """How much of a table's chunk has just been shown: the head of an earlier group of rows, or the caption."""
    head = next((part.start for part in chunk.parts if part.kind == "row"), 0)
    is_same = (chunk.columns, chunk.section) == (before.columns, before.section)
    if chunk.columns and is_same and before.text.startswith(chunk.text[:head]):
        return head
    has_caption = chunk.caption and chunk.text.startswith(chunk.caption)
    return len(chunk.caption) if has_caption and key_of(before.text).endswith(key_of(chunk.caption)) else 0


def _shown(passage: Passage, start: int, barred: Barred) -> str:
    """Its text from `start` on, without what is barred."""
    text = passage.chunk.text
    for part in reversed(passage.chunk.parts):
        if part.start >= start and barred(Excerpt(passage, (part,))):
            text = text[: part.start].rstrip(" ") + text[part.end :]
    return text[start:].strip()
