"""Erasures that wait for a compaction. Each is then looked for in every store, and the result is audited."""

from dataclasses import dataclass, replace

from citewell.core.audit import AuditEntry
from citewell.core.origin import origin, working_for
from citewell.core.records import pack, unpack
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore
from citewell.store.index import Index


@dataclass(frozen=True, kw_only=True)
class Erasure:
    tenant: str
    subject: str
    """A document's id or a user's."""
    version: int | None = None
    files: tuple[str, ...] = ()
    name: str | None = None
    """The user's."""
    request_id: str | None = None


def await_compaction(tx: Transaction, erasure: Erasure) -> None:
    tx.marks.add("erase", pack(replace(erasure, request_id=origin().request_id)))


def record_outcome(catalog: Catalog, files: FileStore, index: Index, mark: str) -> None:
    # The mark of any other deletion, such as a conversation's, is a bare id.
    erasure = unpack(Erasure, mark) if mark.startswith("{") else None
    left = _left(catalog, files, index, erasure) if erasure else []
    with catalog.write() as tx, working_for(request_id=erasure.request_id if erasure else None):
        tx.marks.clear("erase", mark)
        if erasure:
            entry = AuditEntry(
                actor="citewell",
                action="erasure",
                subject=erasure.subject + (f" version {erasure.version}" if erasure.version else ""),
                decision="incomplete" if left else "verified",
                why=f"Something is left in: {', '.join(left)}." if left else "",
            )
            tx.audit.add(erasure.tenant, entry)


def _left(catalog: Catalog, files: FileStore, index: Index, erasure: Erasure) -> list[str]:
    left: list[str] = []
    if erasure.name:
        with catalog.read() as tx:
            left += tx.erasing.left_of_user(erasure.tenant, erasure.subject, erasure.name)
    if erasure.version:
        points = index.count(erasure.subject)
        with catalog.read() as tx:
            left += tx.erasing.left_of_version(erasure.subject, erasure.version)
            chunks = sum(map(tx.builds.chunk_count, tx.builds.windows(erasure.subject)))
            # The same bytes may be another document's too.
            unused = [sha256 for sha256 in erasure.files if not tx.versions.uses_file(sha256)]
        left += ["index"] * (min(points, index.count(erasure.subject)) > chunks)
        left += ["files"] * any(map(files.has, unused))
    return left
