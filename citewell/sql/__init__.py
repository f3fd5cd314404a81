"""SQL over sheets, documents' tables and registered databases."""

from typing import TYPE_CHECKING

from citewell.sql.info import ColumnInfo, TableInfo

if TYPE_CHECKING:
    from citewell.sql.service import SqlService

__all__ = ["ColumnInfo", "SqlService", "TableInfo"]


def __getattr__(name: str) -> object:
    # A query's process imports this package too, and must not wait for the catalog's libraries.
    if name == "SqlService":
        from citewell.sql.service import SqlService

        return SqlService
    raise AttributeError(f"module 'citewell.sql' has no attribute {name!r}")
