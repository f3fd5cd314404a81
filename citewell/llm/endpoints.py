"""Which model each tier is, where it is served, and which key may go there."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from citewell.core.errors import InvalidInput
from citewell.core.settings import OFF, Settings
from citewell.llm.messages import Tier

_OLLAMA_ROUTE = re.compile(r"/api/(?:chat|generate|tags)$")
_ROUTE = re.compile(r"/(?:chat/completions|completions|responses|messages|models)$")
_VERSION = re.compile(r"/v\d\w*(?=/|$)")
_NEARBY = re.compile(r"[^.]+|[\d.]+|.+\.(?:local|internal|lan|svc)")

Provider = Literal["compatible", "openai", "anthropic", "google"]

_SETTINGS: dict[Tier, str] = {"strong": "LLM", "light": "LIGHT_LLM", "vision": "VISION_LLM"}
_PREFIXES: dict[str, Provider] = {
    "openai": "openai",
    "anthropic": "anthropic",
    "google": "google",
    "google-gla": "google",
    "gemini": "google",
    "ollama": "compatible",
}


@dataclass(frozen=True, kw_only=True)
class Address:
    origin: str
    host: str
    path: str
    query: tuple[tuple[str, str], ...] = field(repr=False)
    login: tuple[str, str] | None = field(repr=False)

    @property
    def openai_base(self) -> str:
        """What `/chat/completions` is added to."""
        path = _OLLAMA_ROUTE.sub("", self.path)
        if path == "/api" and self.origin.endswith(":11434"):
            path = ""
        complete = _VERSION.search(path) or "/deployments/" in path or path.endswith("/chat/completions")
        return self.origin + _ROUTE.sub("", path) + ("" if complete else "/v1")

    @property
    def unversioned_base(self) -> str:
        """For the SDKs that add the API's version themselves."""
        return self.origin + re.sub(rf"{_VERSION.pattern}$", "", _ROUTE.sub("", self.path))


def address_of(typed: str) -> Address:
    """Raises ValueError for what is no HTTP address."""
    typed = typed.strip().strip("\"'")
    url = urlsplit(typed if "://" in typed else f"//{typed}")
    host, port = url.hostname or "", url.port
    nearby = port not in (None, 443) or (port is None and _NEARBY.fullmatch(host))
    scheme = url.scheme or ("http" if nearby else "https")
    if scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host):
        raise ValueError("Not an HTTP address")
    place = f"[{host}]" if ":" in host else host
    usual = port in (None, 80 if scheme == "http" else 443)
    return Address(
        origin=f"{scheme}://{place}" if usual else f"{scheme}://{place}:{port}",
        host=host,
        path=url.path.rstrip("/"),
        query=tuple(parse_qsl(url.query)),
        login=(unquote(url.username), unquote(url.password or "")) if url.username else None,
    )


@dataclass(frozen=True)
class _Maker:
    origin: str
    names: str
    key_variables: tuple[str, ...]
    url_variable: str


