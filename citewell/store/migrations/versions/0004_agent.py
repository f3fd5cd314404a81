"""Budgets, approvals, operations, the audit table, destinations, templates and reports."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_JSON, _TIME = sa.JSON(none_as_null=True), sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("runs", sa.Column("parent_id", sa.String()))
    op.create_index("ix_runs_parent_id", "runs", ["parent_id"])
    _table(
        "budgets",
        ["run_id", "name"],
        {"run_id": "runs"},
        run_id=sa.String(),
        name=sa.String(),
        most=sa.Float(),
        spent=sa.Float(),
    )
    _table(
        "approvals",
        ["id"],
        {"run_id": "runs"},
        sa.Column("decider", _JSON),
        **_texts("id", "run_id", "status", "digest"),
        data=_JSON,
        expires_at=_TIME,
    )
    _table(
        "operations",
        ["id"],
        {"tenant": "tenants"},
        sa.Column("key", sa.String()),
        sa.UniqueConstraint("tenant", "key", name="uq_operations_tenant_key"),
        **_texts("id", "tenant", "owner", "run_id", "tool", "state", "detail", "receipt"),
        arguments=_JSON,
        lookups=sa.Integer(),
        created_at=_TIME,
    )
    _table(
        "audit",
        ["id"],
        {"tenant": "tenants"},
        sa.Column("run_id", sa.String()),
        id=sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
        **_texts("tenant", "actor", "action", "subject", "decision", "why", "digest"),
        created_at=_TIME,
    )
    _table(
        "destinations",
        ["tenant", "name"],
        {"tenant": "tenants"},
        sa.Column("status_url", sa.String()),
        sa.Column("secret", sa.String()),
        **_texts("tenant", "name", "address", "audience"),
        notices=sa.Boolean(),
    )
    _table("templates", ["tenant", "name"], {"tenant": "tenants"}, **_texts("tenant", "name"), data=_JSON)
    _table(
        "reports",
        ["id"],
        {"tenant": "tenants", "run_id": "runs"},
        **_texts("id", "tenant", "owner", "run_id", "title"),
        content=sa.Text(),
        sources=_JSON,
        created_at=_TIME,
        expires_at=_TIME,
    )
    indexed = {
        "approvals": ["run_id", "status"],
        "operations": ["run_id"],
        "audit": ["tenant", "run_id"],
        "reports": ["run_id", "expires_at"],
    }
    for table, columns in indexed.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])


def _texts(*names: str) -> dict[str, Any]:
    return {name: sa.String() for name in names}


def _table(table: str, key: list[str], parents: dict[str, str], /, *others: Any, **required: Any) -> None:
    op.create_table(
        table,
        *(sa.Column(name, kind, nullable=False) for name, kind in required.items()),
        *others,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        *(
            sa.ForeignKeyConstraint([column], [f"{parent}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE")
            for column, parent in parents.items()
        ),
    )
