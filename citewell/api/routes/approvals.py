"""Routes for approvals and operations."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter

from citewell.api.bodies import Limit, RequestBody
from citewell.api.dependencies import (
    AgentDep,
    Caller,
    RunsDep,
)
from citewell.core.actions import Approval, Operation, OperationState

router = APIRouter(prefix="/v1")


class ApprovalDecision(RequestBody):
    approve: bool


class Resolution(RequestBody):
    outcome: Literal["done", "failed"]


@dataclass(frozen=True)
class ApprovalList:
    approvals: list[Approval]
    next_cursor: str | None = None


@dataclass(frozen=True)
class OperationList:
    operations: list[Operation]
    next_cursor: str | None


@router.get("/approvals")
def list_approvals(agent: AgentDep, caller: Caller) -> ApprovalList:
    """The pending ones that the caller asked for or may decide."""
    return ApprovalList(agent.approvals.pending(caller))


@router.get("/approvals/{approval_id}")
def get_approval(approval_id: str, agent: AgentDep, caller: Caller) -> Approval:
    """The exact call, its sources, and what cannot be undone."""
    return agent.approvals.get(caller, approval_id)


@router.post("/approvals/{approval_id}")
def decide(approval_id: str, body: ApprovalDecision, agent: AgentDep, runs: RunsDep, caller: Caller) -> Approval:
    """Approves or denies the call. Its run goes on either way."""
    approval = agent.approvals.decide(caller, approval_id, approve=body.approve)
    runs.dispatch(approval.run_id)
    return approval


@router.get("/operations")
def list_operations(
    agent: AgentDep, caller: Caller, state: OperationState | None = None, cursor: str = "", limit: Limit = 100
) -> OperationList:
    """The caller's side effects and their outcomes, or for an admin the tenant's."""
    found = agent.operations.operations(caller, state, cursor, limit + 1)
    return OperationList(found[:limit], found[limit - 1].id if len(found) > limit else None)


@router.post("/operations/{operation_id}")
def resolve(operation_id: str, body: Resolution, agent: AgentDep, caller: Caller) -> Operation:
    """Records what an admin found out about an unknown outcome."""
    return agent.operations.resolve(caller, operation_id, body.outcome)
