"""Schedules of reports, and how many of a report's sections failed."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    texts = ("id", "tenant", "owner", "template", "destination", "cron", "timezone", "format")
    op.create_table(
        "schedules",
        *(sa.Column(name, sa.String(), nullable=False) for name in texts),
        *(sa.Column(name, _JSON, nullable=False) for name in ("principal", "parameters", "collection")),
        sa.Column("next_at", sa.DateTime(timezone=True)),
        sa.Column("stopped", sa.String()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_schedules"),
        sa.ForeignKeyConstraint(["tenant"], ["tenants.id"], name="fk_schedules_tenant", ondelete="CASCADE"),
    )
    op.create_table(
        "scheduled_runs",
        *(sa.Column(name, sa.String(), nullable=False) for name in ("schedule_id", "run_id", "send_run_id")),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("missed", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("schedule_id", "due_at", name="pk_scheduled_runs"),
        *(
            sa.ForeignKeyConstraint([name], [target], name=f"fk_scheduled_runs_{name}", ondelete="CASCADE")
            for name, target in (("schedule_id", "schedules.id"), ("run_id", "runs.id"))
        ),
    )
    for table, column in (("schedules", "tenant"), ("schedules", "next_at"), ("scheduled_runs", "run_id")):
        op.create_index(f"ix_{table}_{column}", table, [column])

    op.add_column("reports", sa.Column("failed_sections", sa.Integer(), nullable=False, server_default="0"))
    reports = sa.table("reports", sa.column("id"), sa.column("run_id"), sa.column("failed_sections"))
    runs, database = sa.table("runs", sa.column("id"), sa.column("result", _JSON)), op.get_bind()
    made = sa.select(reports.c.id, runs.c.result["degraded"]).join_from(reports, runs, reports.c.run_id == runs.c.id)
    for report_id, degraded in database.execute(made).all():
        if failed := sum(each["code"] == "section_failed" for each in degraded or ()):
            database.execute(reports.update().where(reports.c.id == report_id).values(failed_sections=failed))
