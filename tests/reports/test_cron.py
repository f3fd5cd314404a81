from datetime import datetime
from itertools import islice

import pytest

from citewell import InvalidInput
from citewell.reports.cron import checked_cron, checked_timezone, times_after


@pytest.mark.parametrize(
    ("cron", "timezone", "after", "expected"),
    [
        ("0 8 * * MON", "Asia/Seoul", "2027-01-02T00:00", ["01-03 23:00", "01-10 23:00"]),
        ("0 8 * * *", "Europe/Berlin", "2027-03-27T00:00", ["03-27 07:00", "03-28 06:00"]),
        ("30 2 * * *", "Europe/Berlin", "2027-03-27T12:00", ["03-28 01:00", "03-29 00:30"]),
        ("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00", ["10-31 00:30", "11-01 01:30"]),
        ("30 2 * * *", "Europe/Berlin", "2027-10-31T01:10", ["11-01 01:30", "11-02 01:30"]),
        ("0 18 L * *", "UTC", "2027-02-01T00:00", ["02-28 18:00", "03-31 18:00"]),
    ],
    ids=["another day in UTC", "summer time", "skipped", "repeated", "within the repeat", "a month's end"],
)
def test_each_local_time_comes_once(cron, timezone, after, expected):
    times = times_after(cron, timezone, datetime.fromisoformat(f"{after}Z"))
    assert [f"{each:%m-%d %H:%M}" for each in islice(times, 2)] == expected


@pytest.mark.parametrize("cron", ["", "mondays", "0 25 * * *", "0 8 31 2 *", "*/5 * * * *", "* 0 8 * * *", "0 8 * * ²"])
def test_a_wrong_or_too_frequent_time_is_refused(cron):
    with pytest.raises(InvalidInput) as refusal:
        checked_cron(cron)
    assert refusal.value.code == "bad_cron"


def test_spaces_and_case_do_not_matter_and_an_unknown_zone_is_refused():
    assert (checked_cron(" 0  8 * * mon "), checked_timezone("america/new york")) == ("0 8 * * MON", "America/New_York")
    with pytest.raises(InvalidInput, match="no time zone"):
        checked_timezone("../../etc/passwd")
