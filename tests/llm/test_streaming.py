"""What a listener hears while tools are offered, and what it never hears."""

import json
import threading
from dataclasses import replace

import pytest
from pydantic_ai import messages as wire

from citewell.llm import ChatTurn, ToolRequest
from citewell.llm.session import ReplyBuffer
from tests.chat_server import Say
from tests.llm.chatting import ask, error, everywhere, failure, old_names
from tests.llm.test_chat_tools import ASKED, CALL, after, made

pytestmark = old_names
ANSWER = '| a | b |\n| "환불" 😀 | C:\\new [1] |\n\nIt is 30 days.'
VLLM = {"/v1/models": {"data": [{"id": "m", "max_model_len": 32_768}]}}


def heard(model, request=ASKED):
    pieces = []
    reply = ask(model, request, on_text=pieces.append)
    return "".join(pieces), reply


def heard_before_the_end(llm, model, written, until="days"):
    """The server holds the rest back until the listener has heard something."""
    gate, pieces = threading.Event(), []
    llm.script(Say(written, gate=(written.rindex(until), gate)))
    reply = ask(model, ASKED, seconds=20, on_text=lambda text: (pieces.append(text), gate.set()))
    return "".join(pieces), reply.text


@everywhere
def test_prose_streams_while_native_tools_are_offered(llm, connect, name):
    assert heard_before_the_end(llm, connect(name), ANSWER) == (ANSWER, ANSWER)


@pytest.mark.parametrize(
    "written", [json.dumps({"answer": ANSWER}), f"```json\n{json.dumps({'answer': ANSWER}, indent=1)}\n```", ANSWER]
)
def test_prose_streams_out_of_a_json_answer(llm, connect, written):
    assert heard_before_the_end(llm, connect(llm_tools="json"), written) == (ANSWER, ANSWER)


@pytest.mark.parametrize("size", [1, 2, 3, 7])
@pytest.mark.parametrize(
    ("form", "starts_reasoning", "written", "shown"),
    [
        ("json_answer", False, json.dumps({"answer": ANSWER}), ANSWER),
        ("json_answer", True, f"Hm {{so}}.</think>\n{json.dumps({'answer': ANSWER})}", ANSWER),
        ("json_answer", False, '{"tool": "search", "arguments": {"answer": "x"}}', ""),
        ("text_or_call", False, 'One moment.<tool_call>{"name": "search"}', "One moment."),
        ("text_or_call", False, "If a < b, see `x` [1].", "If a < b, see `x` [1]."),
        ("text", True, "Hm, so.</think>\n\nYes.", "Yes."),
        ("text", False, "Hm, so.</think>\n\nYes.", "Hm, so."),
    ],
)
def test_it_makes_no_difference_where_a_stream_is_split(size, form, starts_reasoning, written, shown):
    draft = ReplyBuffer(1_000, form, starts_reasoning=starts_reasoning, quotes_tag=False)
    deltas = (wire.TextPartDelta(written[at : at + size]) for at in range(0, len(written), size))
    assert "".join(draft.take(wire.PartDeltaEvent(index=0, delta=delta)) for delta in deltas) == shown


def test_json_answer_with_faulty_escapes_is_still_prose(llm, connect):
    llm.script('{"answer": "The "gold" plan costs \\$5.\\nThat is all."}')
    said, reply = heard(connect(llm_tools="json"))
    assert said == reply.text == 'The "gold" plan costs \\$5.\nThat is all.'


@pytest.mark.parametrize("tools", ["native", "json"])
@pytest.mark.parametrize(
    "written",
    [
        '{"name": "search", "parameters": {"query": "a"}}',
        '```json\n{"name": "search", "arguments": {"query": "a"}}\n```',
        '<tool_call>\n{"name": "search", "arguments": {"query": "a"}}\n</tool_call>',
        '[TOOL_CALLS] [{"name": "search", "arguments": {"query": "a"}}]',
    ],
)
def test_call_that_comes_as_text_is_made_and_never_heard(llm, connect, tools, written):
    llm.script(written)
    said, reply = heard(connect(llm_tools=tools))
    assert (said, reply.text, made(reply)) == ("", "", [("search", {"query": "a"})])


def test_call_that_an_answer_quotes_is_not_made(llm, connect):
    llm.script(text := 'The guide gives {"name": "search", "arguments": {"query": "a"}} as its example [1].')
    said, reply = heard(connect())
    assert (said, reply.text, reply.calls) == (text, text, ())


@pytest.mark.parametrize("request_", [ASKED, after(ToolRequest("a", "search", "{}"), tools=())])
def test_call_that_cannot_be_read_or_made_is_no_answer(llm, connect, request_):
    llm.script("<tool_call> <function=search> <parameter=query> a")
    pieces = []
    assert (failure(connect(), request_, on_text=pieces.append).kind, pieces) == ("nonsense", [])


def test_reasoning_with_only_an_end_tag_is_never_the_answer_and_is_heard_once_at_most(llm, connect):
    model = connect()
    llm.script("Maybe 14 days [1]. </think>\n\nIt is 30 days.")
    assert heard(model)[1].text == "It is 30 days."
    written = "Maybe 14 days [1]. </think>\n\nIt is 30 days."
    assert heard_before_the_end(llm, model, written) == ("It is 30 days.", "It is 30 days.")
    llm.script(Say("Maybe 14 days [1]. Or", finish="length"))
    assert failure(model, ASKED).kind == "nonsense"


@pytest.mark.parametrize(("name", "pages"), [("Qwen/Qwen3-30B-A3B-Thinking", {}), ("m", VLLM)])
def test_reasoning_is_not_heard_even_once_where_it_can_be_foreseen(llm, connect, name, pages):
    llm.pages = pages
    llm.script("Maybe 14 days [1]. </think>\n\nIt is 30 days.")
    assert heard(connect(name))[0] == "It is 30 days."


def test_connection_test_shows_how_a_model_reasons(llm, connect):
    model = connect()
    llm.script(Say("I should search. </think>", calls=(CALL,)), "Hm. </think> At nine.")
    assert model.try_out()
    assert heard(model)[0] == "At nine."


def test_model_that_turns_out_not_to_reason_in_its_text_streams(llm, connect):
    model = connect("qwen3:8b")
    llm.script("Yes.")
    assert heard(model)[0] == "Yes."
    assert heard_before_the_end(llm, model, "It is 30 days.")[0] == "It is 30 days."


def test_end_tag_that_the_evidence_holds_can_be_quoted(llm, connect):
    llm.script(text := "The template ends reasoning with </think> [1].")
    said, reply = heard(connect(), replace(ASKED, turns=(ChatTurn("user", "[1] Reasoning ends at </think>."),)))
    assert said == reply.text == text


def test_vllm_without_a_tool_parser_is_known_before_the_first_question(llm, connect):
    refusal = error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set')
    llm.pages = VLLM
    llm.script(lambda body: refusal if "tools" in body else CALL)
    assert connect("m").calls_tools is False
