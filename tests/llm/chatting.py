"""What the chat client's tests ask, and of which models."""

import time

import pytest

from citewell.llm import ChatFailure, ChatRequest, ChatTurn
from tests.chat_server import Fail

KEY = "sk-very-secret"
REQUEST = ChatRequest(
    rules="Answer briefly.", turns=(ChatTurn("user", "How long is the refund window?"),), max_tokens=200
)
OPENAI, ANTHROPIC, GEMINI = "openai:gpt-5.4", "anthropic:claude-haiku-4-5", "google:gemini-2.5-flash"
old_names = pytest.mark.filterwarnings("ignore:Model .* is deprecated")
everywhere = pytest.mark.parametrize("name", ["llama3.2:3b", OPENAI, ANTHROPIC, GEMINI])


def ask(model, request=REQUEST, seconds=60, **callbacks):
    return model.ask(request, deadline=time.monotonic() + seconds, **callbacks)


def failure(model, *args, **options):
    with pytest.raises(ChatFailure) as raised:
        ask(model, *args, **options)
    return raised.value


def error(status, message="", /, **fields):
    return Fail(status, body={"error": {"message": message, **fields}})
