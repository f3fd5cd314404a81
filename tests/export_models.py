"""Exports the default models two at a time. Left to the tests, each worker would wait for the other's export."""

from concurrent.futures import ThreadPoolExecutor

from citewell.core.settings import Settings
from citewell.models.files import exported

SLOWEST_FIRST = {
    "multilingual_check_model": "entail",
    "check_model": "entail",
    "multilingual_rerank_model": "rerank",
    "reader_model": "read",
    "embedding_model": "embed",
    "rerank_model": "rerank",
}


def export(setting):
    exported(Settings.model_fields[setting].default, SLOWEST_FIRST[setting], Settings().model_cache, setting)


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(export, SLOWEST_FIRST))
