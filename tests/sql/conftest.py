import pytest

from citewell import Citewell
from tests.support import Company


@pytest.fixture(scope="session")
def _without_models(tmp_path_factory):
    with Citewell(tmp_path_factory.mktemp("sql"), embedding_model="none", rerank_model="none") as opened:
        yield opened


@pytest.fixture
def firm(_without_models, tmp_path):
    return Company(_without_models, tmp_path)


@pytest.fixture(scope="session")
def postgres(database_server):
    """Its socket folder."""
    return database_server.folder
