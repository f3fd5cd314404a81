"""What an agent may spend and do, and the record of what was decided and done."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from urllib.parse import urlsplit

from citewell.core.reports import ReportFormat
from citewell.core.results import Source

Level = Literal["allow", "user", "admin", "forbid"]
"""Whose leave a call needs, from nobody's to none that can be given."""
OperationState = Literal["started", "accepted", "done", "failed", "unknown"]
SendState = Literal["waiting", "started", "accepted", "done", "failed", "unknown", "denied", "cancelled"]
ApprovalStatus = Literal["pending", "approved", "denied", "expired", "void"]
SEND_REPORT = "send_report"
"""The name of the tool that sends a report."""
SEND = "send"
"""The kind of run that calls only that tool."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What sending a report would send, and to whom."""

    report_id: str
    recipient: str
    """The destination's name, with its e-mail address or its webhook's host."""
    audience: str
    subject: str
    text: str
    filename: str
    format: ReportFormat
    contents: str
    """What the file holds, with its tables, charts and sources, as plain text."""
    sent_before: bool
    awaits_approval: bool = False
    """Whether another send of it there is waiting for an approval."""

    @property
    def words(self) -> str:
        return "\n\n".join(
            [
                f"To {self.recipient} for {self.audience}." + " It has been sent there before." * self.sent_before,
                f"Subject: {self.subject}",
                self.text,
                f"Attached is {self.filename}, which holds:",
                self.contents,
            ]
        )


@dataclass(frozen=True)
class ApprovalOutcome:
    status: Literal["pending", "done", "failed", "unknown"]
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Approval:
    id: str
    run_id: str
    requested_by: str
    level: Literal["user", "admin"]
    why: str
    tool: str
    arguments: dict[str, Any]
    preview: str
    """What exactly will happen, such as the address and the text that goes to it."""
    sources: list[Source]
    cannot_be_undone: str
    status: ApprovalStatus
    expires_at: datetime
    created_at: datetime | None = None
    decided_by: str | None = None
    delivery: Delivery | None = None
    """For sending a report."""
    reason: str = ""
    """Why it is void."""
    outcome: ApprovalOutcome | None = None
    """What became of an approved call that has an effect."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    """A side effect: its intent, stored before it is tried, and then its outcome."""

    id: str
    run_id: str
    tool: str
    arguments: dict[str, Any]
    state: OperationState
    detail: str = ""
    receipt: str = ""
    """What the other side gave to look the outcome up by."""
    lookups: int = 0
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class ReportSend(Operation):
    """An attempt to send a report. One that was never tried has its approval's or its run's id."""

    state: SendState  # type: ignore[assignment]
    approval_id: str | None = None
    """What it is `waiting` for."""


@dataclass(frozen=True, kw_only=True)
class Destination:
    name: str
    address: str
    """An e-mail address, or a webhook's URL. Only admins are shown it."""
    audience: str
    """Who reads what arrives there: `user:NAME`, `group:NAME` or `everyone`."""
    status_url: str | None = None
    """Where a webhook's receiver says what became of a delivery."""
    notices: bool = False
    """Whether its user is told there of approvals and unknown outcomes that wait for them."""
    secret: str | None = None
    """What a webhook is signed with. It is shown only when the destination is set."""

    @property
    def is_webhook(self) -> bool:
        return "://" in self.address

    @property
    def shown(self) -> str:
        """As any user may see it. A webhook's path often is its password."""
        return f"{self.name} ({urlsplit(self.address).hostname if self.is_webhook else self.address})"
