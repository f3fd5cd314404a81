"""Removing each kind of data once it is older than the settings keep it for."""

import threading
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from citewell.core.errors import NotFound
from citewell.core.principal import ADMIN
from citewell.core.records import new_id
from citewell.core.settings import Settings
from citewell.ingest.documents.library import Library
from citewell.store.catalog import Catalog
from citewell.store.queries.base import now
from citewell.store.queries.retention import RetentionRows

_KEEPER = replace(ADMIN, name="citewell")


class Retention:
    def __init__(self, catalog: Catalog, library: Library, settings: Settings, closed: threading.Event) -> None:
        self._catalog = catalog
        self._library = library
        self._settings = settings
        self._closed = closed

    def apply(self) -> None:
        settings = self._settings
        with self._catalog.write() as tx:
            tx.model_traces.expire()
            tx.runs.forget_events(_ago(settings.event_days))
            for tenant in tx.accounts.tenants() if settings.audit_days else ():
                tx.audit.trim(tenant, _ago(settings.audit_days or 0))
        if settings.conversation_days:
            self._delete_conversations(_ago(settings.conversation_days))
        for remove, days in (
            (RetentionRows.traces, settings.trace_days),
            (RetentionRows.runs, settings.run_days),
            (RetentionRows.usage, settings.usage_days),
        ):
            is_more = days is not None
            while days and is_more and not self._closed.is_set():
                with self._catalog.write() as tx:
                    if is_more := remove(tx.retention, _ago(days)):
                        tx.marks.add("erase", new_id("del"))
        if settings.old_version_days:
            self._withdraw(_ago(settings.old_version_days))

    def _delete_conversations(self, before: datetime) -> None:
        while not self._closed.is_set():
            with self._catalog.write() as tx:
                if (idle := tx.retention.idle_conversation(before)) is None:
                    return
                tenant, conversation_id = idle
                # A conversation goes only once its attachments have, since nothing else would lead to them.
                if not (attached := tx.conversations.attachments(conversation_id)):
                    tx.conversations.delete(conversation_id)
                    tx.marks.add("erase", conversation_id)
            for document_id in attached:
                with suppress(NotFound):
                    self._library.delete(replace(_KEEPER, tenant=tenant), document_id)

    def _withdraw(self, before: datetime) -> None:
        with self._catalog.read() as tx:
            old = tx.retention.old_versions(before.date())
        for tenant, document_id, number in old:
            if self._closed.is_set():
                return
            with suppress(NotFound):
                self._library.withdraw(replace(_KEEPER, tenant=tenant), document_id, number)


def _ago(days: float) -> datetime:
    return now() - timedelta(days=days)
