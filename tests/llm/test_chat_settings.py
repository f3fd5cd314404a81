import pytest

from citewell.core.errors import InvalidInput
from citewell.core.settings import load_settings
from citewell.llm import ChatModels
from citewell.llm.endpoints import address_of, endpoints


@pytest.fixture(autouse=True)
def _no_keys_of_the_developers(monkeypatch):
    for maker in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "GOOGLE_GEMINI"):
        monkeypatch.delenv(f"{maker}_API_KEY", raising=False)
        monkeypatch.delenv(f"{maker}_BASE_URL", raising=False)


def resolved(**settings):
    found = endpoints(load_settings(**settings))
    return {tier: (at.provider, at.model, at.address.host, at.key) for tier, at in found.items()}


@pytest.mark.parametrize(
    ("typed", "base"),
    [
        ("http://localhost:11434", "http://localhost:11434/v1"),
        (" http://localhost:11434/v1/ ", "http://localhost:11434/v1"),
        ("localhost:11434/v1/chat/completions", "http://localhost:11434/v1"),
        ("HTTP://Localhost:11434/api/chat", "http://localhost:11434/v1"),
        ("localhost:11434/api", "http://localhost:11434/v1"),
        ("[::1]:8000", "http://[::1]:8000/v1"),
        ("vllm", "http://vllm/v1"),
        ("llm.example.com/api", "https://llm.example.com/api/v1"),
        ("https://llm.example.com/v1beta/openai/", "https://llm.example.com/v1beta/openai"),
        ("https://llm.example.com/api/chat/completions", "https://llm.example.com/api"),
    ],
)
def test_address_is_read_as_people_type_it(typed, base):
    assert address_of(typed).openai_base == base


@pytest.mark.parametrize(
    ("typed", "provider", "model"),
    [
        ("anthropic:claude-haiku-4-5", "anthropic", "claude-haiku-4-5"),
        ("claude-haiku-4-5", "anthropic", "claude-haiku-4-5"),
        ("Google: gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("gemini:gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("google-gla:gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("gemini-2.5-flash", "google", "gemini-2.5-flash"),
        ("openai:gpt-5", "openai", "gpt-5"),
    ],
)
def test_provider_is_known_by_the_models_name(typed, provider, model):
    assert resolved(llm_model=typed, llm_api_key="k")["strong"][:2] == (provider, model)


def test_other_tiers_share_the_main_server_and_key():
    found = resolved(llm_url="gateway", llm_model="llama3.2:3b", llm_api_key="k", light_llm_model="claude-haiku-4-5")
    assert found == {
        "strong": ("compatible", "llama3.2:3b", "gateway", "k"),
        "light": ("compatible", "claude-haiku-4-5", "gateway", "k"),
    }


def test_key_never_goes_to_another_host_or_provider(monkeypatch):
    main = {"llm_url": "gateway", "llm_model": "big", "llm_api_key": "k"}
    assert resolved(**main, light_llm_model="small", light_llm_url="gateway:8000")["light"][3] == ""
    with pytest.raises(InvalidInput, match="CITEWELL_VISION_LLM_API_KEY"):
        resolved(**main, vision_llm_model="google:gemini-2.5-flash")
    monkeypatch.setenv("GEMINI_API_KEY", "googles")
    assert resolved(**main, vision_llm_model="google:gemini-2.5-flash")["vision"][3] == "googles"
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", "https://llm.example.com")
    with pytest.raises(InvalidInput, match="CITEWELL_VISION_LLM_API_KEY"):
        resolved(**main, vision_llm_model="google:gemini-2.5-flash")


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"llm_model": "llama3.2:3b"}, "CITEWELL_LLM_URL"),
        ({"llm_model": "claude-haiku-4-5"}, "CITEWELL_LLM_API_KEY"),
        ({"llm_model": "anthropic:", "llm_api_key": "k"}, "CITEWELL_LLM_MODEL"),
        ({"llm_url": "ftp://ana:hunter2@files"}, "CITEWELL_LLM_URL"),
        ({"llm_url": "localhost:port"}, "CITEWELL_LLM_URL"),
        ({"llm_url": "gateway", "llm_api_key": "hunter2…"}, "CITEWELL_LLM_API_KEY"),
        ({"llm_model": "claude-haiku-4-5", "llm_api_key": "k", "light_llm_model": "qwen3"}, "CITEWELL_LIGHT_LLM_URL"),
    ],
)
def test_wrong_setting_is_named(settings, fix):
    with pytest.raises(InvalidInput, match=fix) as raised:
        ChatModels(load_settings(**settings))
    assert raised.value.code == "bad_setting" and "hunter2" not in str(raised.value)


def test_tiers_are_off_unless_named_and_share_a_model_that_is_the_same():
    assert ChatModels(load_settings(llm_url="gateway", llm_model="None")).get("strong") is None
    models = ChatModels(load_settings(llm_url="gateway", llm_model="m", vision_llm_model="m"))
    assert models.get("light") is None
    assert models.get("vision") is models.get("strong")
