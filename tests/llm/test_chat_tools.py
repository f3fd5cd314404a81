import json
from dataclasses import asdict, replace
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from citewell.llm import ChatRequest, ChatTurn, ToolReply, ToolRequest, ToolSpec
from tests.chat_server import Call, Fail, Say
from tests.llm.chatting import ANTHROPIC, GEMINI, ask, error, everywhere, failure, old_names

pytestmark = old_names
LOCAL, OPENAI = "llama3.2:3b", "openai:gpt-4.1"


class Filter(BaseModel):
    title: str
    kind: Literal["pdf", "sheet"]


class Search(BaseModel):
    query: str = Field(description="Words to find", max_length=5000)
    within: Filter | None = None


SEARCH = ToolSpec("search", "Finds passages.", Search.model_json_schema())
ASKED = ChatRequest(rules="Be brief.", turns=(ChatTurn("user", "Refunds?"),), max_tokens=200, tools=(SEARCH,))
CALL = Call("search", {"query": "환불"})


def after(*calls, **changes):
    replies = tuple(ToolReply(call, f"Found {n}.") for n, call in enumerate(calls))
    turns = (*ASKED.turns, ChatTurn("assistant", "", calls=calls), ChatTurn("user", "", replies=replies))
    return replace(ASKED, turns=turns, **changes)


def made(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]


@everywhere
def test_parallel_calls_are_read_and_their_replies_sent_back(llm, connect, name):
    llm.script([CALL, Call("search", {"query": "b"})], [CALL], "30 days.")
    model = connect(name)
    reply = ask(model, ASKED)
    assert (reply.text, made(reply)) == ("", [("search", {"query": "환불"}), ("search", {"query": "b"})])
    stored = [ToolRequest(**json.loads(json.dumps(asdict(call)))) for call in reply.calls]
    again = ask(model, after(*stored))
    assert len({call.id for call in reply.calls + again.calls}) == 3
    sent = json.dumps(llm.requests[1])
    assert all(sent.count(call.carried.get("id", call.id)) == 2 for call in stored)
    assert "Found 1." in sent and "Finds passages." in sent and '""' not in sent


@pytest.mark.parametrize(("name", "word"), [(LOCAL, '"required"}'), (ANTHROPIC, '"any"'), (GEMINI, '"ANY"')])
def test_a_call_can_be_demanded(llm, connect, name, word):
    llm.script(CALL)
    model = connect(name)
    for must_call in (False, True):
        ask(model, replace(ASKED, must_call=must_call))
        choice = {key: value for key, value in llm.requests[-1].items() if key in ("tool_choice", "toolConfig")}
        assert (word in json.dumps(choice)) == must_call


def test_server_that_cannot_demand_a_call_keeps_its_native_tools(llm, connect):
    llm.script(error(400, "This model does not support tool_choice=required"), CALL)
    assert ask(connect(), replace(ASKED, must_call=True)).calls
    assert llm.requests[1]["tool_choice"] == "auto"


@everywhere
def test_last_turn_without_tools_tells_the_calls_as_text(llm, connect, name):
    llm.script("30 days.")
    assert ask(connect(name), after(ToolRequest("a", "search", '{"query":"x"}'), tools=())).text == "30 days."
    sent = json.dumps(llm.requests[0])
    assert "I called search" in sent and "Found 0." in sent
    assert "tool" not in sent and "function" not in sent


@everywhere
def test_malformed_call_of_a_made_up_tool_can_be_sent_to_any_provider(llm, connect, name):
    llm.script(Call("web.search", '{"query": '), "Sorry.")
    (call,) = ask(connect(), ASKED).calls
    assert (call.name, call.arguments) == ("web.search", '{"query":')
    assert ask(connect(name), after(call)).text == "Sorry."
    assert "web.search" not in json.dumps(llm.requests[1])


def test_thought_signature_goes_back_to_its_own_model_alone(llm, connect):
    llm.script(replace(CALL, signature="c2lnbmVk"), "Done.")
    (call,) = ask(connect(GEMINI), ASKED).calls
    for name in (GEMINI, "google:gemini-2.5-pro", ANTHROPIC, LOCAL):
        ask(connect(name), after(ToolRequest(**json.loads(json.dumps(asdict(call))))))
        assert ("c2lnbmVk" in json.dumps(llm.requests[-1])) == (name == GEMINI)


@everywhere
def test_cut_off_reply_has_no_calls(llm, connect, name):
    llm.script(Say("", finish="length", calls=(CALL,)))
    reply = ask(connect(name), ASKED)
    assert (reply.whole, reply.calls) == (False, ())


