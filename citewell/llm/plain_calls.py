"""Tool calls as plain text, for a server that has none of its own and for a request that offers no tools."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from citewell.llm.messages import ChatRequest, ChatTurn, ToolRequest, new_call_id
from citewell.llm.schemas import Schema, bare, compact, short, signature

_CALL = 'To call a tool, reply with only {"tool":"NAME","arguments":{...}}. Its result comes in the next message.'
_OPENING = re.compile(r'\{\s*"(?:tool|name|answer|arguments)"\s*:')
_BROKEN_CALL = re.compile(r'\{\s*"(?:tool|name)"\s*:\s*"([^"]*)"\s*,\s*"(?:arguments|parameters)"\s*:(.*)', re.DOTALL)
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)

CALL_TAGS = ("<tool_call>", "<function=", "<|python_tag|>", "<|tool_call", "[TOOL_CALLS]", "<｜tool", "<｜DSML")
"""How models open a call in their own formats, which a server with the wrong parser passes on as text."""
_CALL_TAG = "|".join(map(re.escape, CALL_TAGS))
_STRAY_CALL = re.compile(rf"(?:^(?:```(?:json)?|{_CALL_TAG})?|<tool_call>)[\s\[]*(?={_OPENING.pattern})")
ANSWER_OPENING = re.compile(r'(?:```(?:json)?\s*)?\{\s*"answer"\s*:\s*"')
_ESCAPE = r'\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|["\\/bfnrt])'
STRING_PIECES = re.compile(rf'(?:[^"\\]+|{_ESCAPE})*+')
"""The whole characters of a JSON string that is still being written."""


def as_json_calls(request: ChatRequest) -> ChatRequest:
    """The same request with no tools, whose reply `unwrapped` reads."""
    rules = [request.rules, "\n".join(["Tools:", *(f"- {signature(tool)}" for tool in request.tools)]), _CALL]
    shapes = [_object(tool={"enum": [tool.name]}, arguments=bare(tool.parameters)) for tool in request.tools]
    if not request.must_call:
        answer = compact(short(request.schema)) if request.schema else '"TEXT"'
        rules.append(f'To give your final answer, reply with only {{"answer":{answer}}}.')
        shapes.append(_object(answer=bare(request.schema) if request.schema else {"type": "string"}))
    # A recursive schema keeps its definitions, and refers to them from the root.
    parts = [part for shape in shapes for part in shape["properties"].values()]
    definitions = {name: value for part in parts for name, value in part.pop("$defs", {}).items()}
    return ChatRequest(
        rules="\n\n".join(filter(None, rules)),
        turns=tuple(_as_json(turn) if turn.role == "assistant" else _told(turn) for turn in request.turns),
        max_tokens=request.max_tokens,
        schema=(shapes[0] if len(shapes) == 1 else {"anyOf": shapes}) | ({"$defs": definitions} if definitions else {}),
    )


def as_written(request: ChatRequest) -> ChatRequest:
    """States the schema, since a grammar holds a model to it without showing it."""
    if request.schema:
        shape = f"Write your answer as JSON alone, in this schema: {compact(short(request.schema))}"
        # Several servers refuse a schema beside tools, or let it rule the calls out.
        held = None if request.tools else bare(request.schema)
        request = replace(request, rules=f"{request.rules}\n\n{shape}".lstrip(), schema=held)
    # Providers refuse a transcript with calls in it unless tools are offered.
    return request if request.tools else with_calls_told(request)


def with_calls_told(request: ChatRequest) -> ChatRequest:
    """Its earlier calls and their results as ordinary text."""
    return replace(request, turns=tuple(map(_told, request.turns)))


def unwrapped(text: str, request: ChatRequest) -> tuple[str, tuple[ToolRequest, ...]]:
    """The answer or the call in a reply, which may be cut off, or written freely where no schema was enforced."""
    opening = _OPENING.search(text)
    if not opening:
        return unfenced(text) if request.schema else text, ()
    written = text[opening.start() :]
    if not request.schema and (answered := ANSWER_OPENING.match(written)):
        return _answer(written, answered.end()).strip(), ()
    value = _leading_json(written)
    name = value.get("tool") or value.get("name")
    if isinstance(name, str) and ("tool" in value or name in (tool.name for tool in request.tools)):
        return "", (ToolRequest(new_call_id(), name, _arguments(written)),)
    if "answer" in value:
        answer = value["answer"]
        return answer.strip() if isinstance(answer, str) and not request.schema else compact(answer), ()
    if broken := _BROKEN_CALL.match(written):
        return "", (ToolRequest(new_call_id(), broken[1], broken[2].strip()),)
    return unfenced(text), ()


def stray_calls(text: str, request: ChatRequest) -> tuple[str, tuple[ToolRequest, ...]]:
    """The words and the calls in a reply whose server failed to read them. JSON in the midst of prose is no call."""
    offered, calls = {tool.name for tool in request.tools}, []
    for found in _STRAY_CALL.finditer(text):
        value = _leading_json(written := text[found.end() :])
        if isinstance(name := value.get("name") or value.get("tool"), str) and name in offered:
            calls.append((found.start(), ToolRequest(new_call_id(), name, _arguments(written))))
    if calls:
        return text[: calls[0][0]].strip(), tuple(call for _, call in calls)
    return "" if text.startswith(CALL_TAGS) else text, ()


def unescaped(string: str) -> str:
    """The inside of a JSON string. A backslash that escapes nothing stays."""
    return re.sub(_ESCAPE, lambda escape: json.loads(f'"{escape[0]}"'), string)


def _answer(written: str, start: int) -> str:
    """Where no schema is enforced, models leave quotation marks and backslashes unescaped."""
    with suppress(ValueError):
        return str(_DECODER.raw_decode(written)[0]["answer"])
    return unescaped(re.sub(r'"\s*(?:\}\s*(?:```\s*)?)?\Z', "", written[start:]))


def unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text


def _leading_json(written: str) -> dict[str, Any]:
    with suppress(ValueError):
        return dict(_DECODER.raw_decode(written)[0])
    with suppress(ValueError):
        return dict(from_json(written, allow_partial="trailing-strings"))
    return {}


def _arguments(written: str) -> str:
    """Never mended, since half a query may still run, and mean something else."""
    try:
        call = _DECODER.raw_decode(written)[0]
    except ValueError:
        broken = _BROKEN_CALL.match(written)
        return broken[2].strip() if broken else written
    arguments = call.get("arguments", call.get("parameters")) or {}
    return arguments if isinstance(arguments, str) else compact(arguments)


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _as_json(turn: ChatTurn) -> ChatTurn:
    calls = [f'{{"tool":{compact(call.name)},"arguments":{call.arguments}}}' for call in turn.calls]
    return ChatTurn("assistant", "\n".join(calls) or compact({"answer": turn.text}))


def _told(turn: ChatTurn) -> ChatTurn:
    calls = [f"I called {call.name} with {call.arguments}." for call in turn.calls]
    replies = [f"Result of {reply.call.name}:\n{reply.text}" for reply in turn.replies]
    return ChatTurn(turn.role, "\n\n".join(filter(None, [*replies, turn.text, *calls])), turn.pictures)
