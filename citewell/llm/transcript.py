"""Converts Citewell's turns, tools and tool calls to pydantic-ai's types, and back."""

import re
from typing import Any, Literal

from pydantic_ai import messages as wire
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from citewell.llm.messages import ChatRequest, ChatTurn, ToolRequest, new_call_id
from citewell.llm.schemas import compact, short

Thoughts = Literal["own", "never", "always"]
"""Which reasoning goes back to a model. DeepSeek wants the field always, even where there was none."""
_OF_A_THOUGHT = ("content", "id", "signature", "provider_details")


def messages_of(request: ChatRequest, model: Model, thoughts: Thoughts) -> list[wire.ModelMessage]:
    return [
        _response(turn, model, thoughts) if turn.role == "assistant" else _request(turn, request.rules, model)
        for turn in request.turns
    ]


def parameters_of(request: ChatRequest, model: Model, *, held: bool) -> ModelRequestParameters:
    """`held` is whether pydantic-ai is to send the schema."""
    if held and request.schema and model.profile.get("supports_json_schema_output"):
        return ModelRequestParameters(output_mode="native", output_object=OutputObjectDefinition(request.schema))
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=short(tool.parameters), strict=False
        )
        for tool in request.tools
    ]
    # Unlike the setting `tool_choice`, this gives way for a model that cannot be made to call.
    return ModelRequestParameters(function_tools=tools, allow_text_output=not (tools and request.must_call))


def calls_in(response: wire.ModelResponse, model: Model) -> tuple[ToolRequest, ...]:
    """Each carries the reasoning that came before it, unless that stood in the text between tags."""
    calls: list[ToolRequest] = []
    thoughts: list[dict[str, Any]] = []
    for part in response.parts:
        if isinstance(part, wire.ThinkingPart) and part.id != "content":
            thoughts.append({name: getattr(part, name) for name in _OF_A_THOUGHT})
        elif isinstance(part, wire.ToolCallPart):
            calls.append(_call(part, thoughts, model))
            thoughts = []
    return tuple(calls)


def _call(part: wire.ToolCallPart, thoughts: list[dict[str, Any]], model: Model) -> ToolRequest:
    arguments = (part.args if isinstance(part.args, str) else compact(part.args or {})).strip() or "{}"
    carried: dict[str, Any] = {}
    # A signature may name the call that it belongs to, which then has to keep its id.
    if part.provider_details or part.id or any(thought["id"] == part.tool_call_id for thought in thoughts):
        carried |= {"id": part.tool_call_id, "details": part.provider_details, "item": part.id}
    if thoughts:
        carried["thoughts"] = thoughts
    return ToolRequest(new_call_id(), part.tool_name, arguments, {"by": model.model_id, **carried} if carried else {})


def _carried(call: ToolRequest, model: Model) -> dict[str, Any]:
    """Only the model that made a call can read what it carries."""
    return call.carried if call.carried.get("by") == model.model_id else {}


def _part(call: ToolRequest, model: Model, *, as_item: bool = False) -> wire.ToolCallPart:
    # A model may have made up a name that providers refuse to read back.
    name = re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed"
    if "id" not in (carried := _carried(call, model)):
        return wire.ToolCallPart(name, call.arguments, call.id)
    item = carried.get("item") if as_item else None
    return wire.ToolCallPart(
        name, call.arguments, carried["id"], id=item, provider_name=model.system, provider_details=carried["details"]
    )


def _response(turn: ChatTurn, model: Model, thoughts: Thoughts) -> wire.ModelResponse:
    parts: list[wire.ModelResponsePart] = []
    said = [wire.TextPart(turn.text)] if turn.text.strip() or not turn.calls else []
    thought = False
    for call in turn.calls:
        own = _carried(call, model).get("thoughts", ()) if thoughts != "never" else ()
        thought = thought or bool(own)
        parts += [wire.ThinkingPart(**fields, provider_name=model.system) for fields in own]
        # The Responses API takes a call's item id only together with the reasoning before it.
        parts += [*said, _part(call, model, as_item=thought)]
        said = []
    if thoughts == "always" and not thought:
        parts.insert(0, wire.ThinkingPart("", id="reasoning_content", provider_name=model.system))
    return wire.ModelResponse(
        [*parts, *said], model_name=model.model_name, provider_name=model.system, provider_url=model.base_url
    )


def _request(turn: ChatTurn, rules: str, model: Model) -> wire.ModelRequest:
    parts: list[wire.ModelRequestPart] = []
    for reply in turn.replies:
        call = _part(reply.call, model)
        parts.append(wire.ToolReturnPart(call.tool_name, reply.text, call.tool_call_id))
    pictures = [wire.BinaryContent(picture, media_type="image/png") for picture in turn.pictures]
    if pictures:
        parts.append(wire.UserPromptPart([*pictures, turn.text] if turn.text else pictures))
    elif turn.text or not parts:
        parts.append(wire.UserPromptPart(turn.text))
    return wire.ModelRequest(parts, instructions=rules or None)
