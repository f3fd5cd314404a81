"""The ways in which model servers differ, and what each turns out to need."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from citewell.llm import failures
from citewell.llm.capabilities import Capabilities
from citewell.llm.clients import model_for
from citewell.llm.endpoints import Endpoint, maker_of
from citewell.llm.messages import ChatRequest, PendingCall
from citewell.llm.plain_calls import as_json_calls, as_written, with_calls_told
from citewell.llm.schemas import compact
from citewell.llm.transcript import Thoughts
from citewell.llm.usage import prompt_tokens, thought_tokens

_NO_TOOLS = re.compile(
    r"(not|n't|that) support (tool(?!.choice)|function)|enable-auto-tool-choice|tool-call-parser|requires --jinja"
    r"|(tools?|function)\W*( use| calls?| calling)? (is |are )?(not|un) ?(supported|enabled|allowed|permitted)"
    r"|(unsupported|unknown|unrecognized|unexpected)[\w ]*\W+tools\b|extra_forbidden[^}]*\Wtools\W"
)
_NEEDS_REASONING = re.compile(r"reasoning_content.*(passed back|missing)|missing\W+reasoning_content")
_BAD_REASONING = re.compile(r"reasoning(?!.effort)|thinking|signature|encrypted")

_THINKING_TOKENS = 4_096
_THINKERS = re.compile(r"qwen-?3|qwq|deepseek-r|gpt-oss|magistral|think|reason", re.IGNORECASE)
_OPTIONAL = ("temperature", "reasoning_effort", "chat_template_kwargs")

Route = Literal["chat", "responses", "chat_without_reasoning"]
"""OpenAI's reasoning models take tools on the Responses API, and on Chat Completions only with reasoning off."""


class ToolCallSupport:
    """How a server takes tools, schemas and earlier reasoning. What it turns out to lack is remembered."""

    def __init__(self, endpoint: Endpoint, capabilities: Capabilities) -> None:
        self._endpoint = endpoint
        self._capabilities = capabilities
        self._refused_tools = False
        self._forces = True
        self._demands_reasoning = False
        self._unheld: set[str] = set()

    @property
    def native(self) -> bool:
        if self._endpoint.tools == "auto":
            return self._capabilities.tools and not self._refused_tools
        return self._endpoint.tools == "native"

    def fit(self, exchange: PendingCall) -> ChatRequest:
        """The request as this server is to get it. It has no tools if they are described in its rules."""
        asked = exchange.request
        sent = as_json_calls(asked) if asked.tools and not self.native else as_written(asked)
        if exchange.lacks_signatures:
            sent = with_calls_told(sent)
        loose = exchange.refused_schema or compact(sent.schema) in self._unheld
        return replace(sent, schema=None if loose else sent.schema, must_call=sent.must_call and self._forces)

    def thoughts(self, exchange: PendingCall, sent: ChatRequest) -> Thoughts:
        if self._demands_reasoning and sent.tools:
            return "always"
        # The caller filled the window without counting them, and Ollama would make room by dropping the question.
        size = prompt_tokens(sent) + thought_tokens(sent) + sent.max_tokens
        is_optional = self._endpoint.provider == "compatible"
        return "never" if exchange.refused_thoughts or (is_optional and size > self._capabilities.window) else "own"

    def heed_thoughts(self, error: Exception, exchange: PendingCall, sent: ChatRequest, thoughts: Thoughts) -> bool:
        """Learns from a server's error about earlier reasoning. True if the next request will differ."""
        complaint = failures.complaint(error)
        if sent.tools and thoughts != "always" and _NEEDS_REASONING.search(complaint):
            self._demands_reasoning = True
        elif any(turn.calls for turn in sent.turns) and "thought_signature" in complaint:
            exchange.lacks_signatures = True
        elif thoughts == "own" and thought_tokens(sent) and _BAD_REASONING.search(complaint):
            exchange.refused_thoughts = True
        else:
            return False
        return True

    def heed(self, error: Exception, exchange: PendingCall, sent: ChatRequest) -> bool:
        """Learns from a server's error. True if the next request will differ."""
        complaint = failures.complaint(error)
        if (
            sent.tools
            and self._endpoint.tools == "auto"
            and (_NO_TOOLS.search(failures.said(error)) or failures.wants_responses(error))
        ):
            self._refused_tools = True
        elif sent.tools and sent.must_call and re.search("tool.choice|function.calling.mode", complaint):
            self._forces = False
        elif sent.schema and (
            complaint or any(word in failures.said(error) for word in ("response_format", "grammar"))
        ):
            exchange.refused_schema = compact(sent.schema)
        else:
            return False
        return True

    def succeeded(self, exchange: PendingCall) -> None:
        """Servers word it in too many ways, so only a reply without the schema shows that it was at fault."""
        if exchange.refused_schema:
            self._unheld.add(exchange.refused_schema)


