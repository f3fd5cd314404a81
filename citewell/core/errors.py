"""Every error that Citewell raises on purpose. Each names its cause, and its hint names the fix."""

import errno
import math
from dataclasses import dataclass
from typing import ClassVar, Self


@dataclass(frozen=True, kw_only=True)
class Problem:
    """An error as an RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    hint: str
    run_id: str | None = None
    retry_after: int | None = None
    """Seconds after which the same request may succeed."""
    request_id: str | None = None


class CitewellError(Exception):
    """The base of Citewell's errors. `code` is stable; the wording is not."""

    status: ClassVar[int] = 500
    title: ClassVar[str] = "Internal Server Error"
    default_code: ClassVar[str] = "internal_error"
    retry_after: int | None = None

    def __init__(self, message: str, hint: str = "", code: str | None = None, run_id: str | None = None) -> None:
        super().__init__(message, hint, code, run_id)
        self.message = message
        self.hint = hint
        self.code = code or self.default_code
        self.run_id = run_id

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()

    def after(self, seconds: float) -> Self:
        """The same error, saying when to try again."""
        self.retry_after = max(1, math.ceil(seconds))
        return self

    def problem(self) -> Problem:
        return Problem(
            title=self.title,
            status=self.status,
            code=self.code,
            detail=self.message,
            hint=self.hint,
            run_id=self.run_id,
            retry_after=self.retry_after,
        )


class InvalidInput(CitewellError):
    """The caller's mistake: a bad argument, setting or request."""

    status, title, default_code = 422, "Unprocessable Content", "invalid_input"


class UnreadableFile(InvalidInput):
    """A file that is empty, damaged or locked."""

    default_code = "damaged_file"


class UnsupportedFile(UnreadableFile):
    status, title, default_code = 415, "Unsupported Media Type", "unsupported_file"


class TooLarge(InvalidInput):
    """Input past a stated limit."""

    status, title, default_code = 413, "Content Too Large", "too_large"


class Unauthenticated(CitewellError):
    status, title, default_code = 401, "Unauthorized", "unauthenticated"


class Forbidden(CitewellError):
    status, title, default_code = 403, "Forbidden", "forbidden"


class NotFound(CitewellError):
    """What does not exist, and equally what the caller may not read."""

    status, title, default_code = 404, "Not Found", "not_found"


class StateConflict(CitewellError):
    """The request is fine, but not in the state that things are in."""

    status, title, default_code = 409, "Conflict", "conflict"


class Unavailable(CitewellError):
    """Something that Citewell needs, such as a model, a port or its data folder, cannot be had."""

    status, title, default_code = 503, "Service Unavailable", "unavailable"


class Outage(Unavailable):
    """The catalog's, index's or files' server does not answer. No run fails by it: its step is taken again."""

    default_code, retry_after = "outage", 2


class DiskFull(Unavailable):
    """The disk has no room for the write, which has not taken effect."""

    default_code = "disk_full"

    def __init__(
        self,
        message: str = "The disk is full.",
        hint: str = "Free some space, and try again.",
        code: str | None = None,
        run_id: str | None = None,
    ) -> None:
        super().__init__(message, hint, code, run_id)

    @classmethod
    def of(cls, error: BaseException | None) -> Self | None:
        """This error, if that is what the system's one means."""
        return cls() if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT) else None


class OverLimit(CitewellError):
    """A user or tenant has used all that it may, for now."""

    status, title, default_code = 429, "Too Many Requests", "over_limit"


class TimedOut(CitewellError):
    """The caller's wait ended. The run named by `run_id` goes on."""

    status, title, default_code = 504, "Gateway Timeout", "timed_out"


_KINDS = (
    InvalidInput,
    UnsupportedFile,
    TooLarge,
    Unauthenticated,
    Forbidden,
    NotFound,
    StateConflict,
    OverLimit,
    Unavailable,
    TimedOut,
)


def error_from(problem: Problem) -> CitewellError:
    """The error that a stored or received problem document stands for."""
    kind = next((kind for kind in _KINDS if kind.status == problem.status), CitewellError)
    if kind is InvalidInput and problem.code.endswith("_file"):
        kind = UnreadableFile
    error = kind(problem.detail, problem.hint, problem.code, problem.run_id)
    return error.after(problem.retry_after) if problem.retry_after else error


def unopened(path: str, error: OSError) -> CitewellError:
    if isinstance(error, FileNotFoundError):
        return UnreadableFile(f"There is no file {path}.", "Check the path.", "missing_file")
    return UnreadableFile(
        f"{path} cannot be opened: {error.strerror or error}.", "Check the path and its permissions.", "unopened_file"
    )
