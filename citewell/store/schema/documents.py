"""Documents, their versions, and what each build holds."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, Serial, created, metadata, parent, required

collections = sa.Table(
    "collections",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("tenant", "tenants.id"),
    required("name", sa.String),
    required("writers", Json),
    sa.Column("owner", sa.String),
    required("strict", sa.Boolean, server_default=sa.false()),
    required("instructions", sa.Text, server_default=""),
    # For new documents that are given none. Null if it has no say.
    sa.Column("readers", Json),
    sa.UniqueConstraint("tenant", "name"),
)

documents = sa.Table(
    "documents",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id", index=True),
    parent("collection_id", "collections.id"),
    required("key", sa.String),
    required("owner", sa.String),
    required("readers", Json),
    required("authority", sa.Integer),
    sa.Column("origin", sa.String),
    sa.Column("source_url", sa.String),
    created(),
    # One that someone gave it, in place of its versions' own.
    sa.Column("title", sa.String),
    # Whether its readers are a default that applies only once its text has been compared with restricted documents.
    required("readers_pending", sa.Boolean, server_default=sa.false()),
    sa.UniqueConstraint("collection_id", "key"),
)

# A document's readers and its owner in folded form: what the permission check joins on.
grants = sa.Table(
    "grants",
    metadata,
    parent("document_id", "documents.id", primary_key=True),
    sa.Column("label", sa.String, primary_key=True),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("document_id", "documents.id"),
    required("number", sa.Integer),
    required("sha256", sa.String, index=True),
    # The file that is parsed and shown: the original, or its unlocked copy.
    required("working_sha256", sa.String, index=True),
    required("filename", sa.String),
    required("format", sa.String),
    required("size", sa.BigInteger),
    sa.Column("effective_from", sa.Date),
    # False where the upload's day stands in for a date that nobody gave.
    required("date_stated", sa.Boolean),
    sa.Column("effective_to", sa.Date),
    # Derived from the dates of all the document's live versions. Null without a live build.
    sa.Column("in_force_from", sa.Date),
    sa.Column("in_force_until", sa.Date),
    required("status", sa.String),
    required("run_id", sa.String),
    sa.Column("error", Json),
    created(),
    # Whose storage it counts towards.
    required("uploader", sa.String, server_default=""),
    # The file's name in the form that names are compared in.
    required("folded_name", sa.String, server_default="", index=True),
    sa.UniqueConstraint("document_id", "number"),
    sqlite_autoincrement=True,
)

# What a version was called before its document was merged into another. Older answers still cite it by that.
merged_versions = sa.Table(
    "merged_versions",
    metadata,
    sa.Column("former_document_id", sa.String, primary_key=True),
    sa.Column("former_number", sa.Integer, primary_key=True, autoincrement=False),
    parent("version_id", "versions.id", index=True),
)

# Ids of builds and chunks are never used twice, so a stale point in the index can never name a new chunk.
builds = sa.Table(
    "builds",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("version_id", "versions.id"),
    required("live", sa.Boolean),
    required("quick", sa.Boolean),
    required("parser", sa.String),
    required("analyzer", sa.String),
    required("embedding", sa.String),
    required("title", sa.String),
    sa.Column("pages", sa.Integer),
    required("warnings", Json),
    required("tables", Json),
    required("card", Json),
    created(),
    # One live build a version, and one being made.
    sa.UniqueConstraint("version_id", "live"),
    sa.Index(None, "live", "quick", "analyzer", "embedding"),
    sqlite_autoincrement=True,
)

# Blocks and typed rows are compressed in batches, each of `length` records from `position` on.
blocks = sa.Table(
    "blocks",
    metadata,
    parent("build_id", "builds.id", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    required("length", sa.Integer),
    # How many of them are tables.
    required("tables", sa.Integer),
    required("data", sa.LargeBinary),
    sa.Index(None, "build_id", "tables"),
)

# The rows of a build's typed tables, one table after another.
data_rows = sa.Table(
    "data_rows",
    metadata,
    parent("build_id", "builds.id", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    required("length", sa.Integer),
    required("data", sa.LargeBinary),
)

# What a build can be looked up by: its card's keys and file name, which have no meaning, and its abbreviations.
phrases = sa.Table(
    "phrases",
    metadata,
    parent("build_id", "builds.id", primary_key=True),
    sa.Column("key", sa.String, primary_key=True, index=True),
    sa.Column("meaning", sa.String, primary_key=True),
)

glossaries = sa.Table(
    "glossaries", metadata, parent("tenant", "tenants.id", primary_key=True), required("text", sa.Text)
)

# Each is compressed by itself, since a search reads a few from each of many builds.
chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("build_id", "builds.id"),
    required("position", sa.Integer),
    required("data", sa.LargeBinary),
    sa.UniqueConstraint("build_id", "position"),
    sqlite_autoincrement=True,
)

# They come later than their chunks, and rows that grew would leave their pages part empty. For the same reason the key
# is no `Serial`: SQLite then appends the rows in the order that they come, from whichever build.
vectors = sa.Table(
    "vectors",
    metadata,
    sa.Column("chunk_id", sa.BigInteger, sa.ForeignKey("chunks.id", ondelete="CASCADE"), primary_key=True),
    # A hash of the tenant, the embedder and the embedded text: equal digests share a vector.
    required("digest", sa.LargeBinary, index=True),
    required("vector", sa.LargeBinary),
)
