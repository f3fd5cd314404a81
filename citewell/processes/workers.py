"""Child processes under time and memory limits, so that no file or query can hang or bring down the server."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar
from weakref import WeakSet, WeakValueDictionary

import psutil

from citewell.core.errors import CitewellError, TooLarge, UnreadableFile
from citewell.core.log import log

T = TypeVar("T")

AT_ONCE = 2
"""How many children share the quick reading of one long file."""
_IDLE_SECONDS = 30.0
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


@dataclass(frozen=True)
class Failures:
    """The errors of one kind of work. The first two are given the limit that was passed."""

    work: str
    too_slow: Callable[[float], CitewellError]
    too_big: Callable[[float], CitewellError]
    crashed: Callable[[], CitewellError]


_PARSING = Failures(
    "A parser",
    lambda seconds: TooLarge(
        f"Reading the file took more than the limit of {seconds:g} seconds.",
        "Split the file, or raise CITEWELL_PARSE_TIMEOUT.",
        "parse_timeout",
    ),
    lambda memory_mb: TooLarge(
        f"Reading the file took more than the limit of {memory_mb:,} MB of memory.",
        "Split the file, or raise CITEWELL_PARSE_MEMORY_MB.",
        "parse_memory",
    ),
    lambda: UnreadableFile(
        "The file could not be read; it is probably damaged.", "Open it in the program that made it and save it again."
    ),
)


class _Child:
    # Not `multiprocessing`: that would run the main module of the program that embeds Citewell again in each child.
    def __init__(self) -> None:
        self._temporary = tempfile.mkdtemp(prefix="citewell-")
        """Its temporary files go here, so that none outlasts it."""
        self.process = psutil.Popen(
            [sys.executable, "-P", "-m", "citewell.processes.child", str(os.getpid()), self._temporary],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        self.retirement: threading.Timer | None = None
        self._interpreter: psutil.Process | None = None
        """The process that does the work. In a virtual environment on Windows, `process` is only its launcher."""

    def start(self, job: Callable[[], object]) -> Future[tuple[str, Any]]:
        outcome: Future[tuple[str, Any]] = Future()
        request = pickle.dumps(job)

        def exchange() -> None:
            try:
                self._interpreter = self._interpreter or psutil.Process(pickle.load(self.process.stdout))
                self.process.stdin.write(request)
                self.process.stdin.flush()
                outcome.set_result(pickle.load(self.process.stdout))
            except Exception:
                outcome.set_result(("died", "The process ended."))

        threading.Thread(target=exchange, name="citewell-parser", daemon=True).start()
        return outcome

    def memory(self, *, with_programs: bool = False) -> int:
        """Finding the programs that it runs, such as LibreOffice, takes a search of all processes."""
        total = 0
        for process in filter(None, (self._interpreter, *(self._programs() if with_programs else ()))):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _programs(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return self._interpreter.children(recursive=True) if self._interpreter else []
        return []

    def kill(self) -> None:
        for process in filter(None, [self._interpreter, self.process, *self._programs()]):
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.close()
        shutil.rmtree(self._temporary, ignore_errors=True)


@dataclass
class _Pool:
    idle: list[_Child] = field(default_factory=list)
    busy: set[_Child] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: WeakSet["Workers"] = field(default_factory=WeakSet)


_PARSERS: WeakValueDictionary[tuple[int, float, float], _Pool] = WeakValueDictionary()
"""Data folders that are open in one process, under the same limits, share their idle parsers.

Other children are not shared: a query's keeps tables, under names that hold only within one data folder.
"""


class Workers:
    """Children are started when needed, used again while work lasts, and let go when it stops."""

    def __init__(self, timeout: float, memory_mb: float, failures: Failures = _PARSING) -> None:
        self._failures = failures
        self._timeout = timeout
        self._memory_mb = memory_mb
        pool = _PARSERS.setdefault((os.getpid(), timeout, memory_mb), _Pool()) if failures is _PARSING else _Pool()
        self._pool, self._idle, self._lock = pool, pool.idle, pool.lock
        with self._lock:
            pool.users.add(self)
        self._warm_up: Callable[[], object] | None = None
        self._warm = 0

    def keep_warm(self, warm_up: Callable[[], object], children: int = AT_ONCE) -> None:
        """From now on, fresh children that have run `warm_up` wait for work: starting one takes a second."""
        self._warm_up, self._warm = warm_up, children
        self._top_up()

    def run(self, job: Callable[[], T], check: Callable[[], None] = lambda: None) -> T:
        """Calls `job`, which must pickle, in a child. The child is killed as soon as `check` raises."""
        child = self._take()
        self._pool.busy.add(child)
        try:
            how, value = self._watch(child, child.start(job), check)
        except BaseException:
            child.kill()
            raise
        finally:
            self._pool.busy.discard(child)
        if how in ("crashed", "died"):
            child.kill()
            log.warning(f"{self._failures.work} failed", cause=value)
            raise self._failures.crashed()
        self._give_back(child)
        if how == "raised":
            raise value
        return value  # type: ignore[no-any-return]

    def close(self) -> None:
        with self._lock:
            self._warm_up = None
            self._pool.users.discard(self)
            unwanted = [] if self._pool.users else list(self._idle)
        for child in unwanted:
            self._retire(child)

    def _watch(self, child: _Child, outcome: Future[tuple[str, Any]], check: Callable[[], None]) -> tuple[str, Any]:
        deadline = time.monotonic() + self._timeout
        looks = count(1)
        while not wait([outcome], timeout=0.05).done:
            check()
            if time.monotonic() > deadline:
                raise self._failures.too_slow(self._timeout)
            if child.memory(with_programs=next(looks) % 10 == 0) > self._memory_mb * 1_000_000:
                raise self._failures.too_big(self._memory_mb)
        return outcome.result()

    def _take(self) -> _Child:
        while True:
            with self._lock:
                if not self._idle:
                    return _Child()
                child = self._idle.pop()  # The last one used, which has the models loaded if any has.
            if child.retirement:
                child.retirement.cancel()
            if child.process.poll() is None:
                return child
            child.kill()

    def _give_back(self, child: _Child) -> None:
        # Memory that one file left behind must not count against the next.
        if child.memory() > self._memory_mb * 1_000_000 / 3:
            child.kill()
            return
        child.retirement = threading.Timer(_IDLE_SECONDS, self._retire, [child])
        child.retirement.daemon = True
        child.retirement.start()
        with self._lock:
            self._idle.append(child)

    def _retire(self, child: _Child) -> None:
        with self._lock:
            if child not in self._idle:
                return
            self._idle.remove(child)
        if child.retirement:
            child.retirement.cancel()
        child.kill()
        self._top_up()

    def _top_up(self) -> None:
        warm_up = self._warm_up
        if warm_up is None:
            return
        lacking = self._warm - len(self._idle) - len(self._pool.busy)
        started = [(child, child.start(warm_up)) for child in (_Child() for _ in range(lacking))]
        for child, outcome in started:
            how, _ = outcome.result()
            with self._lock:
                if wanted := how == "returned" and self._warm_up and len(self._idle) < self._warm:
                    self._idle.append(child)
            if not wanted:
                child.kill()
