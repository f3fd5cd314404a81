"""What the catalog's groups of queries share."""

from typing import Any

import sqlalchemy as sa

from citewell.core.query import Scope
from citewell.store.schema import documents, grants


class Rows:
    def __init__(self, connection: sa.Connection) -> None:
        self._db = connection

    def _insert(self, table: sa.Table, /, **values: Any) -> Any:
        """Adds a row, and gives its primary key."""
        return self._db.execute(table.insert().values(**values).returning(*table.primary_key)).scalar_one()


def may_read(scope: Scope) -> sa.ColumnElement[bool]:
    """The permission check, as a condition on `documents`."""
    in_tenant = documents.c.tenant == scope.tenant
    if scope.readers is None:
        return in_tenant
    return in_tenant & sa.exists().where(grants.c.document_id == documents.c.id, grants.c.label.in_(scope.readers))
