import os
import shutil
import subprocess
import tempfile
from pathlib import Path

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
def postgres():
    """The socket folder of a throw-away cluster, which listens on no port."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb or os.name != "posix":
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "owner", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses='' -F", "start")
        yield folder
        run("pg_ctl", "-m", "immediate", "stop")
