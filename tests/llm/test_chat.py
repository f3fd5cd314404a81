import asyncio
import base64
import json
import socket
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from citewell.core.settings import load_settings
from citewell.llm import ChatModels, ChatRequest, ChatTurn
from tests.chat_server import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Fail, Say
from tests.llm.chatting import ANTHROPIC, GEMINI, KEY, ask, error, everywhere, failure, old_names

pytestmark = old_names


class Stop(Exception):
    pass


@everywhere
def test_reply_streams_to_the_callers_thread_without_thoughts_and_is_counted(llm, connect, name):
    gate, pieces = threading.Event(), []
    llm.script(Say("It is 30 days. 환불은 30일.", thoughts="Let me see.", gate=(5, gate)))

    def on_text(text):
        assert threading.current_thread() is threading.main_thread()
        pieces.append(text)
        gate.set()

    reply = ask(connect(name), on_text=on_text)
    assert (reply.text, reply.whole) == ("It is 30 days. 환불은 30일.", True)
    assert "".join(pieces) == reply.text
    usage = reply.usage
    assert (usage.input_tokens, usage.output_tokens, usage.cached_tokens) == (
        INPUT_TOKENS,
        OUTPUT_TOKENS,
        CACHED_TOKENS,
    )
    assert (usage.dollars > 0) == (name != "llama3.2:3b")


@everywhere
def test_history_and_pictures_reach_the_model_in_order(llm, connect, name):
    turns = (ChatTurn("user", "first"), ChatTurn("assistant", "second"), ChatTurn("user", "third", (b"PNG bytes",)))
    ask(connect(name), ChatRequest(rules="the rules", turns=turns, max_tokens=50))
    sent = json.dumps(llm.requests[0])
    assert sent.index("first") < sent.index("second") < sent.index("third")
    assert sent.count("the rules") == 1
    assert base64.b64encode(b"PNG bytes").decode() in sent


@everywhere
def test_reply_that_hit_its_budget_is_not_whole(llm, connect, name):
    llm.script(Say("It is", finish="length"))
    reply = ask(connect(name))
    assert (reply.text, reply.whole) == ("It is", False)


@everywhere
@pytest.mark.parametrize("broken", [Say("It is 30 days.", finish=None), Say("It is 30 days.", drop_after=7)])
def test_stream_that_breaks_off_fails_and_is_not_repeated_to_a_listener(llm, connect, name, broken):
    llm.script(broken, "Again.")
    failed = failure(connect(name), on_text=lambda text: None)
    assert (failed.kind, len(llm.requests)) == ("down", 1)
    assert failed.usage.output_tokens > 1


def test_stream_that_breaks_off_unheard_is_asked_again_and_both_are_counted(llm, connect):
    llm.script(Say("It is 30 days.", drop_after=7), "Again.")
    reply = ask(connect())
    assert reply.text == "Again."
    assert reply.usage.input_tokens > INPUT_TOKENS


@everywhere
@pytest.mark.parametrize(("say", "kind"), [(Say("I", finish="content_filter"), "filtered"), (Say(" \n"), "nonsense")])
def test_filtered_or_empty_reply_fails_and_never_opens_the_breaker(llm, connect, name, say, kind):
    llm.script(say)
    model = connect(name)
    assert [failure(model).kind for _ in range(4)] == [kind] * 4
    assert len(llm.requests) == 4


@pytest.mark.parametrize(("name", "finish"), [("llama3.2", "abort"), (GEMINI, "OTHER"), (ANTHROPIC, "pause_turn")])
def test_reply_that_ends_for_another_reason_is_never_whole(llm, connect, name, finish):
    llm.script(Say("It is", finish=finish))
    assert failure(connect(name)).kind == "down"


@everywhere
@pytest.mark.parametrize(("status", "kind"), [(408, "timeout"), (409, "down"), (429, "rate_limited"), (529, "down")])
def test_transient_error_is_tried_three_times(llm, connect, name, status, kind):
    model = connect(name)
    llm.script(Fail(status), Fail(503), "Back.")
    assert ask(model).text == "Back."
    llm.script(Fail(status))
    assert (failure(model).kind, len(llm.requests)) == (kind, 6)


