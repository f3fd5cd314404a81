"""For each line `HOME<tab>N`, a fork of this program syncs that data folder, and is killed at its Nth write."""

import os
import sys

from citewell import Citewell
from citewell.connectors.sources import git  # noqa: F401 - so that no fork has to import it
from citewell.ingest.pipeline.jobs import warm_up
from citewell.processes.workers import Workers
from tests.ingest.crashing import die_at_write
from tests.serving import KEYWORDS_ONLY

if __name__ == "__main__":
    warm_up()
    Workers.run = lambda workers, job, check=None: job()
    for line in sys.stdin:
        home, fatal = line.rstrip("\n").split("\t")
        if (child := os.fork()) == 0:
            with Citewell(home, **KEYWORDS_ONLY) as kb:
                die_at_write(int(fatal))
                kb.sync_connector("src")
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
