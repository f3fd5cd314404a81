"""pydantic-ai's model for each provider, with the SDK's own retries off. Only the SDK in use is imported."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpx2
from pydantic_ai.exceptions import ModelHTTPError, ModelInvalidResponseError
from pydantic_ai.models import Model

from citewell.core.hosts import is_loopback, is_public
from citewell.llm.endpoints import Endpoint

_CONNECT_SECONDS = 5.0
_LARGEST_BODY = 4_000_000
_OPENROUTER = "openrouter.ai"
"""It sends signed reasoning in a field of its own, and wants it back."""
_NO_KEY = "unset"
"""Given no key, an SDK would send the one in its maker's environment variable."""
_opened: ContextVar[AsyncExitStack | None] = ContextVar("opened", default=None)


@asynccontextmanager
async def hanging_up() -> AsyncIterator[None]:
    """Closes the responses that were opened inside it. Google's SDK leaves a cancelled one streaming."""
    async with AsyncExitStack() as opened:
        _opened.set(opened)
        yield


class _Http(httpx2.AsyncClient):
    """Some OpenAI-compatible servers do not stream. Their reply is made into a stream of one event."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if opened := _opened.get():
            opened.push_async_callback(response.aclose)
        streams = "event-stream" in response.headers.get("content-type", "")
        if streams or not response.is_success or not request.url.path.endswith("/chat/completions"):
            return response
        body = b""
        async for piece in response.aiter_bytes():
            if len(body := body + piece) > _LARGEST_BODY:
                break
        events = body if body.lstrip().startswith(b"data:") else _as_event(body)
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=events, request=request)


def _as_event(body: bytes) -> bytes:
    try:
        whole = json.loads(body)
        if not whole.get("error"):
            whole["choices"] = [choice | {"delta": _as_delta(choice["message"])} for choice in whole["choices"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelInvalidResponseError("", "The reply is no chat completion") from None
    return f"data: {json.dumps(whole)}\n\n".encode()


def _as_delta(message: dict[str, Any]) -> dict[str, Any]:
    calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or ())]
    return message | {"tool_calls": calls}


def http_for(endpoint: Endpoint) -> httpx2.AsyncClient:
    address = endpoint.address
    return _Http(
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        auth=address.login,
        trust_env=not is_loopback(address.host),
        event_hooks={"request": [partial(_confine, endpoint)] if endpoint.tenant else []},
    )


async def _confine(endpoint: Endpoint, request: httpx2.Request) -> None:
    """Runs before each request to a tenant's own model, also one that follows a redirect."""
    url = request.url
    if (
        endpoint.public_only
        and not endpoint.is_at_maker
        and not await asyncio.to_thread(is_public, url.scheme, url.host)
    ):
        raise httpx2.ConnectError("The address is not public.", request=request)
    # The SDKs add these from the server's environment, where they were set for the server's own accounts.
    custom = "\n".join(os.environ.get(f"{maker}_CUSTOM_HEADERS", "") for maker in ("OPENAI", "ANTHROPIC"))
    added = (line.partition(":")[0].strip() for line in custom.splitlines() if ":" in line)
    for name in ("openai-organization", "openai-project", *added):
        request.headers.pop(name, None)


def model_for(endpoint: Endpoint, name: str, http: httpx2.AsyncClient, *, responses: bool = False) -> Model:
    """`responses` chooses OpenAI's Responses API over Chat Completions."""
    address, key = endpoint.address, endpoint.key or _NO_KEY
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, base_url=address.unversioned_base, http_client=http, max_retries=0)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))
    if endpoint.provider == "google":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        once = HttpRetryOptions(attempts=1)
        google = GoogleProvider(api_key=key, base_url=address.unversioned_base, http_client=http, retry_options=once)
        return GoogleModel(name, provider=google)

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    base, query = address.openai_base, dict(address.query)
    resource, _, deployment = base.rpartition("/deployments/")
    if responses and resource and deployment and "/" not in deployment:
        # Azure serves that API only at its unversioned address, and takes the deployment as the model.
        base, name = f"{resource}/v1", deployment
        query.pop("api-version", None)
    openai = AsyncOpenAI(api_key=key, base_url=base, default_query=query, http_client=http, max_retries=0)
    if responses:
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=openai))
    # A gateway may take tools with reasoning where OpenAI would not, so the server is left to refuse them.
    profile = OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True, openai_chat_function_tools_require_reasoning_off=False
    )
    if address.host == _OPENROUTER and "/" in name:
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=openai), profile=profile)
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=openai), profile=profile)


async def models_served(endpoint: Endpoint, http: httpx2.AsyncClient) -> list[str]:
    address = endpoint.address
    response = await http.get(f"{address.openai_base}/models", params=address.query, headers=endpoint.headers)
    if not response.is_success:
        raise ModelHTTPError(response.status_code, "", headers=response.headers)
    return [str(model["id"]) for model in response.json()["data"] or ()]
