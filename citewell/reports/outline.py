"""From a request in words to a report's sections, each with the question that it answers."""

import math
from dataclasses import replace

from pydantic import BaseModel, Field, ValidationError

from citewell.answer.extractive.questions import questions_in
from citewell.context import prompts
from citewell.context.packing import PromptContext, PromptPacker
from citewell.core.reports import SectionPlan, Template
from citewell.llm import ChatFailure, ChatModel
from citewell.llm.fallback import ModelCalls
from citewell.models.registry import Models
from citewell.reports.report_store import vouched

_MOST_SECTIONS = 10
_NEW_WORDS = 12
"""The outline is written before any document is read, so its words need not be the request's own."""


class _Section(BaseModel):
    heading: str
    question: str = Field(min_length=3, max_length=400)


class _Outline(BaseModel):
    title: str
    pages: float | None = None
    words: int | None = None
    sections: list[_Section] = Field(min_length=1)


class Outliner:
    def __init__(self, models: Models) -> None:
        self._models = models

    def outline(self, request: str, calls: ModelCalls | None) -> Template:
        """Without a model, each of the request's own questions is a section."""
        instead = "The request's own questions are the sections."
        written = (
            calls.with_fallback("strong", lambda model: self._written(model, request, calls), "outline", instead)
            if calls
            else None
        )
        sections = [SectionPlan(heading=question[:120], question=question) for question in questions_in(request)]
        return written or Template(title=request[:120], sections=sections)

    def _written(self, model: ChatModel, request: str, calls: ModelCalls) -> Template:
        packed = PromptPacker(self._models.tokens().ceiling, model.window).pack(prompts.OUTLINE, PromptContext(request))
        reply = calls.ask(model, prompts.OUTLINE, replace(packed.request, schema=_Outline.model_json_schema()))
        try:
            outline = _Outline.model_validate_json(reply.json)
        except ValidationError:
            raise ChatFailure(
                "nonsense", "The chat model gave no outline.", "Use a template, or another model."
            ) from None
        sections = [
            SectionPlan(
                heading=vouched(
                    each.heading, request, vouched(each.question, request, str(number), _NEW_WORDS), _NEW_WORDS
                ),
                question=each.question,
            )
            for number, each in enumerate(outline.sections[:_MOST_SECTIONS], 1)
        ]
        return Template(
            title=vouched(outline.title, request, request, _NEW_WORDS),
            sections=sections,
            pages=math.ceil(outline.pages) if outline.pages and 0 < outline.pages < math.inf else None,
            words=outline.words if outline.words and outline.words > 0 else None,
        )
