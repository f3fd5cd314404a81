"""Users' verified addresses and directory ids, what SCIM has provisioned, and conversations' threads in Slack."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    for name in ("email", "directory_id"):
        op.add_column("users", sa.Column(name, sa.String()))
        op.create_index(f"ix_users_tenant_{name}", "users", ["tenant", name], unique=True)
    # An admin typed these names. One from sign-on may be unverified, so those users wait for their next sign-on.
    op.execute(
        "UPDATE users SET email = folded_name WHERE folded_name LIKE '_%@_%' AND folded_name NOT LIKE '% %' "
        "AND (subject IS NULL OR subject LIKE 'expected:%')"
    )
    op.create_table(
        "scim_resources",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("tenant", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("user_id", sa.String()),
        sa.Column("folded_name", sa.String(), nullable=False),
        sa.Column("external_id", sa.String()),
        sa.Column("data", sa.JSON(none_as_null=True)),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_scim_resources"),
        _parent("scim_resources", "tenant", "tenants"),
        _parent("scim_resources", "user_id", "users"),
    )
    for columns in (["user_id"], ["tenant", "kind", "folded_name"], ["tenant", "kind", "external_id"]):
        op.create_index(f"ix_scim_resources_{'_'.join(columns)}", "scim_resources", columns)
    op.create_table(
        "scim_members",
        sa.Column("group_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String(), nullable=False),
        sa.Column("display", sa.String()),
        sa.PrimaryKeyConstraint("group_id", "member_id", name="pk_scim_members"),
        _parent("scim_members", "group_id", "scim_resources"),
        _parent("scim_members", "member_id", "scim_resources"),
    )
    op.create_index("ix_scim_members_member_id", "scim_members", ["member_id"])
    op.create_table(
        "chat_threads",
        sa.Column("conversation_id", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("conversation_id", name="pk_chat_threads"),
        _parent("chat_threads", "conversation_id", "conversations"),
    )
    op.create_index("ix_chat_threads_thread", "chat_threads", ["thread"])


def _parent(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE")
