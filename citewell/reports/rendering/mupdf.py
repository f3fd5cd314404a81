"""PyMuPDF is not thread-safe, so whatever uses it in this process holds the lock."""

import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

LOCK = threading.RLock()


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="citewell-font-", ignore_cleanup_errors=True)


def cjk_font() -> Path:
    """PyMuPDF's own font as a file, which is what matplotlib needs."""
    import pymupdf

    with LOCK:
        # The system may have swept its temporary files under a long-running server.
        if not Path(_folder().name).is_dir():
            _folder.cache_clear()
        path = Path(_folder().name, "cjk.ttf")
        if not path.exists():
            path.write_bytes(pymupdf.Font("cjk").buffer)
        return path
