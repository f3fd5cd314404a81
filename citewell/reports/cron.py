"""The times that a cron expression stands for in a time zone.

As in Debian's cron, a time that the clocks skip in spring comes right after the gap, and one that they repeat in autumn
comes once.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from citewell.core.errors import InvalidInput

_FIELDS, _LONGEST = 5, 200
_EXAMPLE = "Give the minute, hour, day, month and weekday: 0 8 * * MON is every Monday at 08:00."


def checked_cron(cron: str) -> str:
    cron = " ".join(cron.upper().split())
    if len(cron.split()) != _FIELDS or len(cron) > _LONGEST:
        raise InvalidInput(f"{cron[:60]!r} is not a cron expression of five fields.", _EXAMPLE, "bad_cron")
    try:
        times = CronSim(cron, datetime.now(UTC))
    except CronSimError as error:
        raise InvalidInput(f"The cron expression is wrong: {str(error).lower()}.", _EXAMPLE, "bad_cron") from None
    if len(times.minutes) > 1:
        raise InvalidInput("A schedule can run at most once an hour.", "Name one minute, as in 0 * * * *.", "bad_cron")
    if next(times, None) is None:
        raise InvalidInput("That time never comes.", _EXAMPLE, "bad_cron")
    return cron


def checked_timezone(name: str | None) -> str:
    """Its IANA name. With none, this machine's zone."""
    if not name:
        from tzlocal import get_localzone_name

        name = get_localzone_name() or "UTC"
    if found := _zones().get(name.strip().replace(" ", "_").lower()):
        return found
    raise InvalidInput(f"There is no time zone {name[:60]!r}.", "Write it like Europe/Berlin or UTC.", "bad_timezone")


def times_after(cron: str, timezone: str, moment: datetime) -> Iterator[datetime]:
    """In UTC. During a repeated hour the library also offers that hour's first pass, which is over."""
    times = (each.astimezone(UTC) for each in CronSim(cron, moment.astimezone(ZoneInfo(timezone))))
    return (each for each in times if each > moment)


def in_words(cron: str) -> str:
    return CronSim(cron, datetime.now(UTC)).explain()


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
