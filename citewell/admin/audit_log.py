"""The audit log as admins search, export and verify it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Literal

from citewell.access.policy import require_admin
from citewell.core.audit import TRIMMED, AuditEntry, AuditSearch, NamedAuditEntry, Verification, chained
from citewell.core.log import always
from citewell.core.principal import Principal
from citewell.core.records import dump
from citewell.store.catalog import Catalog, Transaction

ExportFormat = Literal["jsonl", "csv"]
_PAGE = 1_000
_READ = "read the audit log"
_FORMULA = re.compile(r"(?<![^,;\t\r\n])(?=(?:[^\S\t\r\n]|\")*[-=+@－＝＋＠])")
"""Where a cell may begin, whichever separator a spreadsheet takes the file to have, and would begin as a formula."""


class AuditLog:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._announced: dict[str, str] = {}

    def latest(self, principal: Principal, wanted: AuditSearch, before: int, limit: int) -> list[NamedAuditEntry]:
        require_admin(principal, _READ)
        with self._catalog.read() as tx:
            return _named(tx, principal.tenant, tx.audit.latest(principal.tenant, wanted, before, limit))

    def export(self, principal: Principal, wanted: AuditSearch, format: ExportFormat) -> Iterator[str]:
        """The oldest first. The export is itself audited, before any of it is read."""
        require_admin(principal, _READ)
        with self._catalog.write(about="exports") as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            tx.audit.note(principal, "export", "audit", "made", format)
        return self._pages(principal.tenant, wanted, format)

    def verify(self, principal: Principal, head: str | None = None) -> Verification:
        """With a `head` from before, also that the entry which had it is still in the chain."""
        require_admin(principal, _READ)
        with self._catalog.read() as tx:
            return verified(tx, principal.tenant, head and head.strip().lower())

    def announce_heads(self) -> None:
        """The operational log is kept elsewhere, where whoever can rewrite the catalog may not reach."""
        with self._catalog.read() as tx:
            heads = {tenant: tx.audit.head(tenant) for tenant in tx.accounts.tenants()}
        for tenant, head in heads.items() - self._announced.items():
            if head:
                always.info("The audit log's head", tenant=tenant, head=head)
        self._announced = heads

    def _pages(self, tenant: str, wanted: AuditSearch, format: ExportFormat) -> Iterator[str]:
        after, names = 0, [each.name for each in fields(NamedAuditEntry)]
        if format == "csv":
            yield f"\ufeff{','.join(names)}\r\n"
        while True:
            with self._catalog.read() as tx:
                page = list(map(dump, _named(tx, tenant, tx.audit.following(tenant, wanted, after, _PAGE))))
            if not page:
                return
            after, text = page[-1]["id"], io.StringIO()
            if format == "csv":
                csv.writer(text).writerows([_as_text(entry[name]) for name in names] for entry in page)
            else:
                text.writelines(f"{json.dumps(entry)}\n" for entry in page)
            yield text.getvalue()


def _named(tx: Transaction, tenant: str, entries: list[AuditEntry]) -> list[NamedAuditEntry]:
    names = tx.audit.names(tenant, {entry.subject for entry in entries})
    named = []
    for entry in entries:
        name, document_id = names.get(entry.subject, (None, None))
        named.append(NamedAuditEntry(**vars(entry), name=name, document_id=document_id))
    return named


def verified(tx: Transaction, tenant: str, earlier_head: str | None = None) -> Verification:
    trims = tx.audit.latest(tenant, AuditSearch(action=TRIMMED[0]), 0, 1)
    before, count, after, fault = trims[0].digest if trims else "", 0, 0, None
    is_found = not earlier_head
    while not fault and (page := tx.audit.following(tenant, AuditSearch(), after, _PAGE)):
        for entry in page:
            if chained(before, entry) != entry.hash:
                fault = f"Entry {entry.id} was altered, or one before it was removed."
                break
            before, count, after, is_found = entry.hash, count + 1, entry.id, is_found or entry.hash == earlier_head
    if not fault and before != tx.audit.head(tenant):
        fault = "The newest entries were removed."
    if not fault and not is_found:
        fault = "No entry has the hash that was given: the log was rewritten, or that entry has passed its retention."
    trimmed = f"Entries from {trims[0].why} were removed on {trims[0].created_at:%Y-%m-%d}." if trims else None
    return Verification(intact=fault is None, entries=count, head=before, fault=fault, trimmed=trimmed)


def _as_text(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
