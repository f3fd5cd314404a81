import os
from contextlib import closing

import psutil

from citewell.processes.workers import Workers
from citewell.sql.refusals import QUERYING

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