_MAKERS: dict[Provider, _Maker] = {
    "openai": _Maker("https://api.openai.com", r"gpt-(?!oss)|o\d(-|$)", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "anthropic": _Maker("https://api.anthropic.com", "claude-", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
    "google": _Maker(
        "https://generativelanguage.googleapis.com",
        "gemini-",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    provider: Provider
    model: str
    """Empty if the server is to say."""
    address: Address
    key: str = field(repr=False)
    window: int | None
    """None unless the settings give it."""
    tools: Literal["auto", "native", "json"]
    setting: str = field(compare=False)
    """How the names of its settings begin, for hints: `CITEWELL_LLM`."""
    tenant: str | None = None
    """Set for a tenant's own model, which shares nothing with any other."""
    public_only: bool = False
    """Whether it was chosen by someone who may not point the server at its own network."""

    @property
    def is_at_maker(self) -> bool:
        return self.provider in _MAKERS and self.address.origin == _MAKERS[self.provider].origin

    @property
    def headers(self) -> dict[str, str]:
        """For a request to an OpenAI-compatible server that no SDK makes."""
        return {"authorization": f"Bearer {self.key}"} if self.key else {}


def endpoints(settings: Settings) -> dict[Tier, Endpoint]:
    found: dict[Tier, Endpoint] = {}
    for tier, name in _SETTINGS.items():
        if endpoint := _endpoint(settings, name, found.get("strong")):
            found[tier] = endpoint
    return found


def tenant_endpoint(settings: Settings, tenant: str, *, public_only: bool) -> Endpoint | None:
    """The main model of these settings as a tenant's own, which may use no key from the server's environment."""
    endpoint = _endpoint(settings, _SETTINGS["strong"], None, environment={})
    return endpoint and replace(endpoint, tenant=tenant, public_only=public_only)


def maker_of(model: str) -> Provider | None:
    return next((provider for provider, maker in _MAKERS.items() if re.match(maker.names, model)), None)


def _endpoint(
    settings: Settings, name: str, main: Endpoint | None, environment: Mapping[str, str] = os.environ
) -> Endpoint | None:
    setting = f"CITEWELL_{name}"
    typed, url = ((getattr(settings, f"{name.lower()}_{part}") or "").strip() for part in ("model", "url"))
    if typed.lower() == OFF or not (typed or url):
        return None
    prefix, colon, rest = typed.partition(":")
    named = _PREFIXES.get(prefix.lower()) if colon else None
    model = rest.strip() if named else typed
    provider, address = _place(setting, model, named, url, main)
    if not model and provider != "compatible":
        raise _wrong(f"{setting}_MODEL names no model.", f"Set it to `{provider}:` and the model's name.")
    secret = getattr(settings, f"{name.lower()}_api_key")
    key = secret.get_secret_value().strip() if secret else ""
    if not key and main and (main.provider, main.address.origin) == (provider, address.origin):
        key = main.key
    key = key or _makers_key(setting, provider, address, environment)
    if not (key.isascii() and key.isprintable()):
        raise _wrong(f"{setting}_API_KEY holds a character that no key has.", "Copy the key again.")
    return Endpoint(
        provider=provider,
        model=model,
        address=address,
        key=key,
        window=settings.llm_window,
        tools=settings.llm_tools,
        setting=setting,
    )


def _place(
    setting: str, model: str, named: Provider | None, url: str, main: Endpoint | None
) -> tuple[Provider, Address]:
    if url:
        try:
            address = address_of(url)
        except ValueError:
            raise _wrong(f"{setting}_URL is not an HTTP address.", "Write it like http://localhost:11434/v1.") from None
        # Google also serves OpenAI's protocol, under /openai.
        hosts = (provider for provider, maker in _MAKERS.items() if maker.origin == address.origin)
        return named or ("compatible" if "/openai" in address.path else next(hosts, "compatible")), address
    provider = named or maker_of(model)
    # A gateway serves every maker's models under their own names.
    if main and (provider == main.provider or (not named and main.provider == "compatible")):
        return main.provider, main.address
    if provider in _MAKERS:
        return provider, address_of(_MAKERS[provider].origin)
    if main and not provider and main.address.origin != _MAKERS[main.provider].origin:
        return main.provider, main.address
    raise _wrong(
        f"{setting}_MODEL is set, but not where that model is served.",
        f"Set {setting}_URL to its server, or start its name with `openai:`, `anthropic:` or `google:`.",
    )


def _makers_key(setting: str, provider: Provider, address: Address, environment: Mapping[str, str]) -> str:
    """The key in the maker's own variable, which goes to the maker's own servers alone."""
    maker = _MAKERS.get(provider)
    if maker is None or address.origin != maker.origin:
        return ""
    meant_for_another = not (environment.get(maker.url_variable) or maker.origin).startswith(maker.origin)
    keys = (environment.get(variable, "").strip() for variable in maker.key_variables)
    if meant_for_another or not (key := next(filter(None, keys), "")):
        raise _wrong(f"The model in {setting}_MODEL needs a key for {address.host}.", f"Set {setting}_API_KEY.")
    return key


def _wrong(message: str, hint: str) -> InvalidInput:
    return InvalidInput(message, hint, "bad_setting")
