import pytest

from citewell.core.settings import load_settings
from tests.chat_server import ChatServer
from tests.eval.agents import BY_KEYWORDS


@pytest.fixture(scope="module")
def model():
    with ChatServer() as running:
        yield running


@pytest.fixture(scope="module")
def scripted(model, tmp_path_factory):
    """Settings whose data folder keeps a set's documents from one test to the next."""
    return load_settings(home=tmp_path_factory.mktemp("evaluating"), llm_url=model.url, **BY_KEYWORDS)
