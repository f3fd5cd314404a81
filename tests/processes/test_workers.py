import os
import sys
from contextlib import closing
from functools import partial

import psutil
import pytest

from citewell.core.errors import TooLarge
from citewell.processes.workers import Workers
from citewell.sql.refusals import QUERYING
from tests.support import until

LIMITS = 123, 1_234


def test_parsers_under_the_same_limits_are_shared_and_end_with_the_last_of_their_users():
    with closing(Workers(*LIMITS)) as last:
        with closing(Workers(*LIMITS)) as first, closing(Workers(LIMITS[0], 999)) as stricter:
            child = first.run(os.getpid)
            assert stricter.run(os.getpid) != child
        assert last.run(os.getpid) == child
    assert not psutil.pid_exists(child)


def test_a_process_that_holds_one_folders_tables_serves_no_other():
    with closing(Workers(*LIMITS, QUERYING)) as one, closing(Workers(*LIMITS, QUERYING)) as other:
        assert one.run(os.getpid) != other.run(os.getpid)


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """As in a virtual environment on Windows, `sys.executable` only starts the interpreter and waits for it."""
    program = tmp_path / "python"
    program.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))


def test_the_memory_limit_measures_and_ends_the_interpreter_behind_a_launcher(launcher):
    with closing(Workers(60, 200)) as workers:
        child = psutil.Process(workers.run(os.getpid))
        assert child.ppid() != os.getpid()
        with pytest.raises(TooLarge, match="200 MB of memory"):
            workers.run(partial(exec, "import time; held = b'x' * 250_000_000; time.sleep(30)", {}))
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 10)
