"""Routes for schedules, which make a report from a template at set times and send it."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.api.bodies import RequestBody, sent
from citewell.api.dependencies import AgentDep, Caller
from citewell.core.reports import ReportFormat
from citewell.core.schedules import Schedule

router = APIRouter(prefix="/v1/schedules")


class NewSchedule(RequestBody):
    """`cron` has five fields, and `timezone` is an IANA name, by default the server's."""

    template: str
    destination: str
    cron: str
    timezone: str | None = None
    format: ReportFormat = "pdf"
    parameters: dict[str, str | int | float] | None = None
    collection: str | list[str] | None = None


class ScheduleChange(RequestBody):
    template: str | None = None
    destination: str | None = None
    cron: str | None = None
    timezone: str | None = None
    format: ReportFormat | None = None
    parameters: dict[str, str | int | float] | None = None
    collection: str | list[str] | None = None
    paused: bool | None = None
    take_over: bool = False


@dataclass(frozen=True)
class ScheduleList:
    schedules: list[Schedule]
    next_cursor: str | None = None


@router.get("")
def list_schedules(agent: AgentDep, caller: Caller) -> ScheduleList:
    """The caller's own, and for an admin everyone's, each with its next time and its last run."""
    return ScheduleList(agent.schedules.listed(caller))


@router.post("", status_code=201)
def add_schedule(body: NewSchedule, agent: AgentDep, caller: Caller) -> Schedule:
    """Each report is made from what the caller and the destination's audience may both read at that time."""
    return agent.schedules.add(caller, sent(body))


@router.get("/{schedule_id}")
def get_schedule(schedule_id: str, agent: AgentDep, caller: Caller) -> Schedule:
    """With its last 20 runs."""
    return agent.schedules.get(caller, schedule_id)


@router.patch("/{schedule_id}")
def change_schedule(schedule_id: str, body: ScheduleChange, agent: AgentDep, caller: Caller) -> Schedule:
    """What is left out stays. An admin can pause someone else's, or `take_over` and become its owner."""
    given = body.model_dump(exclude={"paused", "take_over"}, exclude_none=True)
    return agent.schedules.change(caller, schedule_id, given, paused=body.paused, take_over=body.take_over)


@router.post("/{schedule_id}/run", status_code=202)
def run_schedule(schedule_id: str, agent: AgentDep, caller: Caller) -> Schedule:
    """For its owner: makes and sends its report now. The first of `last_runs` is that one."""
    return agent.schedules.run_now(caller, schedule_id)


@router.delete("/{schedule_id}")
def delete_schedule(schedule_id: str, agent: AgentDep, caller: Caller) -> Schedule:
    """Its reports stay. One that has not been sent yet is not sent."""
    return agent.schedules.remove(caller, schedule_id)
