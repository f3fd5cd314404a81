import pytest

from citewell.core.errors import Unavailable
from citewell.models.cache import exported
from citewell.models.embedder import fitted


def test_what_a_cache_lacks_and_cannot_save_is_unavailable_and_no_crash(models, write):
    cache, embedder = write("file", "No folder can be made in a file.") / "models", models.embedder()
    with pytest.raises(Unavailable, match="cannot be saved"):
        exported("some/model", "embed", cache, "embedding_model")
    with pytest.raises(Unavailable, match="cannot be saved"):
        fitted(embedder, embedder, cache)
