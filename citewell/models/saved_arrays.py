"""What a model makes of Citewell's own fixed texts, kept beside it so that each new process need not work it out."""

import hashlib
import secrets
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from citewell.models.files import ModelFiles
from citewell.models.runtime import Matrix


def saved_array(files: ModelFiles, texts: object, make: Callable[[], Matrix]) -> Matrix:
    """Calls `make` unless this model's result for these texts is saved. Never give it a user's text."""
    digest = hashlib.sha256(repr((files.manifest.fingerprint, texts)).encode()).hexdigest()[:16]
    path = files.folder / f"saved-{digest}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, allow_pickle=False))
    made, draft = make(), path.with_name(f"{secrets.token_hex(8)}.npy")
    with suppress(OSError):  # The cache may be read-only.
        try:
            np.save(draft, made)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return made
