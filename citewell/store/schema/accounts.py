"""Tenants and users, how they sign in, and what they may use."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, created, metadata, parent, required

tenants = sa.Table(
    "tenants",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    created(),
    # Goes up with every change that could alter an answer, so that a cache's keys can hold it.
    required("corpus_version", sa.BigInteger, server_default="0"),
    # The hash of its newest audit entry.
    required("audit_head", sa.String, server_default=""),
    required("instructions", sa.Text, server_default=""),
)

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("name", sa.String),
    required("folded_name", sa.String),
    required("role", sa.String),
    required("groups", Json),
    required("disabled", sa.Boolean, default=False),
    created(),
    # Who they are to the sign-on provider, which outlasts a change of name there.
    sa.Column("subject", sa.String),
    # When the token that gave their groups was issued, so that an older one cannot put others back.
    sa.Column("asserted_at", sa.BigInteger),
    # The fields that they or an admin wrote, and those that the sign-on provider supplies.
    sa.Column("profile", Json),
    sa.Column("claimed_profile", Json),
    # Their verified address and their id in the company's directory, both folded. Other systems know them by these.
    sa.Column("email", sa.String),
    sa.Column("directory_id", sa.String),
    sa.UniqueConstraint("tenant", "folded_name"),
    sa.Index(None, "tenant", "subject", unique=True),
    sa.Index(None, "tenant", "email", unique=True),
    sa.Index(None, "tenant", "directory_id", unique=True),
)

# The users and groups that a directory has provisioned through SCIM. A user's `id` is their own.
scim_resources = sa.Table(
    "scim_resources",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("kind", sa.String),
    sa.Column("user_id", sa.ForeignKey("users.id", ondelete="CASCADE"), index=True),
    required("folded_name", sa.String),
    sa.Column("external_id", sa.String),
    # As SCIM writes it, without a group's members. Null for a user whom the directory has deleted.
    sa.Column("data", Json),
    created(),
    required("updated_at", sa.DateTime(timezone=True)),
    sa.Index(None, "tenant", "kind", "folded_name"),
    sa.Index(None, "tenant", "kind", "external_id"),
)

scim_members = sa.Table(
    "scim_members",
    metadata,
    parent("group_id", "scim_resources.id", primary_key=True),
    parent("member_id", "scim_resources.id", primary_key=True, index=True),
    sa.Column("display", sa.String),
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("sha256", sa.String, primary_key=True),
    parent("user_id", "users.id", index=True),
    created(),
    required("id", sa.String, server_default="", index=True),
    # Empty for the key that a user is made with.
    required("name", sa.String, server_default=""),
    # Null for a key that may do all that its user may.
    sa.Column("scopes", Json),
    sa.Column("expires_at", sa.DateTime(timezone=True)),
)

# The runs that uploads with a scoped key led to. They go by the key's name, so that its successor has them too.
key_uploads = sa.Table(
    "key_uploads",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    parent("user_id", "users.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    # False where the same bytes were there already.
    required("started", sa.Boolean),
)

usage = sa.Table(
    "usage",
    metadata,
    parent("tenant", "tenants.id", primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("owner", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    required("amount", sa.Float),
)

# The limits that an admin set for one user or, with an empty owner, for the tenant.
quotas = sa.Table(
    "quotas",
    metadata,
    parent("tenant", "tenants.id", primary_key=True),
    sa.Column("owner", sa.String, primary_key=True),
    required("data", Json),
)

# A browser's session, or the one-time code of a link that opens one.
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.String, primary_key=True),
    parent("user_id", "users.id", index=True),
    required("kind", sa.String),
    required("expires_at", sa.DateTime(timezone=True)),
)

user_preferences = sa.Table(
    "user_preferences",
    metadata,
    parent("tenant", "tenants.id", primary_key=True),
    sa.Column("owner", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    required("data", sa.Text),
)