@dataclass(frozen=True)
class Setup:
    """How one request is sent."""

    route: Route
    model: Model
    settings: ModelSettings
    holds_schema: bool
    """Whether pydantic-ai is to send the schema."""


class Dialect:
    """Which API and request fields a server takes. What it rejects or needs is remembered."""

    def __init__(self, endpoint: Endpoint, name: str, http: httpx2.AsyncClient, capabilities: Capabilities) -> None:
        self._endpoint = endpoint
        self._name = name
        self._http = http
        self._capabilities = capabilities
        self._route: Route = "chat"
        self._lacks_responses = False
        self._model = self._chat_model = model_for(endpoint, name, http)
        if endpoint.provider == "openai" and (endpoint.is_at_maker or maker_of(name) == "openai"):
            self._take("responses")
        self._profile = profile = self._model.profile
        self.thinks = bool(
            profile.get("thinking_always_enabled")
            or profile.get("thinking_enabled_by_default")
            or _THINKERS.search(name)
        )
        """Whether the model may spend tokens before it writes, even when told not to."""
        self.bare_reasoning: bool | None = None
        """Whether its text opens with reasoning that only `</think>` ends. None until a reply has shown it."""
        # Ollama ignores the newer name, and OpenAI's reasoning models reject the older.
        self._limit_field = "max_tokens"
        self._rejected: set[str] = set()

    @property
    def may_start_reasoning(self) -> bool:
        if self.bare_reasoning is not None:
            return self.bare_reasoning
        is_open = self._endpoint.provider == "compatible" and self._route == "chat" and not maker_of(self._name)
        return is_open and (self.thinks or self._capabilities.needs_trial)

    def budget(self, request: ChatRequest) -> int:
        room = self._capabilities.window - prompt_tokens(request) - request.max_tokens
        return request.max_tokens + (min(max(room, 0), _THINKING_TOKENS) if self.thinks else 0)

    def setup(self, request: ChatRequest) -> Setup:
        budget = self.budget(request)
        if self._route == "responses" or (self._route == "chat" and self._endpoint.provider != "compatible"):
            return Setup(self._route, self._model, self._providers_settings(budget), holds_schema=True)
        fields = {self._limit_field: budget, **self._optional_fields()}
        if request.schema:
            # pydantic-ai would rewrite the schema for OpenAI's own models.
            held = {"name": "reply", "schema": request.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": held}
        return Setup(self._route, self._model, ModelSettings(extra_body=fields), holds_schema=False)

    def heed(self, error: Exception, sent: Setup) -> bool:
        """Learns from a server's error. True if the next request will differ."""
        complaint = failures.complaint(error)
        if sent.route == "chat" and failures.wants_responses(error):
            self.thinks = True
            self._take("chat_without_reasoning" if self._lacks_responses else "responses")
            return True
        if sent.route == "responses" and not self._endpoint.is_at_maker and failures.lacks_route(error):
            self._lacks_responses = True
            self._take("chat")
            return True
        fields = {*cast("dict[str, Any]", sent.settings.get("extra_body", {})), *sent.settings.keys() & {"temperature"}}
        if "max_tokens" in fields and re.search("supported.*max_completion_tokens", complaint):
            self._limit_field = "max_completion_tokens"
            return True
        named = {name for name in _OPTIONAL if name in fields and name in complaint}
        if not named and "reasoning_effort" in fields and ("think" in complaint or "reasoning" in complaint):
            named = {"reasoning_effort"}
        self._rejected |= named
        return bool(named)

    def _take(self, route: Route) -> None:
        self._route = route
        is_chat = route != "responses"
        self._model = self._chat_model if is_chat else model_for(self._endpoint, self._name, self._http, responses=True)

    def _providers_settings(self, budget: int) -> ModelSettings:
        settings: dict[str, Any] = {"max_tokens": budget}
        provider = self._endpoint.provider
        if self._profile.get("supports_thinking"):
            # These models reject a temperature, or are meant to be left at their own.
            settings["thinking"] = False
        elif provider in ("openai", "google") and "temperature" not in self._rejected:
            settings["temperature"] = 0
        if provider == "anthropic":
            settings["cache"] = {"messages": False}
        if self._route == "responses":
            # Unlike Chat Completions, this API keeps the prompt, and so the documents, unless told not to.
            settings["openai_store"] = False
        return cast("ModelSettings", settings)

    def _optional_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"temperature": 0}
        if self._route == "chat_without_reasoning":
            fields = {"reasoning_effort": "none"}
        elif self.thinks:
            # Ollama reads the effort, and vLLM and llama.cpp the template's switch. At temperature 0 thinking loops.
            effort = "low" if re.search(r"gpt-|^o\d", self._name) else "none"
            fields = {
                "temperature": 0.6,
                "reasoning_effort": effort,
                "chat_template_kwargs": {"enable_thinking": False},
            }
        return {name: value for name, value in fields.items() if name not in self._rejected}
