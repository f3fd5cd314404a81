"""The catalog's tables. Every change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

_Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_Json = sa.JSON(none_as_null=True)


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _parent(name: str, target: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False, **options)


def _created() -> sa.Column[Any]:
    return _required("created_at", sa.DateTime(timezone=True), default=lambda: datetime.now(UTC))


tenants = sa.Table(
    "tenants",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _created(),
    # Goes up with every change that could alter an answer, so that a cache's keys can hold it.
    _required("corpus_version", sa.BigInteger, server_default="0"),
    # The hash of its newest audit entry.
    _required("audit_head", sa.String, server_default=""),
)

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("name", sa.String),
    _required("folded_name", sa.String),
    _required("role", sa.String),
    _required("groups", _Json),
    _required("disabled", sa.Boolean, default=False),
    _created(),
    # Who they are to the sign-on provider, which outlasts a change of name there.
    sa.Column("subject", sa.String),
    # When the token that gave their groups was issued, so that an older one cannot put others back.
    sa.Column("asserted_at", sa.BigInteger),
    sa.UniqueConstraint("tenant", "folded_name"),
    sa.Index(None, "tenant", "subject", unique=True),
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("sha256", sa.String, primary_key=True),
    _parent("user_id", "users.id", index=True),
    _created(),
    _required("id", sa.String, server_default="", index=True),
    # Empty for the key that a user is made with.
    _required("name", sa.String, server_default=""),
    # Null for a key that may do all that its user may.
    sa.Column("scopes", _Json),
    sa.Column("expires_at", sa.DateTime(timezone=True)),
)

# The runs that uploads with a scoped key led to. They go by the key's name, so that its successor has them too.
key_uploads = sa.Table(
    "key_uploads",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    _parent("user_id", "users.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    # False where the same bytes were there already.
    _required("started", sa.Boolean),
)

collections = sa.Table(
    "collections",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("name", sa.String),
    _required("writers", _Json),
    sa.Column("owner", sa.String),
    _required("strict", sa.Boolean, server_default=sa.false()),
    sa.UniqueConstraint("tenant", "name"),
)

documents = sa.Table(
    "documents",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id", index=True),
    _parent("collection_id", "collections.id"),
    _required("key", sa.String),
    _required("owner", sa.String),
    _required("readers", _Json),
    _required("authority", sa.Integer),
    sa.Column("origin", sa.String),
    _created(),
    sa.UniqueConstraint("collection_id", "key"),
)

# A document's readers and its owner in folded form: what the permission check joins on.
grants = sa.Table(
    "grants",
    metadata,
    _parent("document_id", "documents.id", primary_key=True),
    sa.Column("label", sa.String, primary_key=True),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("document_id", "documents.id"),
    _required("number", sa.Integer),
    _required("sha256", sa.String, index=True),
    # The file that is parsed and shown: the original, or its unlocked copy.
    _required("working_sha256", sa.String, index=True),
    _required("filename", sa.String),
    _required("format", sa.String),
    _required("size", sa.BigInteger),
    sa.Column("effective_from", sa.Date),
    # False where the upload's day stands in for a date that nobody gave.
    _required("date_stated", sa.Boolean),
    sa.Column("effective_to", sa.Date),
    # Derived from the dates of all the document's live versions. Null without a live build.
    sa.Column("in_force_from", sa.Date),
    sa.Column("in_force_until", sa.Date),
    _required("status", sa.String),
    _required("run_id", sa.String),
    sa.Column("error", _Json),
    _created(),
    # Whose storage it counts towards.
    _required("uploader", sa.String, server_default=""),
    sa.UniqueConstraint("document_id", "number"),
    sqlite_autoincrement=True,
)

# Ids of builds and chunks are never used twice, so a stale point in the index can never name a new chunk.
builds = sa.Table(
    "builds",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("version_id", "versions.id"),
    _required("live", sa.Boolean),
    _required("quick", sa.Boolean),
    _required("parser", sa.String),
    _required("analyzer", sa.String),
    _required("embedding", sa.String),
    _required("title", sa.String),
    sa.Column("pages", sa.Integer),
    _required("warnings", _Json),
    _required("tables", _Json),
    _required("card", _Json),
    _created(),
    # One live build a version, and one being made.
    sa.UniqueConstraint("version_id", "live"),
    sa.Index(None, "live", "quick", "analyzer", "embedding"),
    sqlite_autoincrement=True,
)

blocks = sa.Table(
    "blocks",
    metadata,
    _parent("build_id", "builds.id", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    _required("data", sa.Text),
)

# Spelled out, since a partial index serves only a query with the very same condition.
IS_TABLE_BLOCK = sa.text("""substr(data, 1, 15) = '{"kind":"table"'""")
sa.Index(
    "ix_blocks_tables", *blocks.c["build_id", "position"], sqlite_where=IS_TABLE_BLOCK, postgresql_where=IS_TABLE_BLOCK
)

# The rows of a build's typed tables, one table after another.
data_rows = sa.Table(
    "data_rows",
    metadata,
    _parent("build_id", "builds.id", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    _required("data", sa.Text),
)

# What a build can be looked up by: its card's keys, which have no meaning, and each side of its abbreviations.
phrases = sa.Table(
    "phrases",
    metadata,
    _parent("build_id", "builds.id", primary_key=True),
    sa.Column("key", sa.String, primary_key=True, index=True),
    sa.Column("meaning", sa.String, primary_key=True),
)

glossaries = sa.Table(
    "glossaries", metadata, _parent("tenant", "tenants.id", primary_key=True), _required("text", sa.Text)
)

chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("build_id", "builds.id"),
    _required("position", sa.Integer),
    # A hash of the tenant, the embedder and the embedded text: equal digests share a vector.
    sa.Column("digest", sa.String, index=True),
    sa.Column("vector", sa.LargeBinary),
    _required("data", sa.Text),
    sa.UniqueConstraint("build_id", "position"),
    sqlite_autoincrement=True,
)

# Work outside the catalog that a commit has left to do, and that a sweep finishes after a crash.
marks = sa.Table(
    "marks",
    metadata,
    sa.Column("kind", sa.String, primary_key=True),
    sa.Column("subject", sa.String, primary_key=True),
)

conversations = sa.Table(
    "conversations",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("owner", sa.String),
    _created(),
    _required("title", sa.String, server_default=""),
    sa.Column("updated_at", sa.DateTime(timezone=True)),
    # Its older runs, compacted. It can be made again from them.
    sa.Column("memory", _Json),
    sa.Index(None, "tenant", "owner", "updated_at"),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("sequence", _Serial, primary_key=True),
    _required("id", sa.String, unique=True),
    _parent("tenant", "tenants.id"),
    _required("owner", sa.String),
    _required("principal", _Json),
    _required("kind", sa.String),
    _required("status", sa.String, index=True),
    _required("revision", sa.Integer),
    _required("input", _Json),
    sa.Column("checkpoint", _Json),
    sa.Column("progress", _Json),
    sa.Column("result", _Json),
    sa.Column("error", _Json),
    sa.Column("conversation_id", sa.ForeignKey("conversations.id", ondelete="CASCADE"), index=True),
    sa.Column("idempotency_key", sa.String),
    sa.Column("request_hash", sa.String),
    _created(),
    # The run that started it and whose budget it draws on.
    sa.Column("parent_id", sa.String, index=True),
    # When its status last changed.
    sa.Column("since", sa.DateTime(timezone=True)),
    # The id and the `traceparent` of the request that caused it.
    sa.Column("origin", _Json),
    # Where several processes share the catalog: the one that may advance it, until its lease ends.
    sa.Column("holder", sa.String),
    sa.Column("held_until", sa.DateTime(timezone=True)),
    sa.UniqueConstraint("tenant", "owner", "idempotency_key"),
)

events = sa.Table(
    "events",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    _required("type", sa.String),
    _required("data", _Json),
)

# Every version that a run read. No foreign key to it: the row has to outlast a deletion to go on withholding the run.
run_sources = sa.Table(
    "run_sources",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    sa.Column("document_id", sa.String, primary_key=True, index=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
)

traces = sa.Table(
    "traces",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("owner", sa.String),
    _required("data", sa.Text),
    _created(),
    sa.Column("run_id", sa.String, index=True),
    sa.Index(None, "tenant", "created_at"),
)

# The part of a trace that may hold documents' words. It is withheld and erased along with its run.
drafts = sa.Table(
    "drafts",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    _required("data", sa.Text),
    # Null for one from before format 0006, which is not encrypted and lasts as long as its trace.
    sa.Column("expires_at", sa.DateTime(timezone=True), index=True),
)

model_traces = sa.Table(
    "model_traces",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("run_id", "runs.id", index=True),
    _required("data", sa.Text),
    _required("expires_at", sa.DateTime(timezone=True), index=True),
)

usage = sa.Table(
    "usage",
    metadata,
    _parent("tenant", "tenants.id", primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("owner", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    _required("amount", sa.Float),
)

# The limits that an admin set for one user or, with an empty owner, for the tenant.
quotas = sa.Table(
    "quotas",
    metadata,
    _parent("tenant", "tenants.id", primary_key=True),
    sa.Column("owner", sa.String, primary_key=True),
    _required("data", _Json),
)

conflicts = sa.Table(
    "conflicts",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("tenant", "tenants.id"),
    _parent("run_id", "runs.id", index=True),
    # A hash of the sides, which is the same each time that they are met.
    _required("subject", sa.String),
    _required("data", _Json),
    _created(),
    sa.Index(None, "tenant", "subject"),
)

spending = sa.Table(
    "spending",
    metadata,
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("model", sa.String, primary_key=True),
    sa.Column("tenant", sa.String, primary_key=True),
    _required("tokens", sa.BigInteger),
    _required("dollars", sa.Float),
)

databases = sa.Table(
    "databases",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("name", sa.String),
    _required("url", sa.Text),
    _required("authority", sa.Integer),
    _created(),
    sa.UniqueConstraint("tenant", "name"),
)

# A run's source may be one of these. Its id then stands for the document, and its revision for the version.
database_tables = sa.Table(
    "database_tables",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("database_id", "databases.id"),
    _required("name", sa.String),
    _required("readers", _Json),
    _required("hidden_columns", _Json),
    _required("outline", _Json),
    # Goes up when a column is hidden, which withholds all that was read from the table before.
    _required("revision", sa.Integer),
    sa.UniqueConstraint("database_id", "name"),
)

budgets = sa.Table(
    "budgets",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    _required("most", sa.Float),
    _required("spent", sa.Float),
)

approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("run_id", "runs.id", index=True),
    _required("status", sa.String, index=True),
    # A hash of the call and of all that its approver was shown.
    _required("digest", sa.String),
    _required("data", _Json),
    sa.Column("decider", _Json),
    _required("expires_at", sa.DateTime(timezone=True)),
)

# No foreign key to the run, here or in the audit table: what was done outlasts a deleted conversation.
operations = sa.Table(
    "operations",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("run_id", sa.String, index=True),
    *(_required(name, sa.String) for name in ("owner", "tool", "state", "detail", "receipt")),
    # The business key: a hash of what makes two effects the same one.
    sa.Column("key", sa.String),
    _required("arguments", _Json),
    _required("lookups", sa.Integer),
    _created(),
    sa.UniqueConstraint("tenant", "key"),
)

# Triggers refuse to change a row, or to delete one that no later row says was trimmed.
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("tenant", "tenants.id", index=True),
    sa.Column("run_id", sa.String, index=True),
    *(_required(name, sa.String) for name in ("actor", "action", "subject", "decision", "why", "digest")),
    _created(),
    sa.Column("request_id", sa.String),
    _required("hash", sa.String, server_default=""),
    sa.Index(None, "tenant", "action"),
)

destinations = sa.Table(
    "destinations",
    metadata,
    _parent("tenant", "tenants.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    _required("address", sa.String),
    _required("audience", sa.String),
    sa.Column("status_url", sa.String),
    _required("notices", sa.Boolean),
    sa.Column("secret", sa.String),
)

templates = sa.Table(
    "templates",
    metadata,
    _parent("tenant", "tenants.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    _required("data", _Json),
)

reports = sa.Table(
    "reports",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    _parent("run_id", "runs.id", index=True),
    _required("owner", sa.String),
    _required("title", sa.String),
    _required("content", sa.Text),
    _required("sources", _Json),
    _created(),
    _required("expires_at", sa.DateTime(timezone=True), index=True),
)

# A browser's session, or the one-time code of a link that opens one.
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.String, primary_key=True),
    _parent("user_id", "users.id", index=True),
    _required("kind", sa.String),
    _required("expires_at", sa.DateTime(timezone=True)),
)

feedback = sa.Table(
    "feedback",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    _required("helpful", sa.Boolean),
    sa.Column("reason", sa.String),
    _required("comment", sa.Text),
)

# No foreign key to the run: an evaluation case outlasts the conversation that it was taken from.
cases = sa.Table(
    "cases",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id", index=True),
    _required("run_id", sa.String, unique=True),
    _required("data", _Json),
    _created(),
    # Who asked its question.
    _required("owner", sa.String, server_default=""),
)

# Settings that an admin made over HTTP, and what the installation notes about itself.
preferences = sa.Table(
    "preferences", metadata, sa.Column("name", sa.String, primary_key=True), _required("data", _Json)
)

# What people see of a task. Its run's checkpoint is what the task goes by.
plans = sa.Table(
    "plans",
    metadata,
    _parent("run_id", "runs.id", primary_key=True),
    _required("data", _Json),
    # Set while it is paused or has asked a question.
    sa.Column("waits_until", sa.DateTime(timezone=True)),
)

# What a task's owner has told it. It takes them between two steps, so none breaks into an effect.
orders = sa.Table(
    "orders",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _parent("run_id", "runs.id", index=True),
    _required("data", _Json),
    _required("taken", sa.Boolean),
)

# A run's source may be a playbook's version, or a lesson.
playbooks = sa.Table(
    "playbooks",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    _required("name", sa.String),
    _required("readers", _Json),
    _required("version", sa.Integer),
    sa.UniqueConstraint("tenant", "name"),
)

playbook_versions = sa.Table(
    "playbook_versions",
    metadata,
    _parent("playbook_id", "playbooks.id", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    _required("heading", _Json),
    _required("files", _Json),
    _created(),
)

# No foreign key to its source run: a lesson outlasts the conversation that it was learnt in.
lessons = sa.Table(
    "lessons",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id", index=True),
    # Who asked its source run's question.
    _required("owner", sa.String),
    _required("status", sa.String),
    _required("readers", _Json),
    _required("data", _Json),
    _created(),
)

# All that its source run read. Only those who can read it all are shown the lesson, and a deletion takes it along.
lesson_sources = sa.Table(
    "lesson_sources",
    metadata,
    _parent("lesson_id", "lessons.id", primary_key=True),
    sa.Column("document_id", sa.String, primary_key=True, index=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
)

user_preferences = sa.Table(
    "user_preferences",
    metadata,
    _parent("tenant", "tenants.id", primary_key=True),
    sa.Column("owner", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    _required("data", sa.Text),
)

connections = sa.Table(
    "connections",
    metadata,
    # A new one at each change.
    sa.Column("id", sa.String, primary_key=True),
    _parent("tenant", "tenants.id"),
    *(_required(name, sa.String) for name in ("name", "audience", "secret")),
    _required("readers", _Json),
    _required("data", _Json),
    sa.UniqueConstraint("tenant", "name"),
)

handoffs = sa.Table(
    "handoffs",
    metadata,
    sa.Column("sequence", _Serial, primary_key=True),
    _required("id", sa.String, unique=True),
    _parent("tenant", "tenants.id", index=True),
    _parent("run_id", "runs.id", index=True),
    *(_required(name, sa.String) for name in ("owner", "receiver", "audience")),
    _required("status", sa.String, index=True),
    # Null once a source of its run is deleted.
    sa.Column("content", _Json),
    sa.Column("decider", sa.String),
    sa.Column("delivery_id", sa.String, index=True),
    sa.Column("task_id", sa.String),
    _created(),
)