def test_calls_of_a_server_that_does_not_stream_stay_apart(llm, connect):
    calls = [{"type": "function", "function": {"name": "search", "arguments": f'{{"query":"{q}"}}'}} for q in "ab"]
    llm.script(Fail(200, body={"choices": [{"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}]}))
    assert made(ask(connect(), ASKED)) == [("search", {"query": "a"}), ("search", {"query": "b"})]


@pytest.mark.parametrize(
    "rejection",
    [
        error(400, "registry.ollama.ai/library/gemma3:1b does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        error(500, "tools param requires --jinja flag"),
        error(404, "No endpoints found that support tool use."),
        error(400, "Unrecognized request argument supplied: tools"),
    ],
)
def test_server_that_rejects_tools_gets_json_from_then_on(llm, connect, rejection):
    llm.script(rejection, CALL, '{"answer": "30 \\"days\\"."}')
    model, pieces = connect(), []
    reply = ask(model, ASKED, on_text=pieces.append)
    assert made(reply) == [("search", {"query": "환불"})]
    assert ask(model, after(*reply.calls), on_text=pieces.append).text == '30 "days".' == "".join(pieces)
    assert ["tools" in body for body in llm.requests] == [True, False, False]
    assert [(turn["role"], turn["content"]) for turn in llm.requests[2]["messages"][2:]] == [
        ("assistant", '{"tool":"search","arguments":{"query":"환불"}}'),
        ("user", "Result of search:\nFound 0."),
    ]


def test_native_setting_never_falls_back(llm, connect):
    llm.script(error(400, "gemma3 does not support tools"))
    assert failure(connect(llm_tools="native"), ASKED).kind == "refused"
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("props", "native"),
    [
        (None, True),
        ("<html>Welcome</html>", True),
        ({"status": "ok"}, True),
        ({"chat_template": "", "chat_template_caps": {"supports_tools": True}}, True),
        ({"chat_template": "", "chat_template_caps": {"supports_tools": False}}, False),
        ({"chat_template": "{% for message in messages %}"}, False),
    ],
)
def test_only_a_server_that_says_it_has_no_tools_is_taken_to_drop_them(llm, connect, props, native):
    llm.props = props
    model = connect()
    ask(model, ASKED)
    llm.props = None
    ask(model, ASKED)
    assert ["tools" in body for body in llm.requests] == [native, native]


def test_tools_are_described_briefly_and_a_demanded_call_leaves_no_answer(llm, connect):
    llm.script(CALL)
    ask(connect(llm_tools="json"), replace(ASKED, must_call=True))
    rules, held = llm.requests[0]["messages"][0]["content"], json.dumps(llm.requests[0]["response_format"])
    assert 'search {query: string (Words to find), within?: {title: string, kind: "pdf"|"sheet"}}: Finds' in rules
    assert '"title": {"type": "string"}' in held
    assert not any(word in held for word in ("answer", "$ref", "Words", "5000"))


@pytest.mark.parametrize(
    ("written", "text", "calls"),
    [
        ('Sure:\n```json\n{"name": "search", "parameters": {"query": "a"}}\n```', "", ['{"query":"a"}']),
        ('{"tool": "search", "arguments": {"query": oops}}', "", ['{"query": oops}}']),
        ('{"tool": "search", "arguments": {"query": "ref', "", ['{"query": "ref']),
        ('{"answer": "Two\nlines"}', "Two\nlines", []),
        ("It is 30 days.", "It is 30 days.", []),
        ('The record is {"name": "Ana"}.', 'The record is {"name": "Ana"}.', []),
        (Say('{"answer": "It is 30', finish="length"), "It is 30", []),
        (Say('{"tool": "search", "argu', finish="length"), "", []),
    ],
)
def test_json_that_no_server_enforced_is_still_read(llm, connect, written, text, calls):
    llm.script(written)
    reply = ask(connect(llm_tools="json"), ASKED)
    assert (reply.text, [call.arguments for call in reply.calls]) == (text, calls)


@pytest.mark.parametrize("name", [LOCAL, OPENAI, ANTHROPIC, GEMINI])
@pytest.mark.parametrize("tools", [(), (SEARCH,)])
def test_schema_is_sent_until_the_server_rejects_it(llm, connect, name, tools):
    value = {"title": "a", "kind": "pdf"}
    llm.script(error(400, "Bad request"), f"```json\n{json.dumps({'answer': value} if tools else value)}\n```")
    model = connect(name, llm_tools="json")
    request = replace(ASKED, tools=tools, schema=Filter.model_json_schema())
    assert [json.loads(ask(model, request).text) for _ in range(2)] == [value, value]
    assert ['"sheet"' in json.dumps(body) for body in llm.requests] == [True, False, False]


def test_request_that_is_too_long_does_not_turn_schemas_off(llm, connect):
    too_long = error(400, "prompt is too long")
    llm.script(too_long, too_long, "{}")
    model, request = connect(), replace(ASKED, tools=(), schema=Filter.model_json_schema())
    assert failure(model, request).kind == "too_long"
    ask(model, request)
    assert "response_format" in llm.requests[-1]
