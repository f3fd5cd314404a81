"""Registered databases and their tables."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    serial, json = sa.BigInteger().with_variant(sa.Integer(), "sqlite"), sa.JSON(none_as_null=True)
    op.create_table(
        "databases",
        sa.Column("id", serial, nullable=False),
        sa.Column("tenant", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("authority", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_databases"),
        sa.ForeignKeyConstraint(["tenant"], ["tenants.id"], name="fk_databases_tenant", ondelete="CASCADE"),
        sa.UniqueConstraint("tenant", "name", name="uq_databases_tenant_name"),
    )
    op.create_table(
        "database_tables",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("database_id", serial, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("readers", json, nullable=False),
        sa.Column("hidden_columns", json, nullable=False),
        sa.Column("outline", json, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_database_tables"),
        sa.ForeignKeyConstraint(
            ["database_id"], ["databases.id"], name="fk_database_tables_database_id", ondelete="CASCADE"
        ),
        sa.UniqueConstraint("database_id", "name", name="uq_database_tables_database_id_name"),
    )
    is_table = sa.text("""substr(data, 1, 15) = '{"kind":"table"'""")
    op.create_index("ix_blocks_tables", "blocks", ["build_id", "position"], sqlite_where=is_table)
