"""Conversations and runs, with their events, sources and traces."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, Serial, created, metadata, parent, required

conversations = sa.Table(
    "conversations",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("owner", sa.String),
    created(),
    required("title", sa.String, server_default=""),
    sa.Column("updated_at", sa.DateTime(timezone=True)),
    # The user's messages before its first run, if it began in a client's own transcript.
    sa.Column("imported", Json),
    sa.Index(None, "tenant", "owner", "updated_at"),
)

# The thread in a chat program, such as Slack, that a conversation takes place in.
chat_threads = sa.Table(
    "chat_threads",
    metadata,
    parent("conversation_id", "conversations.id", primary_key=True),
    required("thread", sa.String, index=True),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("sequence", Serial, primary_key=True),
    required("id", sa.String, unique=True),
    parent("tenant", "tenants.id"),
    required("owner", sa.String),
    required("principal", Json),
    required("kind", sa.String),
    required("status", sa.String, index=True),
    required("revision", sa.Integer),
    required("input", Json),
    sa.Column("checkpoint", Json),
    sa.Column("progress", Json),
    sa.Column("result", Json),
    sa.Column("error", Json),
    sa.Column("conversation_id", sa.ForeignKey("conversations.id", ondelete="CASCADE"), index=True),
    sa.Column("idempotency_key", sa.String),
    sa.Column("request_hash", sa.String),
    created(),
    # The run that started it and whose budget it draws on.
    sa.Column("parent_id", sa.String, index=True),
    # When its status last changed.
    sa.Column("since", sa.DateTime(timezone=True)),
    # The id and the `traceparent` of the request that caused it.
    sa.Column("origin", Json),
    # Where several processes share the catalog: the one that may advance it, until its lease ends.
    sa.Column("holder", sa.String),
    sa.Column("held_until", sa.DateTime(timezone=True)),
    # For a new attempt at a conversation's turn: the `sequence` of the first attempt, which is the turn's place.
    sa.Column("turn", sa.BigInteger),
    # Whether a later attempt has taken its place.
    required("replaced", sa.Boolean, server_default=sa.false()),
    sa.UniqueConstraint("tenant", "owner", "idempotency_key"),
)

events = sa.Table(
    "events",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    required("type", sa.String),
    required("data", Json),
)

# Every version that a run read. No foreign key to it: the row has to outlast a deletion to go on withholding the run.
run_sources = sa.Table(
    "run_sources",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    sa.Column("document_id", sa.String, primary_key=True, index=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    # JSON as text, since it is part of the key.
    sa.Column("readers", sa.String, primary_key=True, server_default="[]"),
)

traces = sa.Table(
    "traces",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("owner", sa.String),
    required("data", sa.Text),
    created(),
    sa.Column("run_id", sa.String, index=True),
    sa.Index(None, "tenant", "created_at"),
)

# The part of a trace that may hold documents' words. It is withheld and erased along with its run.
drafts = sa.Table(
    "drafts",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    required("data", sa.Text),
    # Null for one from before format 0006, which is not encrypted and lasts as long as its trace.
    sa.Column("expires_at", sa.DateTime(timezone=True), index=True),
)

model_traces = sa.Table(
    "model_traces",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("run_id", "runs.id", index=True),
    required("data", sa.Text),
    required("expires_at", sa.DateTime(timezone=True), index=True),
)

budgets = sa.Table(
    "budgets",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    required("most", sa.Float),
    required("spent", sa.Float),
)
