"""What the installation notes about itself."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, Serial, created, metadata, parent, required

# Work outside the catalog that a commit has left to do, and that a sweep finishes after a crash.
marks = sa.Table(
    "marks",
    metadata,
    sa.Column("kind", sa.String, primary_key=True),
    sa.Column("subject", sa.String, primary_key=True),
)

spending = sa.Table(
    "spending",
    metadata,
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("model", sa.String, primary_key=True),
    sa.Column("tenant", sa.String, primary_key=True),
    required("tokens", sa.BigInteger),
    required("dollars", sa.Float),
)

# Triggers refuse to change a row, or to delete one that no later row says was trimmed.
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("tenant", "tenants.id", index=True),
    sa.Column("run_id", sa.String, index=True),
    *(required(name, sa.String) for name in ("actor", "action", "subject", "decision", "why", "digest")),
    created(),
    sa.Column("request_id", sa.String),
    required("hash", sa.String, server_default=""),
    sa.Index(None, "tenant", "action"),
)

# Settings that an admin made over HTTP, and what the installation notes about itself.
preferences = sa.Table("preferences", metadata, sa.Column("name", sa.String, primary_key=True), required("data", Json))
