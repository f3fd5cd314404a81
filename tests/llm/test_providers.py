"""What particular providers refuse, and what they want back."""

import json
from dataclasses import asdict, replace

import pytest

from citewell.llm import ChatFailure, ChatTurn, ToolRequest
from tests.chat_server import Fail, Say
from tests.llm.chatting import ANTHROPIC, OPENAI, ask, error, failure, old_names
from tests.llm.test_chat_tools import ASKED, CALL, after

pytestmark = old_names
USE_RESPONSES = error(
    400,
    "Function tools with reasoning_effort are not supported for gpt-5.6-terra in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    param="reasoning_effort",
)
PASS_IT_BACK = error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
THOUGHTFUL = Say("", thoughts="I should search.", calls=(CALL,))


def stored(reply):
    return [ToolRequest(**json.loads(json.dumps(asdict(call)))) for call in reply.calls]


def paths(llm):
    return [path for path, _ in llm.heads]


def reasoning_model(*, has_responses=True, takes_none=True):
    def reply(body):
        if "input" in body:
            return CALL if has_responses else Fail(404)
        if body.get("reasoning_effort") == "none" and not takes_none:
            return error(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
        return USE_RESPONSES if "tools" in body and body.get("reasoning_effort") != "none" else CALL

    return reply


def test_openai_gets_its_encrypted_reasoning_back_and_stores_nothing(llm, connect):
    llm.script(THOUGHTFUL, "30 days.")
    calls = stored(ask(connect(OPENAI), ASKED))
    assert ask(connect(OPENAI), after(*calls)).text == "30 days."
    assert paths(llm) == ["/v1/responses"] * 2
    first, second = llm.requests
    assert (first["store"], first["include"]) == (False, ["reasoning.encrypted_content"])
    _, reasoning, call, result = second["input"]
    assert (reasoning["id"], reasoning["encrypted_content"]) == ("rs_1", THOUGHTFUL.thoughts[::-1])
    assert (call["id"], call["call_id"], result["call_id"]) == ("fc_0", "call_0", "call_0")


def test_openai_model_at_a_gateway_without_the_responses_api_still_answers(llm, connect):
    llm.script(lambda body: Fail(404) if "input" in body else "Yes.")
    model = connect("openai:gpt-4o")
    assert [ask(model).text, ask(model).text] == ["Yes.", "Yes."]
    assert paths(llm) == ["/v1/responses", "/v1/chat/completions", "/v1/chat/completions"]


@pytest.mark.parametrize("name", ["gpt-5.6-terra", "our-deployment", "openai:gpt-5"])
@pytest.mark.parametrize(
    ("server", "path", "is_native"),
    [
        (reasoning_model(), "/v1/responses", True),
        (reasoning_model(has_responses=False), "/v1/chat/completions", True),
        (reasoning_model(has_responses=False, takes_none=False), "/v1/chat/completions", False),
    ],
)
def test_refusal_of_tools_on_chat_completions_is_met_once(llm, connect, name, server, path, is_native):
    llm.script(server)
    model = connect(name)
    assert ask(model, ASKED).calls
    learning = len(llm.requests)
    assert ask(model, ASKED).calls
    assert paths(llm)[learning:] == [path]
    assert ("tools" in llm.requests[-1], model.calls_tools) == (is_native, is_native)


def test_azure_deployment_is_asked_at_azures_address_for_responses(llm, connect):
    llm.script(reasoning_model())
    url = llm.url.replace("/v1", "/openai/deployments/ours/chat/completions?api-version=2024-10-21")
    assert ask(connect("gpt-5.6-terra", llm_url=url), ASKED).calls
    assert (paths(llm)[-1], llm.requests[-1]["model"]) == ("/openai/v1/responses", "ours")
    assert "temperature" not in llm.requests[-1]


def test_rejected_requests_with_tools_do_not_rest_the_model_for_others(llm, connect):
    llm.script(lambda body: error(400, "No.") if "tools" in body else "Yes.")
    model = connect(llm_tools="native")
    assert [failure(model, ASKED).kind for _ in range(4)] == ["refused"] * 4
    assert ask(model).text == "Yes."


def deepseek(body):
    said = [turn for turn in body["messages"] if turn["role"] == "assistant"]
    if "tools" in body and any("reasoning_content" not in turn for turn in said):
        return PASS_IT_BACK
    return "30 days." if said else THOUGHTFUL


def test_deepseek_gets_its_reasoning_back_at_the_second_step(llm, connect):
    llm.script(deepseek)
    calls = stored(ask(connect("deepseek-v4-pro"), ASKED))
    assert ask(connect("deepseek-v4-pro"), after(*calls)).text == "30 days."
    assert len(llm.requests) == 2
    assert llm.requests[1]["messages"][2]["reasoning_content"] == THOUGHTFUL.thoughts
    for name, tools in [("another", ASKED.tools), ("deepseek-v4-pro", ())]:
        ask(connect(name), after(*calls, tools=tools))
        assert THOUGHTFUL.thoughts not in json.dumps(llm.requests[-1])


def test_deepseek_takes_earlier_turns_and_calls_that_have_no_reasoning(llm, connect):
    llm.script(deepseek)
    request = after(ToolRequest("a", "search", "{}"))
    request = replace(request, turns=(ChatTurn("user", "Hi"), ChatTurn("assistant", "Hello."), *request.turns))
    model = connect("deepseek-v4-pro")
    assert [ask(model, request).text, ask(model, request).text, len(llm.requests)] == ["30 days.", "30 days.", 3]


def test_anthropic_gets_its_signed_thinking_back(llm, connect):
    llm.script(replace(THOUGHTFUL, text="Searching."), "30 days.")
    model = connect(ANTHROPIC)
    ask(model, after(*stored(ask(model, ASKED))))
    thinking, call = llm.requests[1]["messages"][1]["content"]
    assert (thinking["thinking"], thinking["signature"], call["type"]) == (THOUGHTFUL.thoughts, "s", "tool_use")


@pytest.mark.parametrize(
    ("name", "complaint", "trace"),
    [
        ("m", "property 'reasoning_content' is unsupported", "I should search."),
        (OPENAI, "The encrypted content for item rs_1 could not be verified.", "_1"),
        (ANTHROPIC, "Invalid `signature` in `thinking` block", "I should search."),
    ],
)
def test_reasoning_that_a_server_will_not_take_back_is_left_out(llm, connect, name, complaint, trace):
    llm.script(THOUGHTFUL, error(400, complaint), "30 days.")
    model = connect(name)
    assert ask(model, after(*stored(ask(model, ASKED)))).text == "30 days."
    assert [trace in json.dumps(body) for body in llm.requests[1:]] == [True, False]
    assert "fc_0" not in json.dumps(llm.requests[2])


def test_reasoning_never_pushes_the_question_out_of_a_small_window(llm, connect):
    llm.script(replace(THOUGHTFUL, thoughts="Let me think. " * 600), "30 days.")
    model = connect(llm_window=2_048)
    ask(model, after(*stored(ask(model, ASKED))))
    assert "Let me think" not in json.dumps(llm.requests[1])


def test_openrouter_gets_its_reasoning_details_back(llm, connect, monkeypatch):
    monkeypatch.setattr("citewell.llm.clients._OPENROUTER", "127.0.0.1")
    signed = {
        "type": "reasoning.encrypted",
        "data": "c2lnbmVk",
        "id": "call_0",
        "format": "google-gemini-v1",
        "index": 0,
    }
    llm.script(Say("", reasoning_details=(signed,), calls=(CALL,)), "30 days.")
    model = connect("google/gemini-3-pro-preview")
    assert ask(model, after(*stored(ask(model, ASKED)))).text == "30 days."
    said = llm.requests[1]["messages"][2]
    assert signed.items() <= said["reasoning_details"][0].items() and said["tool_calls"][0]["id"] == "call_0"


def test_gateway_that_drops_geminis_signature_is_told_the_calls_as_text(llm, connect):
    missing = error(400, "Function call is missing a thought_signature in functionCall parts.")
    llm.script(lambda body: missing if "tool_calls" in json.dumps(body["messages"]) else "30 days.")
    assert ask(connect("gemini-3-pro"), after(ToolRequest("a", "search", "{}"))).text == "30 days."
    assert "tools" in llm.requests[-1] and "Found 0." in json.dumps(llm.requests[-1])


@pytest.mark.parametrize("reply", [error(400, "No such model id"), Fail(200, {"content-type": "text/html"}, "<p>Hi")])
def test_server_that_answers_with_no_reply_is_not_working_until_it_gives_one(llm, connect, reply):
    llm.script(reply, CALL, "At nine.")
    model = connect()
    assert model.is_working is None
    with pytest.raises(ChatFailure):
        model.try_out()
    assert model.is_working is False
    assert model.try_out() and model.is_working
    assert "The office opens" in json.dumps(llm.requests[-1])
