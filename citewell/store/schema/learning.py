"""What the agent is taught, and what its answers teach admins."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, Serial, created, metadata, parent, required

conflicts = sa.Table(
    "conflicts",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("tenant", "tenants.id"),
    parent("run_id", "runs.id", index=True),
    # A hash of the sides, which is the same each time that they are met.
    required("subject", sa.String),
    required("data", Json),
    created(),
    sa.Index(None, "tenant", "subject"),
)

feedback = sa.Table(
    "feedback",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    required("helpful", sa.Boolean),
    sa.Column("reason", sa.String),
    required("comment", sa.Text),
)

# What admins have resolved or dismissed. `item` is `feedback`, `unanswered`, or the subject of a conflict in the run.
reviews = sa.Table(
    "reviews",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    sa.Column("item", sa.String, primary_key=True),
    required("state", sa.String),
)

# No foreign key to the run: an evaluation case outlasts the conversation that it was taken from.
cases = sa.Table(
    "cases",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id", index=True),
    required("run_id", sa.String, unique=True),
    required("data", Json),
    created(),
    # Who asked its question.
    required("owner", sa.String, server_default=""),
)

# A run's source may be a playbook's version, or a lesson.
playbooks = sa.Table(
    "playbooks",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("name", sa.String),
    required("readers", Json),
    required("version", sa.Integer),
    sa.UniqueConstraint("tenant", "name"),
)

playbook_versions = sa.Table(
    "playbook_versions",
    metadata,
    parent("playbook_id", "playbooks.id", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    required("heading", Json),
    required("files", Json),
    created(),
)

# No foreign key to its source run: a lesson outlasts the conversation that it was learnt in.
lessons = sa.Table(
    "lessons",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id", index=True),
    # Who asked its source run's question.
    required("owner", sa.String),
    required("status", sa.String),
    required("readers", Json),
    required("data", Json),
    created(),
)

# All that its source run read. Only those who can read it all are shown the lesson, and a deletion takes it along.
lesson_sources = sa.Table(
    "lesson_sources",
    metadata,
    parent("lesson_id", "lessons.id", primary_key=True),
    sa.Column("document_id", sa.String, primary_key=True, index=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    # JSON as text, since it is part of the key.
    sa.Column("readers", sa.String, primary_key=True, server_default="[]"),
)
