"""The files of the models that the settings name, fetched on their first use or all ahead of it."""

from concurrent.futures import ThreadPoolExecutor

from citewell.core.settings import OFF, Settings
from citewell.models.cache import cached, exported
from citewell.models.files import ModelFiles, Task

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


def files_of(settings: Settings, setting: str) -> ModelFiles | None:
    """None for a model that is switched off."""
    name = _named(settings).get(setting)
    return None if name is None else exported(name, TASKS[setting], settings.model_cache, setting)


def pull(settings: Settings) -> dict[str, ModelFiles]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        pulls = {setting: pool.submit(files_of, settings, setting) for setting in TASKS}
    return {setting: files for setting, future in pulls.items() if (files := future.result())}


def in_cache(settings: Settings) -> dict[str, ModelFiles | None]:
    """By setting, without those that are switched off."""
    return {at: cached(name, TASKS[at], settings.model_cache) for at, name in _named(settings).items()}


def _named(settings: Settings) -> dict[str, str]:
    return {setting: name for setting in TASKS if (name := getattr(settings, setting)).lower() != OFF}
