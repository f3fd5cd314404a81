"""A tool's readers move out of its source's id, where each stood on a line of its own."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

_JSON = sa.JSON(none_as_null=True)
_TOOL = "tool:"


def upgrade() -> None:
    database = op.get_bind()
    for name, owner in (("run_sources", "run_id"), ("lesson_sources", "lesson_id")):
        with op.batch_alter_table(name) as batch:
            batch.add_column(sa.Column("readers", sa.String, nullable=False, server_default="[]"))
            batch.drop_constraint(f"pk_{name}", type_="primary")
            batch.create_primary_key(f"pk_{name}", [owner, "document_id", "version", "readers"])
        table = sa.table(name, sa.column("document_id", sa.String), sa.column("readers"))
        tools = sa.select(table.c.document_id).where(table.c.document_id.startswith(_TOOL)).distinct()
        for packed in database.scalars(tools).all():
            tool, *readers = packed.split("\n")
            unpacked = {"document_id": tool, "readers": json.dumps(readers)}
            database.execute(table.update().where(table.c.document_id == packed).values(unpacked))
    for name, column in (("runs", "checkpoint"), ("reports", "sources"), ("handoffs", "content")):
        table = sa.table(name, sa.column("id"), sa.column(column, _JSON))
        naming_a_tool = sa.select(table).where(sa.cast(table.c[column], sa.Text).contains(f'"{_TOOL}'))
        for row_id, value in database.execute(naming_a_tool).all():
            database.execute(table.update().where(table.c.id == row_id).values({column: _unpacked(value)}))


def _unpacked(value: Any) -> Any:
    match value:
        case [str(packed), 0] if packed.startswith(_TOOL):
            tool, *readers = packed.split("\n")
            return [tool, 0, readers]
        case list():
            return [_unpacked(each) for each in value]
        case dict():
            return {name: _unpacked(each) for name, each in value.items()}
    return value
