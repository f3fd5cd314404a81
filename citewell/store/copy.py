"""Copying one catalog into another of the same format, whichever database each is in."""

import sqlalchemy as sa

from citewell.core.errors import StateConflict
from citewell.store.queries.base import in_utc
from citewell.store.queries.installation import INSTALLATION
from citewell.store.schema import metadata
from citewell.store.schema.accounts import tenants
from citewell.store.schema.installation import preferences
from citewell.store.schema.runs import runs

_ROWS_AT_ONCE = 1_000


def require_empty(catalog: sa.Connection) -> None:
    if catalog.scalar(sa.select(tenants.c.id).limit(1)):
        raise StateConflict("The database holds data already.", "Set CITEWELL_DATABASE_URL to an empty one.")


def copy_rows(source: sa.Connection, target: sa.Connection) -> int:
    """Gives how many rows the target then has. The copy is another installation, with an index of its own."""
    require_empty(target)
    if target.dialect.name == "postgresql":
        # Nobody else is waiting for it, and reading a large table's next rows may be slow.
        target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    target.execute(preferences.delete())
    total = 0
    for table in metadata.sorted_tables:
        query = sa.select(table).where(preferences.c.name != INSTALLATION if table is preferences else sa.true())
        for rows in source.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE}).partitions():
            target.execute(table.insert(), list(map(in_utc, rows)))
        total += target.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    target.execute(runs.update().where(runs.c.holder.is_not(None)).values(holder=None, held_until=None))
    return total
