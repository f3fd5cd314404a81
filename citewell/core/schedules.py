"""Schedules, which make a report from a template at set times and send it to a destination."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, with_config

from citewell.core.reports import ReportFormat

StopReason = Literal[
    "paused",
    "owner_disabled",
    "owner_erased",
    "template_removed",
    "template_changed",
    "destination_removed",
    "recipient_disabled",
]
ScheduledState = Literal[
    "making", "incomplete", "sending", "waiting", "sent", "unknown", "denied", "failed", "cancelled"
]

WHY_STOPPED: dict[StopReason, str] = {
    "paused": "It is paused.",
    "owner_disabled": "Its owner was disabled.",
    "owner_erased": "Its owner was erased.",
    "template_removed": "Its template was removed, or its owner may no longer use it.",
    "template_changed": "Its values no longer fit its template's parameters.",
    "destination_removed": "Its destination was removed.",
    "recipient_disabled": "The user behind its destination was disabled.",
}


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True, kw_only=True)
class ScheduleFields:
    """What its owner chooses."""

    template: str
    destination: str
    cron: str
    """Minute, hour, day, month and weekday: `0 8 * * MON` is every Monday at 08:00."""
    timezone: str
    """An IANA name, such as `Europe/Berlin`."""
    format: ReportFormat = "pdf"
    parameters: dict[str, str | int | float] = field(default_factory=dict)
    collection: list[str] = field(default_factory=list)
    """The only collections to read. If empty, all are read."""


@dataclass(frozen=True, kw_only=True)
class ScheduledRun:
    """One time that a schedule ran, and what came of it."""

    due_at: datetime
    started_at: datetime
    missed: int
    """How many earlier times it stands for, which passed while Citewell was not running."""
    state: ScheduledState
    """An `incomplete` report has failed sections, and is kept without being sent. `waiting` is for an approval."""
    detail: str
    run_id: str
    report_id: str | None


@with_config(ConfigDict(extra="ignore"))
@dataclass(frozen=True, kw_only=True)
class Schedule(ScheduleFields):
    id: str
    owner: str
    when: str
    """Its cron expression in English."""
    next_at: datetime | None
    stopped: StopReason | None
    last_runs: list[ScheduledRun]
    """The newest first."""
    created_at: datetime
