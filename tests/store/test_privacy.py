import os
import stat

import pytest

from citewell import Citewell
from citewell.app.maintenance.backup import back_up
from citewell.app.maintenance.restore import restore
from citewell.core.settings import load_settings
from tests.serving import doctor
from tests.support import stored_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
PLAIN = {"embedding_model": "none", "rerank_model": "none"}


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def exposed(path, bits=0o077):
    """The files with content that other users can reach."""
    if not mode(path) & bits:
        return []
    if path.is_dir():
        return [found for each in path.iterdir() for found in exposed(each, bits)]
    return [path.name] * bool(path.stat().st_size)


def test_a_folder_from_an_earlier_release_is_made_private_inside_and_out(tmp_path):
    home = stored_folder("0004", tmp_path / "home")
    (home / "catalog.sql").unlink()
    assert "catalog.db" in exposed(home)
    with Citewell(home, **PLAIN):
        assert mode(home) == 0o700
        home.chmod(0o755)
        assert exposed(home) == []


@pytest.mark.parametrize("shared", [False, True], ids=["empty", "shared with other programs"])
def test_nothing_is_exposed_in_an_existing_folder_a_backup_or_a_restore(tmp_path, write, shared):
    home, restored = tmp_path / "home", tmp_path / "restored"
    for folder in (home, restored):
        (folder / ("website" if shared else "lost+found")).mkdir(parents=True)
    with Citewell(home, **PLAIN) as kb:
        kb.add(write("pay.md", "The top salary band is 90,000 euros."))
        back_up(kb._services.settings, tmp_path / "backup.zip")
        assert exposed(home) == exposed(tmp_path / "backup.zip") == []
    restore(load_settings(home=restored, **PLAIN), tmp_path / "backup.zip")
    assert exposed(restored) == [] and mode(home) == mode(restored) == (0o755 if shared else 0o700)


def test_a_shared_folder_of_originals_is_closed_to_all_but_its_group(tmp_path, write):
    (files := tmp_path / "files").mkdir()
    with Citewell(tmp_path / "home", files_url=str(files), **PLAIN) as kb:
        kb.add(write("pay.md", "The top salary band is 90,000 euros."))
    assert mode(files) == 0o750
    files.chmod(0o755)
    assert exposed(files, 0o007) == [] and "owner" in exposed(files, 0o070)


def test_doctor_names_a_folder_whose_modes_do_not_hold(tmp_path):
    with Citewell(tmp_path / "home", **PLAIN) as kb:
        for path in (tmp_path / "home", tmp_path / "home" / "files"):
            path.chmod(0o755)
        assert any("Every user" in each.message for each in doctor(kb) if each.level == "fault")
