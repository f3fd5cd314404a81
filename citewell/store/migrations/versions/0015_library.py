"""Documents' own titles, collections' readers, default readers that wait, and what merged versions were called."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("collections", sa.Column("readers", sa.JSON(none_as_null=True)))
    op.add_column("documents", sa.Column("title", sa.String()))
    op.add_column("documents", sa.Column("readers_pending", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "merged_versions",
        sa.Column("former_document_id", sa.String(), nullable=False),
        sa.Column("former_number", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("version_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("former_document_id", "former_number", name="pk_merged_versions"),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name="fk_merged_versions_version_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_merged_versions_version_id", "merged_versions", ["version_id"])
