"""Paths for sources that name each item's parent by id, and do not report the items below a folder that has moved."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from citewell.connectors.base import Changes, Item
from citewell.core.runs import Json


class FolderNode(NamedTuple):
    name: str
    parent: str | None
    """None for a root."""


class FolderTree:
    """A source's folders and files, brought up to date change by change. The folders are kept in the cursor."""

    def __init__(self, cursor: Json | None, known: Mapping[str, Item]) -> None:
        self.folders = {at: FolderNode(*folder) for at, folder in (cursor["folders"] if cursor else {}).items()}
        self._known = known if cursor else {}
        self._files = dict(self._known)
        self._is_full = cursor is None

    def put_file(self, item: Item, parent: str) -> None:
        """The item's `path` is only its name."""
        self._files[item.id] = replace(item, data=item.data | {"name": item.path, "parent": parent})

    def remove(self, item_id: str) -> None:
        self.folders.pop(item_id, None)
        self._files.pop(item_id, None)

    def lineage(self, folder_id: str | None) -> Iterator[str]:
        """A folder's id and those of the folders above it, as far as they are known."""
        seen = set()
        while folder_id is not None and folder_id in self.folders and folder_id not in seen:
            seen.add(folder_id)
            yield folder_id
            folder_id = self.folders[folder_id].parent

    def path(self, folder_id: str) -> list[str] | None:
        """None for a folder that is below no root."""
        above = [self.folders[at] for at in self.lineage(folder_id)]
        is_rooted = above and above[-1].parent is None
        return [each.name.replace("/", "-") for each in reversed(above) if each.name] if is_rooted else None

    def changes(self, cursor: Json) -> Changes:
        paths = {at: path for at in self.folders if (path := self.path(at)) is not None}
        items = {
            at: replace(item, path="/".join([*paths[item.data["parent"]], item.data["name"].replace("/", "-")]))
            for at, item in self._files.items()
            if item.data["parent"] in paths
        }
        self.folders = {at: self.folders[at] for at in paths}
        return Changes(
            items=[item for at, item in items.items() if item != self._known.get(at)],
            is_full=self._is_full,
            removed=list(self._known.keys() - items.keys()),
            cursor=cursor | {"folders": {at: list(folder) for at, folder in self.folders.items()}},
        )
