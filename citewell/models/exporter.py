"""An export as a process of its own, so that torch never stays in the server's memory."""

import atexit
import gc
import sys
from pathlib import Path
from typing import cast

from citewell.models.files import Task


def main(name: str, task: str, folder: str) -> None:
    # Looking for garbage among all that torch imports takes seconds, and so does looking again on the way out.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from citewell.models.export import export

    try:
        export(name, cast(Task, task), Path(folder))
    except Exception as error:
        print(str(error).strip().partition("\n")[0] or type(error).__name__)
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