def test_overloaded_event_in_a_stream_is_retried(llm, connect):
    llm.script(Say("", error={"type": "overloaded_error", "message": "Overloaded"}), "Back.")
    assert ask(connect(ANTHROPIC), on_text=lambda text: None).text == "Back."


@pytest.mark.parametrize(
    ("name", "reply", "kind", "hint"),
    [
        ("m", error(401, f"Incorrect API key provided: {KEY}"), "refused", "CITEWELL_LLM_API_KEY"),
        ("m", error(404, "model not found, try pulling it first"), "refused", "CITEWELL_LLM_MODEL"),
        ("m", error(429, code="insufficient_quota"), "refused", "billing"),
        ("m", error(400, "Bad prompt: How long is the refund window?"), "refused", "log"),
        ("m", error(400, code="context_length_exceeded"), "too_long", "CITEWELL_LLM_WINDOW"),
        ("m", error(400, type="exceed_context_size_error"), "too_long", "CITEWELL_LLM_WINDOW"),
        ("m", error(400, "'max_tokens' or 'max_completion_tokens': maximum context length is 4096"), "too_long", ""),
        ("m", error(400, code="content_filter"), "filtered", ""),
        ("m", error(500, "image input is not supported"), "refused", "CITEWELL_VISION_LLM_MODEL"),
        ("m", Fail(200, {"content-type": "text/html"}, "<html>Sign in</html>"), "nonsense", "CITEWELL_LLM_URL"),
        ("m", Fail(200, {"content-type": "text/event-stream"}, "data: {not json\n\n"), "nonsense", ""),
        ("m", Fail(200, {"content-type": "text/event-stream"}, "data: [1]\n\n"), "nonsense", ""),
        (ANTHROPIC, error(400, "prompt is too long: 300000 tokens", type="invalid_request_error"), "too_long", ""),
        (ANTHROPIC, error(402, type="billing_error"), "refused", "billing"),
        (ANTHROPIC, error(413, type="request_too_large"), "too_long", ""),
        (GEMINI, error(400, code=400, details=[{"reason": "API_KEY_INVALID"}]), "refused", "CITEWELL_LLM_API_KEY"),
        (GEMINI, error(400, "The input token count exceeds", code=400, status="INVALID_ARGUMENT"), "too_long", ""),
    ],
)
def test_lasting_error_is_named_at_once_without_the_servers_words(llm, connect, name, reply, kind, hint):
    llm.script(reply)
    failed = failure(connect(name))
    assert (failed.kind, len(llm.requests)) == (kind, 1)
    assert hint in failed.hint
    shown = "".join(traceback.format_exception(failed))
    assert KEY not in shown and "refund window" not in shown


def test_retry_after_is_waited_for(llm, connect):
    times = []
    replies = iter([Fail(429, {"retry-after-ms": "300"}), Fail(429, {"retry-after": "0.3"}), "Back."])
    llm.script(lambda body: times.append(time.monotonic()) or next(replies))
    assert ask(connect()).text == "Back."
    assert min(times[1] - times[0], times[2] - times[1]) >= 0.3


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("m", Fail(429, {"retry-after": "300"})),
        (ANTHROPIC, lambda body: Fail(429, {"retry-after": formatdate(time.time() + 300, usegmt=True)})),
        (GEMINI, error(429, code=429, status="RESOURCE_EXHAUSTED", details=[{"retryDelay": "300s"}])),
    ],
)
def test_wait_past_the_deadline_fails_at_once_and_rests_the_model(llm, connect, name, reply):
    llm.script(reply, "Back.")
    model = connect(name)
    assert [failure(model).kind, failure(model).kind, len(llm.requests)] == ["rate_limited", "resting", 1]


