"""What users and tenants may use, and what they have."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True, kw_only=True)
class Limits:
    """None is no limit or, in what an admin sets, the limit from the settings."""

    requests_per_minute: int | None = None
    concurrent_runs: int | None = None
    storage_mb: float | None = None
    daily_tokens: int | None = None
    daily_dollars: float | None = None


@dataclass(frozen=True, kw_only=True)
class Counts:
    searches: int = 0
    questions: int = 0
    abstained: int = 0
    uploads: int = 0
    tokens: int = 0
    dollars: float = 0.0


@dataclass(frozen=True, kw_only=True)
class DayUsage(Counts):
    day: date


@dataclass(frozen=True, kw_only=True)
class Account(Counts):
    """A user or a tenant, with its counts over the period."""

    name: str
    storage_bytes: int
    limits: Limits
    """Those in effect."""
    own_limits: Limits
    """Those of them that an admin set."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    total: Account
    """The tenant's, or for a member their own."""
    days: list[DayUsage]
    users: list[Account]
    """For an admin: those who cost most first."""
