"""What a permission is checked on."""

from collections.abc import Iterable
from typing import NamedTuple

from citewell.core.principal import fold

_TOOL = "tool:"


class SourceRef(NamedTuple):
    """One version of a document, database table, playbook or lesson, or the output of a restricted tool.

    Whatever is made from sources is shown only to someone who may read them all.
    """

    id: str
    version: int
    readers: tuple[str, ...] = ()
    """A tool's readers when it was called. For any other source, the catalog has the current ones."""

    @classmethod
    def of_tool(cls, name: str, readers: Iterable[str]) -> "SourceRef":
        return cls(_TOOL + name, 0, tuple(sorted(map(fold, readers))))

    @property
    def is_tool(self) -> bool:
        return self.id.startswith(_TOOL)