def test_server_that_is_not_running_is_down_and_then_rested(connect):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        model = connect(llm_url=f"http://ana:hunter2@127.0.0.1:{unheard.getsockname()[1]}")
        failures = [failure(model) for _ in range(4)]
    assert [failed.kind for failed in failures] == ["down", "down", "down", "resting"]
    assert failures[0].message in failures[3].message
    assert failures[0].usage is None and "hunter2" not in str(failures[0])


def test_silence_and_the_deadline_each_end_a_request(llm, connect):
    llm.script(Say("It is", gate=(2, threading.Event())))
    assert "silent" in failure(connect(llm_timeout=0.3)).message
    assert llm.hung_up.wait(20)
    llm.script(Say("word " * 5_000, delay=0.02))
    assert "in time" in failure(connect(), seconds=0.4).message


def test_time_spent_by_the_listener_is_not_silence(llm, connect):
    llm.script("Done.")
    model = connect(llm_timeout=2)
    ask(model)
    assert ask(model, on_text=lambda text: time.sleep(2.2)).whole


@everywhere
def test_what_a_listener_raises_hangs_up_and_is_not_held_against_the_model(llm, connect, name):
    def on_text(text):
        raise Stop

    llm.script(Say("It is 30 days.", gate=(5, threading.Event())))
    model = connect(name)
    for _ in range(4):
        llm.hung_up.clear()
        with pytest.raises(Stop):
            ask(model, on_text=on_text)
        assert llm.hung_up.wait(20)


def test_check_is_heard_during_back_off(llm, connect):
    def check():
        if llm.requests:
            raise Stop

    llm.script(Fail(429, {"retry-after": "50"}))
    with pytest.raises(Stop):
        ask(connect(), check=check)
    assert len(llm.requests) == 1


def test_closing_ends_the_asks_under_way(llm):
    llm.script(Say("It is", gate=(2, threading.Event())))
    models, begun = ChatModels(load_settings(llm_url=llm.url, llm_model="m")), threading.Event()
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(failure, models.get("strong"), on_text=lambda text: begun.set())
        assert begun.wait(60)
        models.close()
        assert asking.result().kind == failure(models.get("strong")).kind == "down"


def test_threads_and_running_event_loops_each_get_their_own_reply(llm, connect):
    llm.script(lambda body: Say(f"You said {body['messages'][-1]['content']}", delay=0.01))
    model = connect()

    async def echo(word):
        return ask(model, ChatRequest(rules="", turns=(ChatTurn("user", word),), max_tokens=9)).text

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda word: asyncio.run(echo(word)), "abcdef")) == [f"You said {c}" for c in "abcdef"]


@pytest.mark.parametrize("text", ["<think>Hm, so.</think>Yes.", "\n<think>\nHm.\n</think>\n\nYes."])
@pytest.mark.parametrize("split", [3, 5, 18])
def test_thinking_in_tags_is_never_passed_on(llm, connect, text, split):
    opened, pieces = threading.Event(), []
    opened.set()
    llm.script(Say(text, gate=(split, opened)))
    assert ask(connect(), on_text=pieces.append).text == "".join(pieces) == "Yes."


def test_each_kind_of_server_gets_the_budget_under_the_name_it_reads(llm, connect):
    for name in ("llama3.2:3b", "openai:gpt-4o-mini", ANTHROPIC, GEMINI):
        ask(connect(name))
    local, openai, anthropic, gemini = llm.requests
    assert (local["model"], local["max_tokens"], local["temperature"]) == ("llama3.2:3b", 200, 0)
    assert "max_completion_tokens" not in local and "reasoning_effort" not in local
    assert (openai["max_output_tokens"], openai["store"]) == (200, False)
    assert anthropic["max_tokens"] == 200 and anthropic["system"][-1]["cache_control"]["type"] == "ephemeral"
    assert gemini["generationConfig"]["maxOutputTokens"] >= 200


