"""A program that does one thing to a data folder, and is killed at its Nth write. Run by `test_crashes`."""

import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

from citewell import Citewell
from citewell.core.settings import load_settings
from citewell.ingest.pipeline.jobs import warm_up
from citewell.models.registry import Models
from citewell.processes.workers import Workers
from citewell.store.catalog import Catalog
from citewell.store.index.edge import index, shard

SETTINGS = {"rerank_model": "none"}


def act(action, home, upload, fatal):
    with Citewell(home, **SETTINGS) as kb:
        [document] = kb.documents()
        if action == "compact":
            (doomed := upload.with_name("doomed.md")).write_text("The pump is oiled weekly.")
            kb.delete(kb.add(doomed).document_id)
        die_at_write(fatal)
        if action == "upload":
            kb.add(upload, key=document.key)
        elif action == "share":
            kb.share(document.id, ["user:bo"])
        elif action == "delete":
            kb.delete(document.id)
        else:
            kb.compact()


def die_at_write(fatal):
    """Counts each commit to the catalog and each change to the index's files, and dies just after the fatal one."""
    left, write = [fatal], Catalog.write

    def count():
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def counted_write(catalog, **options):
        with write(catalog, **options) as tx:
            yield tx
        count()

    def counted(call):
        return lambda *given, **named: (call(*given, **named), count())[0]

    Catalog.write = counted_write
    for owner, names in [
        (shard.AppendableShard, ["add", "flush"]),
        (shard, ["_create"]),
        (index, ["seal", "delete_shard"]),
    ]:
        for name in names:
            setattr(owner, name, counted(getattr(owner, name)))


if __name__ == "__main__":
    # Forking for each request, and parsing in the fork, spares the imports and models, which take longer than the work.
    warm_up()
    held = Models(load_settings(**SETTINGS))
    held.load()
    Workers.run = lambda workers, job, check=None: job()
    for line in sys.stdin:
        action, home, upload, fatal = line.rstrip("\n").split("\t")
        if (child := os.fork()) == 0:
            act(action, Path(home), Path(upload), int(fatal))
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
