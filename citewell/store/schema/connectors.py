"""Connectors, the items that they have listed, and who belongs to their sources' groups."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, metadata, parent, required

connectors = sa.Table(
    "connectors",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("name", sa.String),
    required("kind", sa.String),
    # The kind's fields as JSON, encrypted.
    required("config", sa.Text),
    required("options", Json),
    required("origin", sa.String),
    required("is_trusted", sa.Boolean),
    required("is_one_off", sa.Boolean),
    required("status", Json),
    sa.Column("cursor", Json),
    sa.Column("request", Json),
    sa.Column("run_id", sa.String),
    sa.Column("next_sync", sa.DateTime(timezone=True)),
    sa.Column("next_permissions", sa.DateTime(timezone=True)),
    sa.Column("permissions_expire", sa.DateTime(timezone=True)),
    sa.UniqueConstraint("tenant", "name"),
)

connector_items = sa.Table(
    "connector_items",
    metadata,
    parent("connector_id", "connectors.id", primary_key=True),
    # A hash of the source's id, which may be of any length.
    sa.Column("id", sa.String, primary_key=True),
    required("item", sa.Text),
    sa.Column("readers", Json),
    sa.Column("document_id", sa.ForeignKey("documents.id", ondelete="SET NULL"), index=True),
    required("stamps", Json),
    sa.Column("sha256", sa.String),
    sa.Column("error", Json),
    required("pending", sa.Boolean),
    sa.Index(None, "connector_id", "pending", "id"),
)

# Whoever counts as `member` also counts as `reader`. With a rule, they do so only if they pass it.
source_members = sa.Table(
    "source_members",
    metadata,
    parent("connector_id", "connectors.id", primary_key=True),
    sa.Column("member", sa.String, primary_key=True, index=True),
    sa.Column("reader", sa.String, primary_key=True),
    sa.Column("rule", sa.Text),
)