@pytest.mark.filterwarnings("error::pydantic_ai.exceptions.UnsupportedSettingWarning", "error:Sampling")
def test_reasoning_models_think_little_and_have_room_for_it_inside_the_window(llm, connect):
    for name in ("openai:gpt-5", "google:gemini-2.5-pro", "qwen3:8b"):
        ask(connect(name, llm_window=2_048))
    openai, gemini, local = llm.requests
    assert openai["reasoning"]["effort"] == "minimal" and "temperature" not in openai
    assert list(gemini["generationConfig"]["thinkingConfig"].values()).count(128) == 1
    assert (local["reasoning_effort"], local["chat_template_kwargs"]) == ("none", {"enable_thinking": False})
    budgets = openai["max_output_tokens"], gemini["generationConfig"]["maxOutputTokens"], local["max_tokens"]
    assert all(1_900 < budget < 2_030 for budget in budgets)


def test_unknown_model_that_thinks_its_budget_away_is_asked_again_with_more(llm, connect):
    llm.script(lambda body: Say("", "length", thoughts="Hm. " * 50) if body["max_tokens"] == 200 else "Yes.")
    model = connect()
    assert [ask(model).text, ask(model).text, len(llm.requests)] == ["Yes.", "Yes.", 3]
    llm.script(Say("", "length", thoughts="Hm."))
    assert failure(model).kind == "nonsense"


def test_fields_that_a_server_rejects_are_changed_once_and_for_all(llm, connect):
    def strict(body):
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        return error(400, "Unsupported value: 'temperature'") if "temperature" in body else "Yes."

    llm.script(strict)
    model = connect("our-deployment")
    assert [ask(model).text, ask(model).text, len(llm.requests)] == ["Yes.", "Yes.", 4]
    assert llm.requests[-1]["max_completion_tokens"] == 200


def test_runaway_stream_is_cut(llm, connect):
    llm.script(Say(("a" * 999 + " ") * 100, gate=(90_000, threading.Event())))
    reply = ask(connect())
    assert (len(reply.text), reply.whole) == (40_000, False)
    assert llm.hung_up.wait(20)


def test_server_that_neither_streams_nor_counts_works(llm, connect):
    choice = {"index": 0, "message": {"role": "assistant", "content": "It is 30 days."}, "finish_reason": "stop"}
    llm.script(Fail(200, body={"choices": [choice]}))
    reply = ask(connect())
    assert (reply.text, reply.whole) == ("It is 30 days.", True)
    assert reply.usage.input_tokens > 10 and reply.usage.output_tokens > 2


def test_servers_only_model_is_used_when_none_is_named(llm, connect):
    model = connect(None)
    llm.models = ["one", "two"]
    assert "CITEWELL_LLM_MODEL" in failure(model).hint
    llm.models = ["one"]
    ask(model)
    assert llm.requests[0]["model"] == model.name == "one"


@pytest.mark.parametrize("name", ["m", "openai:gpt-4o", ANTHROPIC, GEMINI])
def test_makers_keys_in_the_environment_never_go_to_another_server(llm, connect, monkeypatch, name):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(variable, "from-the-environment")
    ask(connect(name, llm_api_key=None))
    ask(connect(name))
    assert "from-the-environment" not in str(llm.heads)
    assert KEY in str(llm.heads[1])


def test_login_in_the_url_is_sent_as_basic_auth(llm, connect):
    ask(connect(llm_url=llm.url.replace("//", "//ana:p%40ss@"), llm_api_key=None))
    assert llm.heads[0][1]["authorization"] == f"Basic {base64.b64encode(b'ana:p@ss').decode()}"


def test_only_the_sdk_in_use_is_imported_and_only_when_needed(llm):
    program = """
import sys
from citewell.core.settings import load_settings
from citewell.llm import ChatModels
def heavy(): return [name for name in ("pydantic_ai", "openai", "anthropic", "google.genai") if name in sys.modules]
ChatModels(load_settings()).warm()
models = ChatModels(load_settings(llm_url=sys.argv[1], llm_model="m"))
print(heavy())
models.warm()
print(heavy())
"""
    printed = subprocess.run([sys.executable, "-c", program, llm.url], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == ["[]", "['pydantic_ai', 'openai']"]
