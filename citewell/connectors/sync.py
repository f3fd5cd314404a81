"""A sync as a durable run: list the source, apply its permissions, fetch what changed, prune, and await the builds."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from citewell.connectors.base import Connector, SourceContext, SourceDown, reported_as_source
from citewell.connectors.listing import list_source, uses_own_permissions
from citewell.connectors.reconciler import Reconciler
from citewell.connectors.registry import connector_class, require_client, validated
from citewell.connectors.uploader import BulkUploader, LocalTarget
from citewell.connectors.writer import ItemWriter
from citewell.core.connectors import SyncCounts
from citewell.core.documents import FileOutcome
from citewell.core.errors import Problem, StateConflict
from citewell.core.records import dump, load
from citewell.core.runs import ACTIVE, Json, Progress
from citewell.ingest.documents.library import Library
from citewell.ingest.documents.uploads import Uploads
from citewell.runs.service import Runs
from citewell.runs.step import Interrupted, Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.files import FileStore
from citewell.store.queries.base import now
from citewell.store.queries.connectors import ConnectorRow, ItemRow, SyncRequest
from citewell.store.queries.runs import RunRow

_ITEMS_A_STEP, _SECONDS_A_STEP = 50, 5.0
_MOST_BUILDING = 100
"""A sync waits while this many of its files are being built, so that it never fills the queue of uploads."""
_MOST_MISSES = 10
"""After this many items in a row that the source did not give, it is taken to be down."""
_MASS_REMOVAL = 20
"""From this many on, the loss of most of a source's items is taken for an accident, such as a maintenance page."""


@dataclass
class OneOffSync:
    """What the caller of a one-off sync gives and is told. None of it is stored."""

    password: str | None = field(default=None, repr=False)
    config: Json = field(default_factory=dict, repr=False)
    files: list[FileOutcome] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class _SyncState:
    stage: Literal["start", "list", "share", "plan", "fetch", "prune", "build"] = "start"
    request: SyncRequest = field(default_factory=lambda: SyncRequest(content=False))
    counts: dict[str, int] = field(default_factory=dict)
    listed_at: datetime | None = None
    may_prune: bool = False
    done: int = 0
    total: int = 0
    misses: int = 0
    building: list[str] = field(default_factory=list)

    def counted(self, more: Mapping[str, int]) -> "_SyncState":
        return replace(self, counts=dict(Counter(self.counts) + Counter(more)))

    def progress(self) -> Progress:
        if self.stage == "build":
            return Progress(
                stage="building", done=max(0, self.total - len(self.building)), total=self.total, unit="items"
            )
        stage = {"fetch": "fetching", "prune": "removing", "share": "sharing"}.get(self.stage, "listing")
        return Progress(stage=stage, done=self.done, total=self.total, unit="items")


