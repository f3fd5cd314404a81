import base64
import random
from contextlib import closing
from datetime import date

import pytest

from citewell import CitewellError
from citewell.connectors.sources.git import GitConfig, GitConnector
from tests.connectors.sites import FolderSite, GitSite, Nginx
from tests.support import texts


def test_commits_are_versions_in_force_from_their_days_through_a_rename_and_a_revert(org, tmp_path):
    repository = GitSite(tmp_path)
    repository.put("code/main.py", "print()")
    for repository.day, price in (("2024-01-01", "five"), ("2025-01-01", "six")):
        repository.put("docs/figs.md", f"We sell figs for {price} euros.")
    repository.move("docs/figs.md", "docs/fruit.md")
    assert org.connect(repository, folder="docs") == {"added": 1, "fetched": 2}
    repository.day = "2026-01-01"
    repository.put("docs/fruit.md", "We sell figs for five euros.")
    assert org.run_sync() == {"updated": 1, "fetched": 1}
    [document] = org.documents()
    assert [each.effective_from for each in document.versions] == [date(year, 1, 1) for year in (2024, 2025, 2026)]
    assert "six" in texts(org.search("figs", as_of="2025-06-01")) and "five" in texts(org.search("figs"))
    assert "updated" not in org.run_sync(full=True)


def test_a_rewritten_history_keeps_the_document_and_puts_the_present_text_in_force(org, tmp_path):
    repository = GitSite(tmp_path)
    repository.put("figs.md", "We sell figs.")
    org.connect(repository)
    [before] = org.documents()
    FolderSite.put(repository, "figs.md", "We sell dried figs.")
    repository.day = "2020-01-01"
    repository.commit("--amend")
    org.run_sync()
    assert org.documents()[0].id == before.id and texts(org.search("figs")) == "We sell dried figs."
    with pytest.raises(CitewellError, match="no branch trunk"):
        org.test_connector("src", **repository.fields(), branch="trunk")


@pytest.mark.parametrize("url", ["--upload-pack=x", "https://ana:secret@git.example.com/a.git"])
def test_an_address_that_is_an_option_or_holds_a_password_is_refused(org, url):
    with pytest.raises(CitewellError, match="the address alone") as refusal:
        org.put_connector("src", "git", url, paused=True)
    assert "ana" not in str(refusal.value)


def test_a_repository_past_its_size_limit_is_refused_until_an_admin_of_the_installation_raises_it(org, tmp_path):
    repository = GitSite(tmp_path)
    (repository.root / "film.mp4").write_bytes(random.Random(0).randbytes(1_100_000))
    repository.put("figs.md", "We sell figs.")
    with pytest.raises(CitewellError, match="more than 1 MB"):
        org.connect(repository, max_mb=1)
    assert org.connect(repository, max_mb=2)["added"] == 1
    assert GitConnector.needs_trust(GitConfig(url="https://git.example.com/a.git", max_mb=2_001))


@pytest.mark.parametrize("url", ["git@git.example.com:acme/docs.git", "ssh://git@git.example.com:2222/acme/docs"])
def test_a_repository_that_is_read_over_ssh_is_linked_to_on_the_web(url):
    assert GitConnector(GitConfig(url=url), None)._link("a.md") == "https://git.example.com/acme/docs/blob/HEAD/a.md"


def test_a_repository_on_a_server_is_read_with_its_token_and_linked_to(org, tmp_path):
    repository = GitSite(tmp_path)
    repository.put("figs.md", "We sell figs.")
    repository.git("clone", "--bare", ".", tmp_path / "served" / "docs.git")
    repository.git("-C", tmp_path / "served" / "docs.git", "update-server-info")
    login = f'if ($http_authorization != "Basic {base64.b64encode(b"git:sesame").decode()}") {{ return 401; }}'
    with closing(Nginx(tmp_path, tmp_path / "served", login)) as server:
        org.connect(repository, url=f"{server.url}/docs.git", token="sesame", branch="main")
        assert org.documents()[0].source_url == f"{server.url}/docs/blob/main/figs.md"
        with pytest.raises(CitewellError, match="refused the credentials"):
            org.test_connector("src", kind="git", url=f"{server.url}/docs.git", token="wrong")
