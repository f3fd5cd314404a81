"""What the audit log says of documents."""

import time
from functools import lru_cache

from citewell.core.audit import digest_of
from citewell.core.principal import Principal
from citewell.core.request_context import origin
from citewell.core.sources import SourceRef
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.versions import VersionRow

_ONE_VISIT_SECONDS = 600


class AccessLog:
    """Records who opens a version. Turning its pages is one visit, and so costs no further write."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._write_once = lru_cache(maxsize=10_000)(self._write)

    def record(self, by: Principal, document_id: str, number: int) -> None:
        self._write_once(by, SourceRef(document_id, number), origin().means, time.time() // _ONE_VISIT_SECONDS)

    def _write(self, by: Principal, source: SourceRef, *_visit: object) -> None:
        with self._catalog.write(about="reading") as tx:
            tx.audit.note_reading(by.tenant, by.name, "opened", [source])


def audit(tx: Transaction, by: Principal, document: DocumentRow, decision: str, why: str = "") -> None:
    """A key can say much, and the log outlasts an erasure. So it has the key's hash, which a search still finds."""
    tx.audit.note(by, "document", document.id, decision, why, digest_of(document.key))


def audit_changes(tx: Transaction, by: Principal, before: DocumentRow, after: DocumentRow) -> None:
    """An entry for each thing that changed, with what it was before."""
    if before.key != after.key:
        # The log holds no key, so that a search by the old name finds this entry, and by the new name the next.
        audit(tx, by, before, "renamed", "from a former name, which a search still finds")
        audit(tx, by, after, "renamed", "to a new name")
    if before.title != after.title:
        audit(tx, by, after, "retitled", "a title of its own" if after.title else "the title of its version in force")
    if before.collection != after.collection:
        audit(tx, by, after, "moved", f"from {before.collection} to {after.collection}")
    if before.owner != after.owner:
        audit(tx, by, after, "transferred", f"from {before.owner} to {after.owner}")
    if before.readers != after.readers:
        audit(tx, by, after, "shared", f"for {_readers(after)}; was for {_readers(before)}")
    if before.authority != after.authority:
        audit(tx, by, after, "ranked", f"authority {after.authority}; was {before.authority}")


def audit_dates(tx: Transaction, by: Principal, document: DocumentRow, version: VersionRow) -> None:
    days = f"from {version.effective_from or 'the start'} to {version.effective_to or 'no end'}"
    audit(tx, by, document, "dated", f"version {version.number}, {days}")


def _readers(document: DocumentRow) -> str:
    return ", ".join(document.readers) or "its owner"


def audit_upload(tx: Transaction, by: Principal, document: DocumentRow, version: VersionRow) -> None:
    audit(
        tx, by, document, "added", f"version {version.number}, authority {document.authority}, for {_readers(document)}"
    )
