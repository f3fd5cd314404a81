"""The first step of a sync: listing the source, reading its permissions, and recording both in one commit."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from citewell.connectors.base import Changes, Connector, CursorExpired, Item, SourceDown
from citewell.connectors.permissions import PermissionResolver
from citewell.core.audit import digest_of
from citewell.core.records import pack, unpack
from citewell.core.runs import Json
from citewell.ingest.formats import by_name
from citewell.store.catalog import Transaction
from citewell.store.queries.connectors import ConnectorRow, ItemRow, Membership

_MOST_WARNINGS = 20


@dataclass(frozen=True, kw_only=True)
class SourceListing:
    """A source as it stands now, beside the rows that were stored before."""

    before: Mapping[str, ItemRow]
    rows: Mapping[str, ItemRow]
    cursor: Json | None
    memberships: set[Membership]
    warnings: list[str]
    is_partial: bool
    is_empty: bool
    """Whether a full listing found nothing at all, as when a drive is not mounted."""

    def save(self, tx: Transaction, connector: ConnectorRow) -> None:
        kept = [(row, self.before[row.id]) for row in self.rows.values() if row.id in self.before]
        tx.connector_items.remove(connector.id, self.before.keys() - self.rows.keys())
        tx.connector_items.add(connector.id, [row for row in self.rows.values() if row.id not in self.before])
        tx.connector_items.change(connector.id, [row for row, was in kept if row != was], "item", "readers")
        tx.source_members.put(connector, self.memberships)
        tx.connectors.change(connector.id, cursor=self.cursor)


def list_source(
    source: Connector[Any], connector: ConnectorRow, before: Mapping[str, ItemRow], cursor: Json | None
) -> SourceListing:
    changes = _changes(source, before, cursor)
    unlisted = {path: cause for path, cause in changes.unlisted.items() if not is_excluded(connector, path)}
    warnings = [f"Nothing is removed while {path} cannot be listed: {cause}." for path, cause in unlisted.items()]
    if unlisted and connector.is_one_off:
        path, cause = min(unlisted.items())
        raise SourceDown(f"The source cannot be read, so nothing was changed: {path}: {cause}.", "Make it readable.")
    listed = {row_id(item.id): item for item in changes.items}
    gone = set(map(row_id, changes.removed)) if not changes.is_full else before.keys() - listed.keys()
    rows = {at: row for at, row in before.items() if unlisted or at not in gone}
    for at, item in listed.items():
        rows[at] = replace(before[at], item=pack(item)) if at in before else ItemRow(id=at, item=pack(item))

    permissions = PermissionResolver(source, getattr(source.config, "accounts", {}))
    for at, row in rows.items() if uses_own_permissions(connector) else ():
        source.context.check()
        item = listed.get(at) or unpack(Item, row.item)
        # One that a partial listing did not find stays, but it may have been moved to where fewer people may read it.
        is_open = at not in gone and is_wanted(connector, item)
        rows[at] = replace(row, readers=permissions.readers(item) if is_open else [])
    warnings += permissions.warnings
    if not (rows or unlisted):
        warnings.append("The source has no items. Check its address and its other fields.")
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"There are {len(warnings) - _MOST_WARNINGS:,} more warnings."]
    return SourceListing(
        before=before,
        rows=rows,
        # What a partial listing missed would never come up as a change.
        cursor=None if unlisted and not changes.is_full else changes.cursor,
        memberships=permissions.memberships,
        warnings=warnings,
        is_partial=bool(unlisted),
        is_empty=changes.is_full and not listed and not unlisted,
    )


def _changes(source: Connector[Any], before: Mapping[str, ItemRow], cursor: Json | None) -> Changes:
    known = {item.id: item for item in (unpack(Item, row.item) for row in before.values())}
    if cursor is not None:
        with suppress(CursorExpired):
            return source.changes(cursor, known)
    return replace(source.changes(None, known), is_full=True)


def row_id(item_id: str) -> str:
    return digest_of(item_id)[:32]


def uses_own_permissions(connector: ConnectorRow) -> bool:
    return connector.options.readers is None and not connector.is_one_off


def is_excluded(connector: ConnectorRow, path: str) -> bool:
    """A pattern matches a whole path, a folder or a name, in any case."""
    wrapped = f"/{path.lower()}/"
    return any(fnmatchcase(wrapped, f"*/{pattern.lower().strip('/')}/*") for pattern in connector.options.exclude)


def is_wanted(connector: ConnectorRow, item: Item) -> bool:
    """Whoever syncs a folder by hand is told of each file that cannot be read. A drive has too many such files."""
    is_read = connector.is_one_off or by_name(item.filename(item.versions[-1])) is not None
    return is_read and not is_excluded(connector, item.path)
