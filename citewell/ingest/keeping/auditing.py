"""What the audit log says of documents."""

from citewell.core.audit import digest_of
from citewell.core.principal import Principal
from citewell.store.catalog import Transaction
from citewell.store.queries.documents import DocumentRow
from citewell.store.queries.versions import VersionRow


def audit(tx: Transaction, by: Principal, document: DocumentRow, decision: str, why: str = "") -> None:
    """A key can say much, and the log outlasts an erasure. So it has the key's hash, which a search still finds."""
    tx.audit.note(by, "document", document.id, decision, why, digest_of(document.key))


def audit_changes(tx: Transaction, by: Principal, before: DocumentRow, after: DocumentRow) -> None:
    if _sharing(before) != _sharing(after):
        audit(tx, by, after, "shared", _sharing(after))


def audit_dates(tx: Transaction, by: Principal, document: DocumentRow, version: VersionRow) -> None:
    days = f"from {version.effective_from or 'the start'} to {version.effective_to or 'no end'}"
    audit(tx, by, document, "dated", f"version {version.number}, {days}")


def _sharing(document: DocumentRow) -> str:
    return f"authority {document.authority}, for {', '.join(document.readers) or 'its owner'}"


def audit_upload(tx: Transaction, by: Principal, document: DocumentRow, version: VersionRow) -> None:
    audit(tx, by, document, "added", f"version {version.number}, {_sharing(document)}")
