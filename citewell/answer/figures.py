"""What the vision model is asked: to describe a figure for search, and to read the original for a question."""

import time
from collections.abc import Callable
from dataclasses import replace

from citewell.context import prompts
from citewell.context.evidence import Evidence
from citewell.context.untrusted import render
from citewell.core.chunks import Passage
from citewell.core.errors import CitewellError
from citewell.core.principal import Principal
from citewell.ingest.documents.contents import Contents
from citewell.language.sentences import sentences
from citewell.llm import ChatModel, ChatReply, ChatRequest, ChatTurn, Prompt
from citewell.llm.fallback import FallbackChain, ModelCalls

_LEADING = 3
"""A figure is read again only if it is among this many of the best pieces of evidence."""
_STORED = "The figure's stored description was used."


class FigureReader:
    """Asks the vision model about a figure, at upload time or for one question."""

    def __init__(self, chain: FallbackChain, contents: Contents) -> None:
        self._chain = chain
        self._contents = contents

    def describe(self, picture: bytes, caption: str, tenant: str, check: Callable[[], None]) -> str:
        [model] = self._chain.models_for("vision", tenant)
        request = _request(prompts.DESCRIBE_FIGURE, render("caption", caption), picture)
        return _whole_sentences(self._chain.ask(model, request, tenant, time.monotonic() + self._chain.seconds, check))

    def read(self, principal: Principal, question: str, evidence: list[Evidence], calls: ModelCalls) -> list[Evidence]:
        """The evidence, with what the model now sees in its best figure in place of the stored description."""
        passages = (passage for piece in evidence[:_LEADING] for passage in piece.passages)
        figure = next((passage for passage in passages if passage.chunk.model_written), None)
        if figure is None or not self._chain.models_for("vision", principal.tenant):
            return evidence
        with calls.trace.span("figure"):
            try:
                request = _request(
                    prompts.READ_FIGURE, render("question", question), self._contents.figure(principal, figure)
                )
            except CitewellError as error:
                calls.trace.degrade("figure_unreadable", f"{error.message} {_STORED}")
                return evidence

            def look(model: ChatModel) -> str:
                return _whole_sentences(calls.ask(model, prompts.READ_FIGURE, request))

            seen = calls.with_fallback("vision", look, "vision_model", _STORED)
        if not seen or prompts.NO_ANSWER in seen:
            return evidence
        fresh = _saying(figure, seen)
        return [
            replace(piece, passages=tuple(fresh if p is figure else p for p in piece.passages)) for piece in evidence
        ]


def _request(prompt: Prompt, rendered: str, picture: bytes) -> ChatRequest:
    turn = ChatTurn("user", f"{rendered}\n\n{prompt.task}", (picture,))
    return ChatRequest(rules=prompt.rules, turns=(turn,), max_tokens=prompt.reply_tokens)


def _whole_sentences(reply: ChatReply) -> str:
    text = " ".join(reply.text.split())
    return text if reply.whole else text[: max((start for start, _ in sentences(text)), default=0)].rstrip()


def _saying(figure: Passage, text: str) -> Passage:
    part = figure.chunk.parts[0]
    parts = tuple(replace(part, start=start, end=end, bound=False) for start, end in sentences(text))
    return replace(figure, chunk=replace(figure.chunk, text=text, parts=parts))
