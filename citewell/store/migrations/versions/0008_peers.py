"""Connections and handoffs."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.create_table(
        "connections",
        *_texts("id", "tenant", "name", "audience", "secret"),
        sa.Column("readers", _JSON, nullable=False),
        sa.Column("data", _JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_connections"),
        sa.UniqueConstraint("tenant", "name", name="uq_connections_tenant_name"),
        _parent("connections", "tenant", "tenants"),
    )
    op.create_table(
        "handoffs",
        sa.Column("sequence", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        *_texts("id", "tenant", "run_id", "owner", "receiver", "audience", "status"),
        sa.Column("content", _JSON),
        *_texts("decider", "delivery_id", "task_id", nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("sequence", name="pk_handoffs"),
        sa.UniqueConstraint("id", name="uq_handoffs_id"),
        _parent("handoffs", "tenant", "tenants"),
        _parent("handoffs", "run_id", "runs"),
    )
    for column in ("tenant", "run_id", "status", "delivery_id"):
        op.create_index(f"ix_handoffs_{column}", "handoffs", [column])


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.String(), nullable=nullable) for name in names]


def _parent(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE")
