"""What recording reading adds to an answer and to opening a document, in time and in the catalog's size."""

import statistics
import tempfile
import time
from pathlib import Path

from measuring import report

from citewell import Citewell
from citewell.core.principal import ADMIN
from citewell.core.sources import SourceRef

SOURCES, ROUNDS = 10, 500


def milliseconds(action):
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def main(home):
    with Citewell(home / "data", embedding_model="none") as kb:
        catalog, sources = kb._services.stores.catalog, []
        for n in range(SOURCES):
            (home / f"{n}.md").write_text(f"Pump {n} is serviced every {n + 3} weeks.")
            sources.append(SourceRef(kb.add(home / f"{n}.md").document_id, 1))

        def commit(read):
            """A write that is made anyway, as a run's last step is."""
            with catalog.write() as tx:
                tx.usage.add(ADMIN.tenant, "user:admin", searches=1)
                tx.audit.note_reading(ADMIN.tenant, ADMIN.name, "answer", read, f"run_{time.time_ns():020}")

        def size():
            catalog.purge()
            return catalog.path.stat().st_size

        before = size()
        added = [milliseconds(lambda: commit(sources)) - milliseconds(lambda: commit([])) for _ in range(ROUNDS)]
        grown = size() - before
        first, again = ([milliseconds(lambda each=each: kb.blocks(*each)) for each in sources] for _ in range(2))
    report(
        {
            f"added to a run with {SOURCES} sources, median ms": round(statistics.median(added), 2),
            "added to the first opening, median ms": round(statistics.median(first) - statistics.median(again), 2),
            "bytes an entry": round(grown / ROUNDS / SOURCES),
        }
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
