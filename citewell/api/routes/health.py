"""Routes that tell a load balancer and Prometheus how this process is. A worker serves them too."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from citewell.access.policy import require_host_admin
from citewell.api.dependencies import (
    Caller,
    DiskDep,
    HealthDep,
)
from citewell.core import metrics
from citewell.core.errors import Unavailable
from citewell.core.results import Degradation

Phase = Literal["starting", "ready", "stopping"]

router = APIRouter()


@dataclass(frozen=True)
class Readiness:
    status: Literal["ready"]
    degraded: list[Degradation] | None = None
    """Absent unless the process is doing without a service, or its disk is nearly full."""


@router.get("/readyz", response_model_exclude_none=True, openapi_extra={"security": [{}]})
def ready(request: Request, disk: DiskDep, health: HealthDep) -> Readiness:
    """200 once the models are loaded, and any files named at start are searchable."""
    if (phase := request.app.state.phase()) != "ready":
        raise Unavailable(f"Citewell is {phase}.", "Try again shortly.", phase).after(1)
    disk.require_room_to_ask()
    try:
        return Readiness("ready", health.degraded() or None)
    except Unavailable as error:
        # Anyone may ask, and the cause names a host.
        raise Unavailable("The catalog cannot be reached.", "Run `citewell doctor`.", error.code).after(1) from None


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(health: HealthDep, caller: Caller) -> Response:
    """This process's metrics, in Prometheus's format."""
    require_host_admin(caller, "read the metrics")
    health.measure()
    return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)
