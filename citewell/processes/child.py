"""The main loop of a child process: calls arrive pickled on standard input, and outcomes leave on a copy of
standard output. Only its parent writes to it. The child first sends its process id."""

import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress

import psutil

from citewell.core.errors import CitewellError


def serve() -> None:
    tempfile.tempdir = sys.argv[2]
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Libraries print; nothing they print may land among the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with, args=[psutil.Process(int(sys.argv[1]))], daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # Questions go first.
    replies.write(pickle.dumps(os.getpid()))
    replies.flush()
    requests = os.fdopen(sys.stdin.fileno(), "rb")
    while requests.peek():
        outcome: tuple[str, object]
        try:
            outcome = "returned", pickle.load(requests)()
        except (CitewellError, OSError) as error:
            outcome = "raised", error
        except Exception as error:
            from citewell.core.log import without_message

            outcome = "crashed", without_message(error)
        replies.write(pickle.dumps(outcome))
        replies.flush()


def _leave_with(parent: psutil.Process) -> None:
    while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.2)
    _clean_up()
    os._exit(1)


def _clean_up() -> None:
    for program in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            program.kill()
    shutil.rmtree(sys.argv[2], ignore_errors=True)


if __name__ == "__main__":
    try:
        serve()
    finally:
        _clean_up()
