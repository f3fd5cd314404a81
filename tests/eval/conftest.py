import pytest

from citewell.core.settings import load_settings
from tests.serving import KEYWORDS_ONLY


@pytest.fixture(scope="module")
def scripted(model, tmp_path_factory):
    """Settings whose data folder keeps a set's documents from one test to the next."""
    return load_settings(home=tmp_path_factory.mktemp("evaluating"), llm_url=model.url, **KEYWORDS_ONLY)
