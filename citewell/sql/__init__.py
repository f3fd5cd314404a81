"""SQL over sheets, documents' tables and registered databases."""

from typing import TYPE_CHECKING

from citewell.sql.info import ColumnInfo, TableInfo

if TYPE_CHECKING:
    from citewell.sql.tables import Tables

__all__ = ["ColumnInfo", "TableInfo", "Tables"]


def __getattr__(name: str) -> object:
    # A query's process imports this package too, and must not wait for the catalog's libraries.
    if name == "Tables":
        from citewell.sql.tables import Tables

        return Tables
    raise AttributeError(f"module 'citewell.sql' has no attribute {name!r}")
