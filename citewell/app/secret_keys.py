"""The keys that secrets and model traces are encrypted with. They lie beside the originals, and so in no backup."""

import secrets
from collections.abc import Sequence

from citewell.core.errors import Unavailable
from citewell.core.settings import Settings
from citewell.store.catalog import Catalog
from citewell.store.encryption import Cipher
from citewell.store.files import FileStore

KEY_FILE = "secret.key"
"""One key a line. The first encrypts, unless SECRET_KEY is set."""
_TRACE_KEY_FILE = "trace.key"
"""Catalog formats up to 0008 encrypted model traces with it."""


def keys_in(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").lstrip("\ufeff").splitlines() if line.strip()]


def keys_of(settings: Settings, files: FileStore) -> list[str]:
    given = [settings.secret_key.get_secret_value().strip()] if settings.secret_key else []
    return given + keys_in(files.note(KEY_FILE))


def add_keys(files: FileStore, keys: Sequence[str], name: str = KEY_FILE) -> None:
    """No key that is there is lost, since a backup may need it."""
    known = keys_in(files.note(name))
    if new := [key for key in dict.fromkeys(keys) if key not in known]:
        files.write_note(name, "".join(f"{key}\n" for key in known + new))


def copy_keys(source: FileStore, target: FileStore) -> None:
    for name in (KEY_FILE, _TRACE_KEY_FILE):
        add_keys(target, keys_in(source.note(name)), name)


def unlock(catalog: Catalog, files: FileStore, settings: Settings) -> None:
    """Gives the catalog its keys, making one if there is none, and encrypts each secret with the first of them."""
    keys = keys_of(settings, files)
    catalog.cipher = Cipher(keys)
    with catalog.read() as tx:
        unreadable = tx.secrets.unreadable()
    if unreadable:
        raise Unavailable(
            f"The key that these were encrypted with is missing: {', '.join(unreadable)}.",
            f"Set CITEWELL_SECRET_KEY to it, or put {KEY_FILE} back beside the originals. "
            "If it is lost, run `citewell backup` and then `citewell restore --without-secrets`.",
            "wrong_secret_key",
        )
    if not keys:
        add_keys(files, [secrets.token_urlsafe(32)])
        catalog.cipher = Cipher(keys_of(settings, files))
    catalog.seal_secrets()


def trace_cipher(settings: Settings, files: FileStore) -> Cipher:
    if settings.trace_key:
        return Cipher([settings.trace_key.get_secret_value()])
    return Cipher(keys_of(settings, files) + keys_in(files.note(_TRACE_KEY_FILE)))
