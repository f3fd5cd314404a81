"""All the models that the settings name, fetched ahead of their first use."""

from concurrent.futures import ThreadPoolExecutor

from citewell.core.settings import OFF, Settings
from citewell.models.files import ModelFiles, Task, cached, exported

TASKS: dict[str, Task] = {
    "multilingual_check_model": "entail",
    "check_model": "entail",
    "multilingual_rerank_model": "rerank",
    "reader_model": "read",
    "embedding_model": "embed",
    "rerank_model": "rerank",
}
"""By setting, the slowest to export first."""
_AT_ONCE = 2


def pull(settings: Settings) -> dict[str, ModelFiles]:
    named = _named(settings)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        pulls = {at: pool.submit(exported, name, TASKS[at], settings.model_cache, at) for at, name in named.items()}
    return {setting: future.result() for setting, future in pulls.items()}


def in_cache(settings: Settings) -> dict[str, ModelFiles | None]:
    """By setting, without those that are switched off."""
    return {at: cached(name, TASKS[at], settings.model_cache) for at, name in _named(settings).items()}


def _named(settings: Settings) -> dict[str, str]:
    return {setting: name for setting in TASKS if (name := getattr(settings, setting)).lower() != OFF}
