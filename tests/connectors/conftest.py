import pytest

from citewell import Citewell
from tests.serving import KEYWORDS_ONLY
from tests.support import Company


class SyncingCompany(Company):
    """A tenant with one connector, `src`."""

    def connect(self, site, **fields):
        readers = {} if site.has_permissions else {"readers": ["everyone"]}
        self.put_connector("src", **site.fields() | readers | fields)
        return self.run_sync()

    def run_sync(self, **how):
        """The counts that are not zero. The warnings are in the connector's status."""
        return {
            name: count
            for name, count in self.sync_connector("src", **how).result.items()
            if count and name != "warnings"
        }

    def by_name(self):
        return {each.key.rpartition("/")[2]: each for each in self.documents()}

    def read_by(self, name, *groups):
        """The names of the files that a search finds for this person."""
        hits = self.kb.search("sell", principal=self.member(name, *groups), top_k=50).hits
        return sorted({hit.source.key.rpartition("/")[2] for hit in hits})


@pytest.fixture(scope="session")
def _syncing(tmp_path_factory):
    with Citewell(tmp_path_factory.mktemp("syncing"), max_file_mb=1, **KEYWORDS_ONLY) as opened:
        yield opened


@pytest.fixture
def org(_syncing, tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.connectors.network._FIRST_PAUSE_SECONDS", 0.01)
    company = SyncingCompany(_syncing, tmp_path)
    yield company
    # Or the schedule would go on calling servers that have been stopped.
    for connector in company.connectors():
        company.change_connector(connector.name, paused=True)
