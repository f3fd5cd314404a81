"""Connectors, their items and their sources' groups, and each document's address at its source."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("documents", sa.Column("source_url", sa.String()))
    op.create_table(
        "connectors",
        *_required(sa.String(), "id", "tenant", "name", "kind", "origin"),
        *_required(sa.Text(), "config"),
        *_required(_JSON, "options", "status"),
        *_required(sa.Boolean(), "is_trusted", "is_one_off"),
        sa.Column("cursor", _JSON),
        sa.Column("request", _JSON),
        sa.Column("run_id", sa.String()),
        *(
            sa.Column(name, sa.DateTime(timezone=True))
            for name in ("next_sync", "next_permissions", "permissions_expire")
        ),
        sa.PrimaryKeyConstraint("id", name="pk_connectors"),
        sa.UniqueConstraint("tenant", "name", name="uq_connectors_tenant_name"),
        _reference("connectors", "tenant", "tenants"),
    )
    op.create_table(
        "connector_items",
        *_required(sa.String(), "connector_id", "id"),
        *_required(sa.Text(), "item"),
        *_required(_JSON, "stamps"),
        *_required(sa.Boolean(), "pending"),
        sa.Column("readers", _JSON),
        sa.Column("document_id", sa.String()),
        sa.Column("sha256", sa.String()),
        sa.Column("error", _JSON),
        sa.PrimaryKeyConstraint("connector_id", "id", name="pk_connector_items"),
        _reference("connector_items", "connector_id", "connectors"),
        _reference("connector_items", "document_id", "documents", "SET NULL"),
    )
    op.create_index("ix_connector_items_document_id", "connector_items", ["document_id"])
    op.create_index("ix_connector_items_connector_id_pending_id", "connector_items", ["connector_id", "pending", "id"])
    op.create_table(
        "source_members",
        *_required(sa.String(), "connector_id", "member", "reader"),
        sa.Column("rule", sa.Text()),
        sa.PrimaryKeyConstraint("connector_id", "member", "reader", name="pk_source_members"),
        _reference("source_members", "connector_id", "connectors"),
    )
    op.create_index("ix_source_members_member", "source_members", ["member"])


def _required(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _reference(table: str, column: str, target: str, ondelete: str = "CASCADE") -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}", ondelete=ondelete)
