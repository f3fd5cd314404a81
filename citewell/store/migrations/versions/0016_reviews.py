"""Admins can resolve or dismiss the items of their review lists."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "reviews",
        *(sa.Column(name, sa.String(), nullable=False) for name in ("run_id", "item", "state")),
        sa.PrimaryKeyConstraint("run_id", "item", name="pk_reviews"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_reviews_run_id", ondelete="CASCADE"),
    )
