"""Schedules of reports, and the times that each has run."""

import sqlalchemy as sa

from citewell.store.schema.columns import Json, created, metadata, parent, required

schedules = sa.Table(
    "schedules",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    parent("tenant", "tenants.id", index=True),
    # Empty once its owner is erased.
    required("owner", sa.String),
    required("principal", Json),
    *(required(name, sa.String) for name in ("template", "destination", "cron", "timezone", "format")),
    required("parameters", Json),
    required("collection", Json),
    # A stopped schedule keeps it until the stop has been announced.
    sa.Column("next_at", sa.DateTime(timezone=True), index=True),
    sa.Column("stopped", sa.String),
    created(),
)

scheduled_runs = sa.Table(
    "scheduled_runs",
    metadata,
    parent("schedule_id", "schedules.id", primary_key=True),
    sa.Column("due_at", sa.DateTime(timezone=True), primary_key=True),
    required("missed", sa.Integer),
    parent("run_id", "runs.id", index=True),
    # The run that sends the report is added under this id once the report is made.
    required("send_run_id", sa.String),
)
