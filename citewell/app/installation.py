"""What a catalog notes about its own files and index, so that a process with other settings harms neither."""

import hashlib
import secrets
from typing import Any
from urllib.parse import parse_qs, urlsplit

from citewell.core.errors import Unavailable
from citewell.core.settings import Settings
from citewell.store.catalog import Catalog
from citewell.store.files import FileStore
from citewell.store.queries.installation import INSTALLATION

OWNER = "owner"
"""Beside the files, it names the catalog that they belong to. Compaction removes those that the catalog lacks."""


class InstallationRecord:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        with catalog.read() as tx:
            self._notes = tx.preferences.get(INSTALLATION) or {}

    def __getitem__(self, name: str) -> Any:
        return self._notes.get(name)

    def change(self, **changes: object) -> None:
        if any(self[name] != value for name, value in changes.items()):
            self._notes |= changes
            with self._catalog.write() as tx:
                tx.preferences.put(INSTALLATION, self._notes)


def claim_files(notes: InstallationRecord, files: FileStore, *, may_be_shared: bool) -> None:
    owner = files.note(OWNER)
    if may_be_shared:
        require_owner(owner, notes["owner"])
    if owner is None and may_be_shared and notes["has_files"]:
        raise Unavailable(
            "This process does not see the files that the catalog's documents were stored with.",
            "Give every process the same CITEWELL_FILES_URL, and copy the files there if it is a new place.",
            "files_not_shared",
        )
    notes.change(owner=notes["owner"] or secrets.token_hex(8))
    if owner is None or owner.strip() != notes["owner"]:
        files.write_note(OWNER, notes["owner"])
    notes.change(has_files=True)


def require_owner(found: str | None, own: str | None) -> None:
    if found is not None and found.strip() != own:
        raise Unavailable(
            "The files belong to another installation, and each would remove the other's.",
            f"Set CITEWELL_FILES_URL to a place of its own. If the other is gone for good, delete `{OWNER}` there.",
            "files_not_shared",
        )


def index_place(settings: Settings) -> str:
    """The same for any user and password."""
    if settings.index_url is None:
        return "catalog"
    url = urlsplit(settings.index_url.get_secret_value().strip())
    host, query = url.netloc.rpartition("@")[2].lower(), parse_qs(url.query)
    return hashlib.sha256(repr((host, url.path.strip("/"), query.get("host"))).encode()).hexdigest()[:16]
