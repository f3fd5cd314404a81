"""Connectors as admins add, test, pause, sync and remove them, and the one-off sync of a folder."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from citewell.access.collections import collection_name
from citewell.access.names import checked_readers
from citewell.access.policy import default_collection, require_admin, require_host_admin
from citewell.connectors import registry
from citewell.connectors.base import ConnectorConfig, Item, PermissionsConfig, SourceContext, reported_as_source
from citewell.connectors.reconciler import Reconciler
from citewell.connectors.sync import (
    OneOffSync,
    SyncWorkflow,
    active_run,
    open_source,
    reads_permissions,
)
from citewell.core import limits
from citewell.core.audit import digest_of
from citewell.core.connectors import CONNECTOR_PREFIX, ConnectorInfo, ConnectorKind, FailedItem
from citewell.core.documents import Dependents, Synced
from citewell.core.errors import Forbidden, InvalidInput, NotFound, Problem, StateConflict
from citewell.core.principal import ADMIN, Principal, fold
from citewell.core.records import load, new_id, unpack
from citewell.core.runs import Json, Progress, result_of
from citewell.ingest.documents.library import Library
from citewell.runs.service import Runs, new_run
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.connectors import ConnectorRow, SyncOptions, SyncRequest

_MONTH_MINUTES = 31 * 24 * 60


class ConnectorFields(BaseModel):
    """What every kind of connector takes. Any other field is the kind's own."""

    model_config = ConfigDict(extra="allow", str_max_length=limits.MAX_KEY_CHARS * 2, allow_inf_nan=False)

    kind: str
    url: str
    readers: list[str] | None = None
    collection: str | None = None
    paused: bool = False
    sync_minutes: float = Field(60, ge=1, le=_MONTH_MINUTES)
    permission_minutes: float = Field(10, ge=1, le=_MONTH_MINUTES)
    stale_hours: float = Field(24, gt=0, le=_MONTH_MINUTES / 60)
    exclude: list[str] = Field([], max_length=200)

    @field_validator("readers", "exclude", mode="before")
    @classmethod
    def _one_or_more(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given


class Connectors:
    def __init__(self, catalog: Catalog, library: Library, runs: Runs, workflow: SyncWorkflow, max_bytes: int) -> None:
        self._catalog = catalog
        self._library = library
        self._runs = runs
        self._workflow = workflow
        self._max_bytes = max_bytes

    def kinds(self, by: Principal) -> list[ConnectorKind]:
        require_admin(by, "manage connectors")
        return registry.kinds()

    def listed(self, by: Principal) -> list[ConnectorInfo]:
        require_admin(by, "manage connectors")
        with self._catalog.read() as tx:
            return [_info(tx, row) for row in tx.connectors.of(by.tenant)]

    def get(self, by: Principal, name: str) -> ConnectorInfo:
        with self._catalog.read() as tx:
            return _info(tx, _named(tx, by, name))

    def put(self, by: Principal, name: str, fields: Mapping[str, Any]) -> ConnectorInfo:
        """Adds or replaces one. Secrets that are left out stay, unless they would then be sent to another place."""
        before, row = self._checked(by, name, fields)
        is_changed = before is not None and (row.config, row.options) != (before.config, before.options)
        if before and is_changed:
            self._stop(before)
        due = None if row.options.paused else now()
        schedule = {"next_sync": due, "next_permissions": due if reads_permissions(row) else None}
        with self._catalog.write() as tx:
            if (stored := tx.connectors.named(by.tenant, row.name)) is None:
                if len(tx.connectors.of(by.tenant)) >= limits.MAX_CONNECTORS:
                    raise InvalidInput(f"There are {limits.MAX_CONNECTORS} connectors already.", "Remove one first.")
                tx.accounts.ensure_tenant(by.tenant)
                tx.connectors.add(replace(row, **schedule))  # type: ignore[arg-type]
            elif stored.id != row.id:
                raise StateConflict("Someone else has just added this connector.", "Look at it, and try again.")
            elif is_changed:
                changes = {"config": row.config, "options": row.options, "is_trusted": row.is_trusted, "request": None}
                tx.connectors.change(
                    row.id, **changes, **schedule, **({"cursor": None} if row.config != stored.config else {})
                )
            if before is None or is_changed:
                readers = "the source's readers" if row.options.readers is None else ", ".join(row.options.readers)
                said = f"{row.kind}, for {readers or 'admins'}{', paused' * row.options.paused}"
                tx.audit.note(by, "connector", row.name, "changed" if before else "added", said)
        if before and is_changed:
            # The schedule may have started a run with the old fields just now.
            self._stop(before, reschedule=schedule)
            if row.options.readers != before.options.readers:
                self._reconciler(row).apply_readers()
        return self.get(by, name)

    def change(self, by: Principal, name: str, fields: Mapping[str, Any]) -> ConnectorInfo:
        """Changes only the given fields, such as `paused`."""
        with self._catalog.read() as tx:
            row = _named(tx, by, name)
        stored = {"kind": row.kind, **vars(row.options), **_without_secrets(row)}
        if fields.get("own_permissions") is True:
            stored["readers"] = None
        return self.put(by, name, stored | dict(fields))

    def test(self, by: Principal, name: str, fields: Mapping[str, Any] | None = None) -> None:
        """Raises unless the source can be read, with the stored fields or with these. Nothing is saved."""
        if fields:
            row = self._checked(by, name, fields)[1]
        else:
            with self._catalog.read() as tx:
                row = _named(tx, by, name)
        with TemporaryDirectory() as folder:
            context = SourceContext(
                name=row.name, is_trusted=row.is_trusted, workdir=Path(folder), max_bytes=self._max_bytes
            )
            with open_source(row.kind, row.config, context) as source, reported_as_source():
                source.test()

    def sync(self, by: Principal, name: str, request: SyncRequest) -> str:
        """Gives the id of the run that will do it, which may be one that is under way."""
        with self._catalog.write() as tx:
            row = _named(tx, by, name)
            if row.options.paused:
                raise StateConflict(f"The connector {row.name} is paused.", "Resume it first.", "connector_paused")
            run_id = _request(tx, row, request, _owner(row))
            tx.audit.note(by, "connector", row.name, "synced", "by force" if request.force else "")
        self._runs.dispatch(run_id)
        return run_id

    def start_due(self) -> None:
        """For the scheduler. Several processes may call it at once."""
        with self._catalog.read() as tx:
            if not tx.connectors.due():
                return
        with self._catalog.write() as tx:
            started = [
                _request(tx, row, SyncRequest(content=bool(row.next_sync and row.next_sync <= now())), _owner(row))
                for row in tx.connectors.due()
            ]
        for run_id in started:
            self._runs.dispatch(run_id)

    def failures(self, by: Principal, name: str, after: str, limit: int) -> list[FailedItem]:
        with self._catalog.read() as tx:
            rows = tx.connector_items.failed(_named(tx, by, name).id, after, limit)
        items = ((at, unpack(Item, item), error) for at, item, error in rows)
        return [
            FailedItem(id=at, path=item.path, url=item.url, error=load(Problem, error)) for at, item, error in items
        ]

    def dependents(self, by: Principal, name: str) -> Dependents:
        """What was made from its documents, and would be erased with them."""
        with self._catalog.read() as tx:
            return tx.connector_items.dependents(by, _named(tx, by, name))

    def remove(self, by: Principal, name: str) -> ConnectorInfo:
        """Deletes its documents too. The connector goes last, so that a removal which is cut short can be repeated."""
        removed = self.get(by, name)
        with self._catalog.write() as tx:
            row = _named(tx, by, name)
            paused = replace(row.options, paused=True)
            tx.connectors.change(row.id, options=paused, next_sync=None, next_permissions=None, permissions_expire=None)
        self._stop(row)
        with self._catalog.read() as tx:
            documents = list(tx.connector_items.documents(row))
        self._reconciler(row, by).remove(documents)
        with self._catalog.write() as tx:
            tx.connectors.remove(row.id)
            tx.audit.note(by, "connector", row.name, "removed", f"with {len(documents):,} documents")
        return removed

    def sync_folder(
        self,
        principal: Principal,
        url: str,
        caller: OneOffSync,
        *,
        readers: Sequence[str] | None,
        collection: str | None,
        force: bool,
    ) -> Synced:
        """Syncs a folder or fsspec URL once, without waiting for builds. The caller must be one who may name a path."""
        from citewell.connectors.sources.folder import address_of

        options = SyncOptions(
            collection=collection_name(collection or default_collection(principal)),
            readers=None if readers is None else checked_readers(readers),
        )
        address = address_of(url)
        # It is a hash, since an address can hold a password. Documents have it stored, so it must not change.
        origin = digest_of(f"{address}\0{options.collection}")[:24]
        row = ConnectorRow(
            id=new_id(CONNECTOR_PREFIX),
            tenant=principal.tenant,
            name=f"folder:{origin}",
            kind="folder",
            config={"url": address},
            options=options,
            origin=origin,
            is_trusted=True,
            is_one_off=True,
        )
        run_id = self._start_one_off(principal, row, SyncRequest(full=True, force=force))
        self._workflow.one_off[run_id] = caller
        try:
            result_of(self._runs.drive(principal, run_id))
        except KeyboardInterrupt:
            self._runs.stop(run_id)
            raise
        finally:
            del self._workflow.one_off[run_id]
        with self._catalog.read() as tx:
            stored = tx.connectors.named(row.tenant, row.name) or row
            listed = sum(len(unpack(Item, each.item).versions) for each in tx.connector_items.of(stored.id).values())
        unchanged = max(0, listed - len(caller.files))
        return Synced(
            files=sorted(caller.files, key=lambda each: each.key), removed=caller.removed, unchanged=unchanged
        )

    def _start_one_off(self, principal: Principal, row: ConnectorRow, request: SyncRequest) -> str:
        while True:
            with self._catalog.write() as tx:
                stored = tx.connectors.named(row.tenant, row.name)
                if stored is None:
                    tx.accounts.ensure_tenant(row.tenant)
                    tx.connectors.add(row)
                if (earlier := active_run(tx, stored or row)) is None:
                    tx.connectors.change((stored or row).id, options=row.options)
                    return _request(tx, replace(stored or row, request=None), request, principal)
            self._runs.drive(_owner(row), earlier.id)

    def _checked(self, by: Principal, name: str, fields: Mapping[str, Any]) -> tuple[ConnectorRow | None, ConnectorRow]:
        """The connector as it is stored, and as these fields would make it."""
        require_admin(by, "manage connectors")
        name = fold(name)
        if not re.fullmatch(r"\w[\w .-]{0,39}", name):
            hint = "Use up to 40 letters, digits, spaces, dots, hyphens and underscores."
            raise InvalidInput(f"{name[:60]!r} cannot be a connector's name.", hint, "bad_name")
        given = registry.validated(ConnectorFields, fields)
        kind = registry.kind_named(given.kind)
        registry.require_client(kind)
        with self._catalog.read() as tx:
            before = tx.connectors.named(by.tenant, name)
        if before and before.kind != kind:
            raise StateConflict(f"{name} is a {before.kind} connector.", "Choose another name.", "other_kind")
        # Windows' "Copy as path" puts quotes around it.
        config = _config(kind, {"url": given.url.strip().strip('"'), **(given.model_extra or {})}, before)
        stored, options = _as_json(config), _options(name, given, config)
        if before and before.config == stored and set(before.options.exclude) <= set(options.exclude):
            is_trusted = before.is_trusted
        else:
            is_trusted = _require_reach(by, kind, config)
        if before:
            return before, replace(before, config=stored, options=options, is_trusted=is_trusted)
        made = new_id(CONNECTOR_PREFIX)
        return None, ConnectorRow(
            id=made,
            tenant=by.tenant,
            name=name,
            kind=kind,
            config=stored,
            options=options,
            origin=made,
            is_trusted=is_trusted,
        )

    def _stop(self, row: ConnectorRow, reschedule: Mapping[str, Any] | None = None) -> None:
        with self._catalog.read() as tx:
            run = active_run(tx, tx.connectors.get(row.id) or row)
        if run:
            self._runs.halt(run.id)
        if run and reschedule:
            with self._catalog.write() as tx:
                tx.connectors.change(row.id, **reschedule)

    def _reconciler(self, row: ConnectorRow, by: Principal | None = None) -> Reconciler:
        return Reconciler(self._catalog, self._library, row, by or _owner(row))


def _owner(row: ConnectorRow) -> Principal:
    """Its documents belong to no person, since an owner can always read, whatever the source says."""
    return replace(ADMIN, tenant=row.tenant)


def _named(tx: Transaction, by: Principal, name: str) -> ConnectorRow:
    require_admin(by, "manage connectors")
    row = None if "\0" in name else tx.connectors.named(by.tenant, fold(name))
    if row is None or row.is_one_off:
        raise NotFound(f"There is no connector {name[:60]!r}.", "`citewell connectors list` shows them.")
    return row


def _request(tx: Transaction, row: ConnectorRow, request: SyncRequest, principal: Principal) -> str:
    run = active_run(tx, row) or new_run(tx, principal, SyncWorkflow.kind, {"connector_id": row.id, "text": row.name})
    tx.connectors.change(row.id, request=request.joined(row.request), run_id=run.id)
    return run.id


def _config(kind: str, fields: Json, before: ConnectorRow | None) -> ConnectorConfig:
    """A blank field takes its default, as in a form."""
    secrets = registry.secret_fields(kind)
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    kept = {name: value for name, value in before.config.items() if name in secrets - fields.keys()} if before else {}
    model = registry.connector_class(kind).Config
    config: ConnectorConfig = registry.validated(model, kept | given)
    if re.search(r"://[^/:]*:[^/]*@", config.url):
        raise InvalidInput(
            "The address holds a password, and addresses are shown.",
            f"Give it in {' or '.join(f'`{name}`' for name in sorted(secrets)) or 'a secret field'} instead.",
        )
    if before and any(kept.values()) and _hosts(_as_json(config)) != _hosts(before.config):
        raise InvalidInput(
            "The address has changed, and the stored credentials are not sent to another server.",
            f"Give {' and '.join(f'`{name}`' for name, value in kept.items() if value)} again.",
            "secret_needed",
        )
    return config


def _hosts(config: Json) -> dict[str, tuple[str, str]]:
    return {name: urlsplit(url)[:2] for name, url in config.items() if url and name.rpartition("_")[2] == "url"}


def _as_json(config: ConnectorConfig) -> Json:
    secrets = {name: value.get_secret_value() for name, value in config if isinstance(value, SecretStr)}
    return config.model_dump(mode="json") | secrets


def _without_secrets(row: ConnectorRow) -> Json:
    secrets = registry.secret_fields(row.kind)
    return {name: value for name, value in row.config.items() if name not in secrets}


def _require_reach(by: Principal, kind: str, config: ConnectorConfig) -> bool:
    """Says whether this admin is one of the installation's. Another is held to public addresses, now and later."""
    from citewell.connectors.network import public_addresses

    try:
        require_host_admin(by, "point a source at a path or an internal address")
    except Forbidden:
        if registry.connector_class(kind).needs_trust(config):
            raise
        if urlsplit(config.url).scheme in ("http", "https"):
            with suppress(OSError, UnicodeError):
                public_addresses(urlsplit(config.url).hostname or "")
        return False
    return True


def _options(name: str, given: ConnectorFields, config: ConnectorConfig) -> SyncOptions:
    has_own = isinstance(config, PermissionsConfig) and config.own_permissions
    if has_own and given.readers:
        raise InvalidInput(
            "This source has permissions of its own, which `readers` would override.",
            "Leave `readers` out or, if they are to read all of it, set `own_permissions` to false.",
        )
    if given.stale_hours * 60 < 2 * given.permission_minutes:
        raise InvalidInput(
            "The permissions would expire before they are read again.",
            "Make `stale_hours` at least twice as long as `permission_minutes`.",
        )
    return SyncOptions(
        collection=collection_name(given.collection or name),
        readers=None if has_own else checked_readers(given.readers or []),
        paused=given.paused,
        sync_minutes=given.sync_minutes,
        permission_minutes=given.permission_minutes,
        stale_hours=given.stale_hours,
        exclude=[pattern.strip() for pattern in given.exclude if pattern.strip()],
    )


def _info(tx: Transaction, row: ConnectorRow) -> ConnectorInfo:
    (documents, failed), run = tx.connector_items.counts(row.id), active_run(tx, row)
    try:
        settings = _without_secrets(row)
    except InvalidInput:  # The package that added its kind is gone, so any field may be a secret.
        settings = {"url": row.config["url"]}
    secrets = sorted(name for name, value in row.config.items() if value and name not in settings)
    return ConnectorInfo(
        name=row.name,
        kind=row.kind,
        url=settings.pop("url"),
        **vars(row.options),
        settings=settings,
        secrets=secrets,
        status=row.status,
        documents=documents,
        failed=failed,
        next_sync=row.next_sync,
        permissions_expire=row.permissions_expire if row.options.readers is None else None,
        run_id=run.id if run else None,
        progress=load(Progress, run.progress) if run and run.progress else None,
    )
