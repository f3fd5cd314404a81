"""Routes that follow and steer a task."""

from fastapi import APIRouter

from citewell.api.bodies import Body
from citewell.api.guard import App, Caller
from citewell.core.plans import Order, OrderAction, Plan
from citewell.core.runs import Run

router = APIRouter(prefix="/v1/runs/{run_id}")


class NewOrder(Body):
    """`change` takes `text` or `parameters`. `retry` and `skip` take a `step`, and `pause` and `resume` may."""

    action: OrderAction
    step: str | None = None
    text: str = ""
    parameters: dict[str, str] = {}  # noqa: RUF012


@router.get("/plan")
def get_plan(run_id: str, app: App, caller: Caller) -> Plan:
    """A task's steps as they stand, and each change with its reason. The event `plan` says when to read it again."""
    return app.steering.plan(caller, run_id)


@router.post("/orders", status_code=202)
def steer_task(run_id: str, body: NewOrder, app: App, caller: Caller) -> Run:
    """For its owner: the task takes the order before its next step."""
    app.steering.order(caller, run_id, Order(**dict(body)))
    app.runs.dispatch(run_id)
    return app.runs.get(caller, run_id)
