"""What the agent may reach, and what it plans, asks and does."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, Serial, created, metadata, parent, required

databases = sa.Table(
    "databases",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("tenant", "tenants.id"),
    required("name", sa.String),
    required("url", sa.Text),
    required("authority", sa.Integer),
    created(),
    sa.UniqueConstraint("tenant", "name"),
)

# A run's source may be one of these. Its id then stands for the document, and its revision for the version.
database_tables = sa.Table(
    "database_tables",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("database_id", "databases.id"),
    required("name", sa.String),
    required("readers", Json),
    required("hidden_columns", Json),
    required("outline", Json),
    # Goes up when a column is hidden, which withholds all that was read from the table before.
    required("revision", sa.Integer),
    sa.UniqueConstraint("database_id", "name"),
)

approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("run_id", "runs.id", index=True),
    required("status", sa.String, index=True),
    # A hash of the call and of all that its approver was shown.
    required("digest", sa.String),
    required("data", Json),
    sa.Column("decider", Json),
    required("expires_at", sa.DateTime(timezone=True)),
)

# No foreign key to the run, here or in the audit table: what was done outlasts a deleted conversation.
operations = sa.Table(
    "operations",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    required("run_id", sa.String, index=True),
    *(required(name, sa.String) for name in ("owner", "tool", "state", "detail", "receipt")),
    # The business key: a hash of what makes two effects the same one.
    sa.Column("key", sa.String),
    required("arguments", Json),
    required("lookups", sa.Integer),
    created(),
    sa.UniqueConstraint("tenant", "key"),
)

destinations = sa.Table(
    "destinations",
    metadata,
    parent("tenant", "tenants.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    required("address", sa.String),
    required("audience", sa.String),
    sa.Column("status_url", sa.String),
    required("notices", sa.Boolean),
    sa.Column("secret", sa.String),
)

templates = sa.Table(
    "templates",
    metadata,
    parent("tenant", "tenants.id", primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    required("data", Json),
)

reports = sa.Table(
    "reports",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    parent("run_id", "runs.id", index=True),
    required("owner", sa.String),
    required("title", sa.String),
    required("content", sa.Text),
    required("sources", Json),
    required("failed_sections", sa.Integer, server_default="0"),
    created(),
    required("expires_at", sa.DateTime(timezone=True), index=True),
)

# What is left of a report that was erased with a source. Its run has its owner, and what they asked for.
lost_reports = sa.Table(
    "lost_reports",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("run_id", "runs.id", index=True),
    *(required(f"{name}_at", sa.DateTime(timezone=True)) for name in ("created", "lost", "expires")),
)

# What people see of a task. Its run's checkpoint is what the task goes by.
plans = sa.Table(
    "plans",
    metadata,
    parent("run_id", "runs.id", primary_key=True),
    required("data", Json),
    # Set while it is paused or has asked a question.
    sa.Column("waits_until", sa.DateTime(timezone=True)),
)

# What a task's owner has told it. It takes them between two steps, so none breaks into an effect.
orders = sa.Table(
    "orders",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    parent("run_id", "runs.id", index=True),
    required("data", Json),
    required("taken", sa.Boolean),
)

connections = sa.Table(
    "connections",
    metadata,
    # A new one at each change.
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id"),
    *(required(name, sa.String) for name in ("name", "audience", "secret")),
    required("readers", Json),
    required("data", Json),
    sa.UniqueConstraint("tenant", "name"),
)

handoffs = sa.Table(
    "handoffs",
    metadata,
    sa.Column("sequence", Serial, primary_key=True),
    required("id", sa.String, unique=True),
    parent("tenant", "tenants.id", index=True),
    parent("run_id", "runs.id", index=True),
    *(required(name, sa.String) for name in ("owner", "receiver", "audience")),
    required("status", sa.String, index=True),
    # Null once a source of its run is deleted.
    sa.Column("content", Json),
    sa.Column("decider", sa.String),
    sa.Column("delivery_id", sa.String, index=True),
    sa.Column("task_id", sa.String),
    created(),
)
