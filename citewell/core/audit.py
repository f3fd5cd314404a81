"""The audit log's entries, each of which is hashed together with the hash of the one before."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime

TRIMMED = ("audit", "trimmed")
"""The action and decision of the entry that says which older ones retention removed."""
READ = "read"
"""The action of an entry that says who read a source. Its decision says how."""


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    """A decision. It names a document by id, and holds a hash of a call's arguments, so it has no document's text."""

    id: int = 0
    created_at: datetime | None = None
    actor: str
    action: str
    subject: str
    decision: str
    why: str = ""
    run_id: str | None = None
    digest: str = ""
    request_id: str | None = None
    hash: str = ""


@dataclass(frozen=True, kw_only=True)
class NamedAuditEntry(AuditEntry):
    """An entry as admins read it."""

    name: str | None = None
    """What the document or table that is its subject is called now. It is not stored or hashed, and goes with that."""
    document_id: str | None = None
    """The subject, or the document that it has been merged into. None once that is deleted."""


@dataclass(frozen=True, kw_only=True)
class AuditSearch:
    run_id: str | None = None
    actor: str | None = None
    action: str | None = None
    search: str = ""
    """Part of a subject, its current name, a decision or a reason; or a whole request id or former key."""
    since: date | None = None
    until: date | None = None
    """The last day, in UTC."""


@dataclass(frozen=True, kw_only=True)
class Verification:
    intact: bool
    entries: int
    head: str
    """The newest entry's hash. Kept elsewhere, it shows later that nothing up to that entry was rewritten."""
    fault: str | None = None
    trimmed: str | None = None
    """What retention last removed, and when. It has to fit `AUDIT_DAYS`."""


def chained(before: str, entry: AuditEntry) -> str:
    """This is a stored format, described in docs/audit.md."""
    assert entry.created_at
    when = entry.created_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    said = (entry.actor, entry.action, entry.subject, entry.decision, entry.why, entry.run_id, entry.digest)
    return digest_of(json.dumps([before, when, *said, entry.request_id], separators=(",", ":")))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
