"""Conversations get titles, traces their runs, and collections strictness. Drafts, conflicts and spending are new."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Columns are only added: rebuilding a table, as SQLite needs for any other change, would cascade to its children.
    op.add_column("tenants", sa.Column("corpus_version", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("collections", sa.Column("strict", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("conversations", sa.Column("title", sa.String(), nullable=False, server_default=""))
    op.add_column("conversations", sa.Column("updated_at", sa.DateTime(timezone=True)))
    op.add_column("conversations", sa.Column("memory", sa.JSON(none_as_null=True)))
    op.create_index("ix_conversations_tenant_owner_updated_at", "conversations", ["tenant", "owner", "updated_at"])
    op.add_column("traces", sa.Column("run_id", sa.String()))
    op.create_index("ix_traces_run_id", "traces", ["run_id"])
    _new_tables()
    _fill_in()


def _new_tables() -> None:
    op.create_table(
        "drafts",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("data", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", name="pk_drafts"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_drafts_run_id", ondelete="CASCADE"),
    )
    op.create_table(
        "conflicts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tenant", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("data", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_conflicts"),
        sa.ForeignKeyConstraint(["tenant"], ["tenants.id"], name="fk_conflicts_tenant", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_conflicts_run_id", ondelete="CASCADE"),
    )
    op.create_index("ix_conflicts_run_id", "conflicts", ["run_id"])
    op.create_index("ix_conflicts_tenant_subject", "conflicts", ["tenant", "subject"])
    op.create_table(
        "spending",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("tenant", sa.String(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("dollars", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("day", "model", "tenant", name="pk_spending"),
    )


def _fill_in() -> None:
    text, json = sa.String(), sa.JSON()
    conversations = sa.table("conversations", *map(sa.column, ("id", "title", "created_at", "updated_at")))
    traces = sa.table("traces", sa.column("id", text), sa.column("run_id", text))
    names = ("id", "sequence", "conversation_id", "created_at")
    runs = sa.table("runs", *map(sa.column, names), sa.column("input", json), sa.column("result", json))

    its_runs = runs.c.conversation_id == conversations.c.id
    first = sa.select(sa.func.substr(runs.c.input["text"].as_string(), 1, 200)).where(its_runs)
    last = sa.select(sa.func.max(runs.c.created_at)).where(its_runs).scalar_subquery()
    title = sa.func.coalesce(first.order_by(runs.c.sequence).limit(1).scalar_subquery(), "")
    op.execute(
        conversations.update().values(title=title, updated_at=sa.func.coalesce(last, conversations.c.created_at))
    )
    op.execute(traces.update().where(traces.c.id == runs.c.result["trace_id"].as_string()).values(run_id=runs.c.id))
