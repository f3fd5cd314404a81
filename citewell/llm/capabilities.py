"""How many tokens a model holds and whether it has native tools: as its server says, or else as its maker publishes."""

import asyncio
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from genai_prices import Usage, calc_price

from citewell.llm.endpoints import Endpoint, maker_of

_UNKNOWN_WINDOW, _HOSTED_WINDOW, _OLLAMA_WINDOW = 8_192, 128_000, 4_096
_AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_WINDOW_FIELDS = ("context_length", "context_window", "max_context_length", "max_input_tokens")
"""In the lists of models of OpenRouter, Groq, Mistral and LiteLLM."""
_PAGE_SECONDS, _LOAD_SECONDS = 4.0, 300.0
_FRESH_SECONDS = 300.0
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True, kw_only=True)
class _Report:
    window: int | None = None
    enforced: bool = False
    """Whether the server was started with this window, so that no setting can widen it."""
    tools: bool = True
    needs_trial: bool = False


class Capabilities:
    """What is known of one model. `refresh` runs on the event loop, and any thread may read the rest."""

    def __init__(self, endpoint: Endpoint, name: str, http: httpx2.AsyncClient) -> None:
        self._endpoint = endpoint
        self._name = name
        self._http = http
        self._published = _published_window(endpoint, name)
        self._report = _Report()
        self._due = 0.0 if endpoint.provider == "compatible" else math.inf
        self._answered = True

    @property
    def window(self) -> int:
        configured, report = self._endpoint.window, self._report
        if configured and report.window and report.enforced:
            return min(configured, report.window)
        return configured or report.window or self._published

    @property
    def tools(self) -> bool:
        """False only if the server says so. llama.cpp drops tools without a word where its template has none."""
        return self._report.tools

    @property
    def needs_trial(self) -> bool:
        """True for vLLM and SGLang, which show only in a reply whether they parse tool calls and reasoning."""
        return self._report.needs_trial

    @property
    def is_stale(self) -> bool:
        return time.monotonic() >= self._due

    def expire(self) -> None:
        """After a failure, since the server may come back with other flags."""
        if self._answered and self._endpoint.provider == "compatible":
            self._due = 0.0

    async def refresh(self) -> None:
        """Asks every kind of server's pages at once, since an address does not say which kind it is."""
        started, self._answered = time.monotonic(), True
        readers = (self._ollama, self._llama_cpp, self._lm_studio, self._litellm, self._listing)
        reports = await asyncio.gather(*(reader() for reader in readers), return_exceptions=True)
        report = next((report for report in reports if isinstance(report, _Report)), None)
        if report and (report.window or self._answered):
            self._report = report
        now = time.monotonic()
        self._answered = self._answered or bool(report and report.enforced)
        # A server that refuses at once is asked again soon. One that hangs does not hold up every question.
        self._due = now + (_FRESH_SECONDS if self._answered else min(5 * (now - started), _FRESH_SECONDS))

    async def _ollama(self) -> _Report | None:
        """Ollama chooses the window as it loads a model, so the model is loaded, as a question would load it."""
        if not isinstance((await self._page("/api/ps"))["models"], list):
            return None
        shown = await self._page("/api/show", {"model": self._name})
        tools = "tools" in shown.get("capabilities", ["tools"])
        if shown.get("remote_host"):
            sizes = (size for field, size in shown["model_info"].items() if field.endswith(".context_length"))
            return _Report(window=_tokens(next(sizes, None)), tools=tools)
        fixed = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
        guess = _Report(window=int(fixed[1]) if fixed else _OLLAMA_WINDOW, tools=tools)
        if not self._report.enforced:
            self._report = guess
        with suppress(*_UNREADABLE):
            await self._page("/api/generate", {"model": self._name, "stream": False}, _LOAD_SECONDS)
            names = (self._name.lower(), f"{self._name.lower()}:latest")
            for loaded in (await self._page("/api/ps"))["models"]:
                if loaded["name"].lower() in names and (window := _tokens(loaded.get("context_length"))):
                    return _Report(window=window, enforced=True, tools=tools)
        return guess

    async def _llama_cpp(self) -> _Report:
        props = await self._page("/props", model=self._name)
        tools = props.get("chat_template_caps", {}).get("supports_tools", "tool" in props["chat_template"])
        window = _tokens(props.get("default_generation_settings", {}).get("n_ctx"))
        return _Report(window=window, enforced=True, tools=bool(tools))

    async def _lm_studio(self) -> _Report:
        """Its `max_context_length` is the model's own limit, and far more than it loads by default."""
        listed = self._own((await self._page("/api/v0/models"))["data"], "id")
        loaded = _tokens(listed.get("loaded_context_length"))
        self._answered = self._answered and bool(loaded)
        return _Report(window=loaded or _OLLAMA_WINDOW, enforced=bool(loaded))

    async def _litellm(self) -> _Report | None:
        """Its `supports_function_calling` is false for any model that it does not know, so that is not read."""
        group = self._own((await self._page("/model_group/info"))["data"], "model_group")
        if any(provider.startswith("ollama") for provider in group.get("providers") or ()):
            return _Report(window=_OLLAMA_WINDOW)
        window = _tokens(group.get("max_input_tokens"))
        return _Report(window=window) if window else None

    async def _listing(self) -> _Report:
        listing = await self._page(f"{self._endpoint.address.openai_base}/models")
        listed = self._own(listing if isinstance(listing, list) else listing["data"], "id")
        if window := _tokens(listed.get("max_model_len")):
            return _Report(window=window, enforced=True, needs_trial=True)
        windows = (_tokens(listed.get(field)) for field in _WINDOW_FIELDS)
        tools = "tools" in (listed.get("supported_parameters") or ["tools"])
        return _Report(window=next(filter(None, windows), None), tools=tools)

    def _own(self, listed: list[dict[str, Any]], field: str) -> dict[str, Any]:
        """OpenRouter takes suffixes, such as `:nitro`, that it does not list."""
        by_name = {entry.get(field): entry for entry in listed}
        return by_name.get(self._name) or by_name[self._name.rpartition(":")[0]]

    async def _page(self, path: str, body: object = None, seconds: float = _PAGE_SECONDS, **query: str) -> Any:
        """Raises ValueError where the server has no such page, or cannot give it now."""
        address = self._endpoint.address
        url = address.openai_base.removesuffix("/v1") + path if path.startswith("/") else path
        params, headers = (*address.query, *query.items()), self._endpoint.headers
        try:
            async with asyncio.timeout(seconds):
                response = await self._http.request(
                    "POST" if body else "GET", url, json=body, params=params, headers=headers
                )
        except (httpx2.HTTPError, TimeoutError):
            response = httpx2.Response(503)
        if response.status_code in (429, 502, 503, 504):
            self._answered = False
        if not response.is_success:
            raise ValueError(response.status_code)
        return response.json()


def _tokens(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) and 256 <= value < math.inf else None


def _published_window(endpoint: Endpoint, name: str) -> int:
    """From genai-prices. An open model's is left out, since on one's own server it has what it was started with."""
    maker = maker_of(name) if endpoint.provider == "compatible" else endpoint.provider
    places: list[dict[str, Any]] = [{"provider_api_url": endpoint.address.openai_base}]
    for place in places + ([{"provider_id": maker}] if maker else []):
        with suppress(LookupError, ValueError):
            if window := calc_price(Usage(input_tokens=1), name, **place).model.context_window:
                return int(window)
    # An Azure deployment has whatever name its owner gave it.
    return _HOSTED_WINDOW if maker or endpoint.address.host.endswith(_AZURE) else _UNKNOWN_WINDOW