class SyncWorkflow(Workflow):
    """A connector has one run at a time. What is asked for meanwhile, or falls due, makes that run list again."""

    kind = "sync"
    # They mostly wait, and several long first syncs must leave room for the others' permissions.
    threads = 8
    queue = "sync"

    def __init__(
        self, catalog: Catalog, files: FileStore, scratch: Path, uploads: Uploads, library: Library, runs: Runs
    ) -> None:
        self.one_off: dict[str, OneOffSync] = {}
        """By run id, while its caller waits."""
        self._catalog = catalog
        self._files = files
        self._scratch = scratch
        self._uploads = uploads
        self._library = library
        self._runs = runs

    def advance(self, step: Step) -> None:
        state = load(_SyncState, step.run.checkpoint or {})
        with self._catalog.read() as tx:
            connector = tx.connectors.get(step.run.input["connector_id"])
        if connector is None:
            raise StateConflict("The connector was removed.", "Nothing needs doing.", "deleted")
        reconciler = Reconciler(self._catalog, self._library, connector, step.principal)
        is_due = connector.next_permissions is not None and connector.next_permissions <= now()
        if state.stage in ("fetch", "build") and (connector.request or is_due):
            state = replace(state, stage="start")
        stages = {
            "start": self._start,
            "list": self._list,
            "share": self._share,
            "plan": self._plan,
            "fetch": self._fetch,
            "prune": self._prune,
            "build": self._await_builds,
        }
        stages[state.stage](step, state, reconciler)

    def _start(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        self.forget(step.run.id)
        with self._catalog.write() as tx:
            request = state.request.joined(_current(tx, reconciler.connector).request)
            tx.connectors.change(reconciler.connector.id, request=None)
            state = replace(state, stage="list", request=request)
            step.save(tx, state, state.progress())

    def _list(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        connector, started = reconciler.connector, now()
        with self._catalog.read() as tx:
            before = tx.connector_items.of(connector.id)
            cursor = None if state.request.full else tx.connectors.cursor(connector.id)
        with self._source(step, connector) as source, reported_as_source():
            listing = list_source(source, connector, before, cursor)
        if listing.is_empty and not state.request.force:
            self._keep_if_any(step, connector)
        state = replace(state, stage="share", listed_at=started, may_prune=not listing.is_partial)
        with step.commit(state, state.progress()) as tx:
            listing.save(tx, connector)
            tx.connectors.change(connector.id, status=replace(connector.status, warnings=listing.warnings))

    def _keep_if_any(self, step: Step, connector: ConnectorRow) -> None:
        with step.write() as tx:
            # The connector's account may have been shut out, and others with it.
            tx.source_members.put(connector, set())
            count = len(tx.connector_items.documents(connector))
        if count:
            raise StateConflict(
                f"The source is empty, so its documents ({count}) were kept.",
                "If they are really meant to go, sync again with --force.",
                "source_empty",
            )

    def _share(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        connector, options = reconciler.connector, reconciler.connector.options
        shared, awaits_content = (0, False) if connector.is_one_off else reconciler.apply_readers()
        state = replace(state.counted({"shared": shared}), stage="plan" if state.request.content else "build")
        with step.commit(state, state.progress()) as tx:
            if awaits_content and not state.request.content:
                tx.connectors.change(connector.id, next_sync=now())
            if state.listed_at and reads_permissions(connector):
                tx.connectors.change(
                    connector.id,
                    status=replace(connector.status, permissions_read=state.listed_at),
                    permissions_expire=state.listed_at + timedelta(hours=options.stale_hours),
                    next_permissions=now() + timedelta(minutes=options.permission_minutes),
                )

    def _plan(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        rows, counts = reconciler.plan(retries=state.request.full)
        # In a second pass of the same run, what the first one stored is found unchanged.
        earlier = sum(state.counts.get(name, 0) for name in ("added", "updated", "moved"))
        tally = state.counts | {"unchanged": max(0, counts["unchanged"] - earlier), "skipped": counts["skipped"]}
        request = replace(state.request, full=False)
        state = replace(state, stage="fetch", request=request, counts=tally, total=state.done + counts["pending"])
        with step.commit(state, state.progress()) as tx:
            _save_items(tx, reconciler.connector, rows)

    def _fetch(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        connector = reconciler.connector
        state = replace(state, building=self._still_building(step, state.building, _MOST_BUILDING))
        with self._catalog.read() as tx:
            rows = tx.connector_items.pending(connector.id, _ITEMS_A_STEP)
        if not rows:
            state = replace(state, stage="prune" if state.may_prune else "build")
        elif len(state.building) <= _MOST_BUILDING:
            with self._source(step, connector) as source:
                state = self._fetch_batch(step, state, self._writer(step, state, reconciler, source), rows)
        with step.commit(state, state.progress()):
            pass

    def _writer(self, step: Step, state: _SyncState, reconciler: Reconciler, source: Connector[Any]) -> ItemWriter:
        def save(row: ItemRow) -> None:
            with step.write() as tx:
                # Someone may have deleted its document just now.
                is_gone = row.document_id and not tx.documents.get(row.document_id)
                _save_items(tx, reconciler.connector, [replace(row, document_id=None) if is_gone else row])

        target = LocalTarget(self._uploads, self._library, step.principal)
        uploader = BulkUploader(target, self._caller(step).password)
        force = state.request.force
        return ItemWriter(
            reconciler=reconciler, source=source, files=self._files, uploader=uploader, force=force, save=save
        )

    def _fetch_batch(self, step: Step, state: _SyncState, writer: ItemWriter, rows: list[ItemRow]) -> _SyncState:
        deadline = time.monotonic() + _SECONDS_A_STEP
        for row in rows:
            step.check()
            try:
                error = writer.store(row)
            finally:
                builds = [each.upload.run_id for each in writer.outcomes if each.upload]
                self._caller(step).files += writer.outcomes
                writer.outcomes.clear()
                for run_id in builds:
                    self._runs.dispatch(run_id)
            misses = state.misses + 1 if error and error.code == "not_fetched" and not row.error else 0
            if error and misses >= _MOST_MISSES:
                raise SourceDown(f"The source stopped giving its items. {error.detail}", error.hint)
            # The caller of a one-off sync follows the builds itself.
            building = state.building + ([] if writer.reconciler.connector.is_one_off else builds)
            state = replace(state, done=state.done + 1, misses=misses, building=building)
            if time.monotonic() > deadline:
                break
        return state.counted(writer.counts)

    def _prune(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        with self._catalog.read() as tx:
            if not (state.request.force or reconciler.connector.is_one_off):
                _refuse_mass_removal(tx, reconciler.connector)
            has_orphans = tx.connector_items.orphans(reconciler.connector, 1)
            undecided = tx.documents.builds_awaiting_readers(reconciler.connector.origin) if has_orphans else []
        # A new file may be a restricted one that was renamed and changed. So that one stays until it has been read.
        keys = [] if (waits := self._still_building(step, undecided, 0)) else reconciler.remove_orphans()
        self._caller(step).removed += keys
        state = replace(state.counted({"removed": len(keys)}), stage="prune" if keys or waits else "build")
        with step.commit(state, state.progress()):
            pass

    def _await_builds(self, step: Step, state: _SyncState, reconciler: Reconciler) -> None:
        connector = reconciler.connector
        state = replace(state, building=self._still_building(step, state.building, 0))
        if state.building:
            with step.commit(state, state.progress()):
                return
        if state.total and not connector.is_one_off:
            # Some readers may have been waiting for these builds.
            reconciler.apply_readers()
        counts = SyncCounts(**state.counts)
        with self._catalog.read() as tx:
            failed = tx.connector_items.counts(connector.id)[1] if state.request.content else 0
        with step.finish(dump(counts) | {"failed": failed, "warnings": connector.status.warnings}) as tx:
            connector = _current(tx, connector)
            if connector.request:
                # Its caller has just been given this run, so the run goes round again.
                raise Interrupted
            status = replace(connector.status, error=None, attempts=0)
            if state.request.content:
                status = replace(status, last_sync=now(), counts=counts)
            if state.request.content and not connector.is_one_off:
                tx.connectors.change(connector.id, next_sync=now() + timedelta(minutes=connector.options.sync_minutes))
            tx.connectors.change(connector.id, status=status)

    def _still_building(self, step: Step, run_ids: list[str], most: int) -> list[str]:
        """Waits a while for there to be no more than `most`."""
        deadline = time.monotonic() + _SECONDS_A_STEP
        while len(run_ids) > most and time.monotonic() < deadline:
            with self._catalog.read() as tx:
                run_ids = tx.connector_items.unfinished_builds(run_ids)
            step.check()
            time.sleep(0.1 if len(run_ids) > most else 0)
        return run_ids

    @contextmanager
    def _source(self, step: Step, connector: ConnectorRow) -> Iterator[Connector[Any]]:
        context = SourceContext(
            name="" if connector.is_one_off else connector.name,
            is_trusted=connector.is_trusted,
            workdir=self._scratch / step.run.id,
            max_bytes=self._files.max_bytes,
            check=step.check,
        )
        with open_source(connector.kind, connector.config | self._caller(step).config, context) as source:
            yield source

    def _caller(self, step: Step) -> OneOffSync:
        return self.one_off.get(step.run.id) or OneOffSync()

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        """Schedules the next attempt. After a failure it comes soon, and then less and less often."""
        connector, stored = tx.connectors.get(run.input["connector_id"]), tx.runs.get(run.id)
        if connector is None or connector.is_one_off or connector.options.paused:
            return
        error = load(Problem, stored.error) if stored and stored.error else None
        status, options = connector.status, connector.options
        if error:
            status = replace(status, error=error, attempts=status.attempts + 1)

        def after(minutes: float) -> datetime:
            soon = min(minutes, 2 ** min(status.attempts - 1, 20)) if error else minutes
            return now() + timedelta(seconds=max(soon * 60, (error.retry_after or 0) if error else 0))

        next_sync = after(options.sync_minutes)
        if not load(_SyncState, run.checkpoint or {}).request.joined(connector.request).content:
            next_sync = max(next_sync, connector.next_sync or next_sync)
        next_permissions = after(options.permission_minutes) if connector.next_permissions else None
        changes = {"next_sync": next_sync, "next_permissions": next_permissions}
        tx.connectors.change(connector.id, status=status, request=None, **changes)

    def forget(self, run_id: str) -> None:
        shutil.rmtree(self._scratch / run_id, ignore_errors=True)


@contextmanager
def open_source(kind: str, config: Json, context: SourceContext) -> Iterator[Connector[Any]]:
    require_client(kind)
    connector = connector_class(kind)
    with reported_as_source():
        source = connector(validated(connector.Config, config), context)
    with closing(source):
        yield source


def reads_permissions(connector: ConnectorRow) -> bool:
    """Whether its source has a say in who reads, and so is listed between the syncs of its content too."""
    names_readers = connector_class(connector.kind).names_readers and not connector.is_one_off
    return names_readers or uses_own_permissions(connector)


def active_run(tx: Transaction, connector: ConnectorRow) -> RunRow | None:
    run = tx.runs.get(connector.run_id) if connector.run_id else None
    return run if run and run.status in ACTIVE else None


def _current(tx: Transaction, connector: ConnectorRow) -> ConnectorRow:
    if (row := tx.connectors.get(connector.id)) is None:
        raise Interrupted
    return row


def _refuse_mass_removal(tx: Transaction, connector: ConnectorRow) -> None:
    most = max(_MASS_REMOVAL, tx.connector_items.counts(connector.id)[0] + 1)
    if len(tx.connector_items.orphans(connector, most)) == most:
        raise StateConflict(
            "Most of the source's items are gone, so their documents were kept, and only admins read them.",
            "If they are really meant to go, sync again with --force.",
            "source_empty",
        )


def _save_items(tx: Transaction, connector: ConnectorRow, rows: list[ItemRow]) -> None:
    tx.connector_items.change(connector.id, rows, "readers", "document_id", "stamps", "sha256", "error", "pending")
