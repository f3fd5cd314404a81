"""Plans and their orders, playbooks, lessons, and users' preferences."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_JSON, _TIME = sa.JSON(none_as_null=True), sa.DateTime(timezone=True)


def upgrade() -> None:
    text, number = sa.String(), sa.Integer()
    _table("plans", ["run_id"], ("run_id", "runs"), run_id=text, data=_JSON)
    op.add_column("plans", sa.Column("waits_until", _TIME))
    serial = sa.BigInteger().with_variant(number, "sqlite")
    _table("orders", ["id"], ("run_id", "runs"), id=serial, run_id=text, data=_JSON, taken=sa.Boolean())
    op.create_index("ix_orders_run_id", "orders", ["run_id"])
    named = sa.UniqueConstraint("tenant", "name", name="uq_playbooks_tenant_name")
    tenant = ("tenant", "tenants")
    _table("playbooks", ["id"], tenant, named, id=text, tenant=text, name=text, readers=_JSON, version=number)
    _table(
        "playbook_versions",
        ["playbook_id", "number"],
        ("playbook_id", "playbooks"),
        playbook_id=text,
        number=number,
        heading=_JSON,
        files=_JSON,
        created_at=_TIME,
    )
    _table(
        "lessons",
        ["id"],
        tenant,
        id=text,
        tenant=text,
        owner=text,
        status=text,
        readers=_JSON,
        data=_JSON,
        created_at=_TIME,
    )
    op.create_index("ix_lessons_tenant", "lessons", ["tenant"])
    key = ["lesson_id", "document_id", "version"]
    _table("lesson_sources", key, ("lesson_id", "lessons"), lesson_id=text, document_id=text, version=number)
    op.create_index("ix_lesson_sources_document_id", "lesson_sources", ["document_id"])
    _table("user_preferences", ["tenant", "owner", "name"], tenant, tenant=text, owner=text, name=text, data=sa.Text())


def _table(table: str, key: list[str], parent: tuple[str, str], /, *more: sa.Constraint, **columns: Any) -> None:
    column, target = parent
    op.create_table(
        table,
        *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()),
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE"),
        *more,
    )
