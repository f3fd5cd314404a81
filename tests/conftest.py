import gc
import os
from contextlib import closing

import pytest
from hypothesis import settings

from citewell import Citewell
from citewell.core.settings import load_settings
from citewell.models.registry import Models
from citewell.processes.workers import Workers
from tests.chat_server import ChatServer
from tests.services import Postgres
from tests.support import EXAMPLES, Company, Server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# By default, seconds go to looking for garbage among the modules and the collected tests.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file, or all the browser's tests, so that their fixtures are made once. Those go first."""
    items.sort(key=lambda item: item.path.parent.name != "web")
    for item in items:
        item.add_marker(pytest.mark.xdist_group("web" if item.path.parent.name == "web" else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_developers_own_data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("CITEWELL_") and name != "CITEWELL_MODEL_CACHE"]:
            patch.delenv(name)
        # The workers fill the cores already, and a library's spare threads would spin while they wait for one.
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("CITEWELL_HOME", str(tmp_path_factory.mktemp("default-home")))
        patch.setattr("citewell.core.settings.FILE", tmp_path_factory.mktemp("settings") / "citewell.toml")
        yield


@pytest.fixture(scope="session", autouse=True)
def _parsers_outlast_a_test(_apart_from_the_developers_own_data):
    """Idle parsers are shared by data folders, and end when the last of their users closes. This is that user."""
    settings = load_settings()
    with closing(Workers(settings.parse_timeout, settings.parse_memory_mb)):
        yield


@pytest.fixture(scope="session", autouse=True)
def _models_outlast_a_test():
    """They are shared for as long as a data folder holds them, and so would be loaded again by many tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("citewell.models.runtime._IN_USE", {})
        patch.setattr("citewell.models.files._TOKENIZERS", {})
        yield


@pytest.fixture(scope="session")
def models():
    return Models(load_settings())


@pytest.fixture
def kb(tmp_path):
    with Citewell(tmp_path / "home") as opened:
        yield opened


@pytest.fixture(scope="session")
def handbook(tmp_path_factory):
    """The example documents, for tests that change nothing."""
    with Citewell(tmp_path_factory.mktemp("handbook")) as opened:
        assert [outcome.error for outcome in opened.add_folder(EXAMPLES) if outcome.error] == []
        yield opened


@pytest.fixture(scope="session")
def _quoting(tmp_path_factory):
    with Citewell(tmp_path_factory.mktemp("quoting")) as opened:
        yield opened


@pytest.fixture
def firm(_quoting, tmp_path):
    """An empty tenant with no chat model."""
    return Company(_quoting, tmp_path)


@pytest.fixture(scope="session")
def _writing(tmp_path_factory):
    with ChatServer() as llm, Citewell(tmp_path_factory.mktemp("writing"), llm_url=llm.url, llm_model="big") as opened:
        yield opened, llm


@pytest.fixture
def llm(_writing):
    """The scripted chat model of `writer`. A test that makes it fail needs its own, or the breaker would open."""
    _writing[1].requests.clear()
    return _writing[1]


@pytest.fixture
def writer(_writing, tmp_path):
    """An empty tenant whose answers `llm` writes."""
    return Company(_writing[0], tmp_path)


@pytest.fixture(scope="module")
def model():
    """A scripted chat model for a file that opens its own installation."""
    with ChatServer() as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server. Tests keep out of each other's way by working in a tenant of their own."""
    with Server(tmp_path_factory.mktemp("served"), CITEWELL_MAX_FILE_MB="2") as running:
        yield running


@pytest.fixture
def company(server):
    return server.new_tenant()


@pytest.fixture(scope="session")
def database_server():
    with Postgres() as running:
        yield running


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
