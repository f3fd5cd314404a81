"""All that a task asks the model before it acts: which playbook, what plan, and what a change of goal comes to."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from citewell.agent.loop import spec_of
from citewell.agent.state.loop import AgentState
from citewell.agent.state.task import TaskState
from citewell.agent.tools.base import ToolContext
from citewell.agent.tools.sql import SqlTool
from citewell.context import prompts
from citewell.context.packing import PackedPrompt, PromptContext, PromptPacker
from citewell.context.untrusted import render
from citewell.core.learning import Playbook
from citewell.core.plans import OnFailure, PlanStep, Veto
from citewell.core.principal import fold
from citewell.core.records import dump
from citewell.core.tools import Tool
from citewell.llm import ChatFailure, ChatModel, ChatReply, Prompt
from citewell.models.registry import Models

_Shape = TypeVar("_Shape", bound=BaseModel)
_DESCRIBED_CHARS = 400
_DOCUMENTS_NAMED = 8
_OUTPUT = re.compile(r"(?<![\w\]).])\{([^{}]+?)(?:\.output)?\}|^([\w-]+)\.output$")
"""`{a}`, which models also write as `{a.output}` or `a.output`. Not the count in a regular expression."""


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_max_length=20_000)


class _Step(_Lenient):
    id: str
    title: str
    tool: str
    inputs: dict[str, Any] = {}
    output: str = ""
    granularity: str = ""
    effect: Literal["read", "write"] = "read"
    after: list[str] = Field([], validation_alias=AliasChoices("needs", "after"))
    """A model is asked for `needs`, since it may take `after` for the steps that come afterwards."""
    on_failure: OnFailure = "stop"

    @field_validator("title", "output", "granularity")
    @classmethod
    def _one_line(cls, words: str) -> str:
        return " ".join(words.split())[:160]


class PlanDraft(_Lenient):
    goal: str = ""
    parameters: dict[str, str] = {}
    steps: list[_Step]
    resources: list[str] = []

    def planned(self) -> list[PlanStep]:
        """Models also call their steps `1` or `step-1`. An id has to be a name, wherever it stands."""
        names = {step.id: _as_name(step.id) for step in self.steps}
        steps = (PlanStep(**dict(step)) for step in self.steps)
        return [
            replace(
                step,
                id=names[step.id],
                inputs=_renamed(step.inputs, names),
                after=[names.get(each, each) for each in step.after],
            )
            for step in steps
        ]


class _Choice(_Lenient):
    playbook: str


class _Change(_Lenient):
    parameters: dict[str, str]


@dataclass(frozen=True)
class TaskPlanner:
    models: Models

    def choose(self, context: PromptContext, candidates: Sequence[Playbook], call: ToolContext) -> Playbook | None:
        lines = "\n".join(f"{each.name}: {each.description[:_DESCRIBED_CHARS]}" for each in candidates)
        schema = _Choice.model_json_schema()
        schema["properties"]["playbook"]["enum"] = [*(each.name for each in candidates), "none"]

        def attempt(model: ChatModel) -> _Choice:
            reply = self._ask(model, prompts.CHOOSE_PLAYBOOK, context, [render("playbook", lines)], schema, call)
            return _understood(_Choice, reply)

        choice = call.calls.with_fallback("light", attempt, "playbook", "No playbook is followed.")
        return next((each for each in candidates if choice and each.name == fold(choice.playbook)), None)

    def plan(
        self, context: PromptContext, task: TaskState, work: AgentState, tools: Sequence[Tool], call: ToolContext
    ) -> PlanDraft | Veto | None:
        """The draft, what is wrong with it, or None if no model replied."""
        from citewell.llm.schemas import signature  # It brings the chat client, which is slow to import.

        listed = "\n".join(f"- {signature(spec_of(tool, call))}{' (write)' * (tool.risk != 'read')}" for tool in tools)
        found = dict.fromkeys(
            piece.passages[0].key for piece in work.evidence_store.evidence if not piece.passages[0].made
        )
        before = [
            f"Tools:\n{listed}",
            *[render("result", "\n".join(list(found)[:_DOCUMENTS_NAMED]), of="likely documents")] * bool(found),
        ]
        shown = work if any(tool.name == SqlTool.name for tool in tools) else replace(work, schemas="")
        after = [
            *(render("change", wish) for wish in task.wishes),
            *task.feedback,
        ]
        schema = PlanDraft.model_json_schema()
        # A server that holds a model to the schema then rules out the commonest vetoes.
        schema["required"] = ["parameters", "steps"]
        step = schema["$defs"][_Step.__name__]
        step["required"] = ["id", "title", "tool", "inputs", "effect"]
        step["properties"]["tool"] |= {"enum": [tool.name for tool in tools]} if tools else {}

        def attempt(model: ChatModel) -> ChatReply:
            # The request follows the tools and tables, or a small model plans for those instead.
            packed = shown.packed(
                lambda notes: self._pack(model, prompts.PLAN, context, after, schema, [*before, *notes])
            )
            with call.calls.trace.span("prompt") as span:
                span.note = f"{prompts.PLAN.version}; at most {packed.tokens:,} of {model.window:,} tokens"
                span.note += f"; dropped: {', '.join(packed.dropped)}" * bool(packed.dropped)
            return call.calls.ask(model, prompts.PLAN, packed.request, steps=1)

        reply = call.calls.with_fallback("strong", attempt, "chat_model", "No plan was made.")
        if reply is None:
            return None
        try:
            draft = PlanDraft.model_validate_json(reply.json)
        except ValidationError as error:
            first = error.errors()[0]
            if "EOF" in first["msg"] and "{" in reply.text:
                return _no_plan("It is not a plan: it broke off.", "Use fewer steps and words.")
            place = ".".join(map(str, first["loc"]))[:60]
            return _no_plan(f"It is not a plan: {place}{' ' * bool(place)}{first['msg']}.", "Follow the schema.")
        return draft.model_copy(update={"goal": draft.goal or context.question})

    def changed_parameters(
        self, context: PromptContext, task: TaskState, wish: str, call: ToolContext
    ) -> dict[str, str]:
        """Whatever else the model says is dropped."""
        plan = as_text(task.parameters, [job.step for job in task.jobs])
        closing = [render("plan", plan), render("change", wish)]
        schema = _Change.model_json_schema()
        schema["properties"]["parameters"] = {
            "type": "object",
            "properties": {name: {"type": "string"} for name in task.parameters},
            "additionalProperties": False,
        }
        change = call.calls.with_fallback(
            "strong",
            lambda model: _understood(_Change, self._ask(model, prompts.STEER, context, closing, schema, call)),
            "chat_model",
            "The change of goal was not understood.",
        )
        return {name: value for name, value in (change.parameters if change else {}).items() if name in task.parameters}

    def _ask(
        self,
        model: ChatModel,
        prompt: Prompt,
        context: PromptContext,
        closing: Sequence[str],
        schema: dict[str, Any],
        call: ToolContext,
    ) -> ChatReply:
        return call.calls.ask(model, prompt, self._pack(model, prompt, context, closing, schema).request, steps=1)

    def _pack(
        self,
        model: ChatModel,
        prompt: Prompt,
        context: PromptContext,
        closing: Sequence[str],
        schema: dict[str, Any],
        opening: Sequence[str] = (),
    ) -> PackedPrompt:
        from citewell.llm.schemas import terse

        schema, count = terse(schema), self.models.tokens().ceiling
        packed = PromptPacker(count, model.window).pack(
            prompt,
            context,
            opening=opening,
            closing=closing,
            reserved=count(json.dumps(schema)) // 2,
        )
        return replace(packed, request=replace(packed.request, schema=schema))


def as_text(parameters: dict[str, str], steps: Sequence[PlanStep]) -> str:
    """As a model writes a plan."""
    written = [
        {"needs" if name == "after" else name: value for name, value in dump(step).items() if value not in ("", [])}
        for step in steps
    ]
    return json.dumps({"parameters": parameters, "steps": written}, ensure_ascii=False)


def _no_plan(reason: str, alternative: str) -> Veto:
    return Veto(step="", kind="infeasible", reason=reason, alternative=alternative)


def _as_name(step_id: str) -> str:
    name = re.sub(r"\W", "_", step_id.strip(), flags=re.ASCII)
    return (name if name and not name[0].isdigit() else f"step_{name}")[:40]


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _renamed(each, names) for name, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]

    def output(found: re.Match[str]) -> str:
        name = names.get(found[1] or found[2])
        return f"{{{name}}}" if name else found[0]

    return _OUTPUT.sub(output, value) if isinstance(value, str) else value


def _understood(shape: type[_Shape], reply: ChatReply) -> _Shape:
    try:
        return shape.model_validate_json(reply.json)
    except ValidationError:
        raise ChatFailure("nonsense", "The chat model's reply was not what was asked for.") from None
