from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citewell import InvalidInput
from citewell.core.dates import Dated, to_date, windows


@pytest.mark.parametrize(
    "written",
    ["2026-03-01", " 2026-3-1 ", "2026/03/01", "2026. 3. 1.", "2026년 3월 1일", "20260301", "2026-03-01T09:30:00Z"],
)
def test_year_first_spellings_are_one_day(written):
    assert to_date(written, "as_of") == to_date(datetime(2026, 3, 1, 9), "as_of") == date(2026, 3, 1)


@pytest.mark.parametrize("written", ["01/02/2026", "2026-02-30", "soon", "2026", "0000-01-01"])
def test_an_ambiguous_or_impossible_day_is_refused_by_name(written):
    with pytest.raises(InvalidInput, match=r"as_of is not a date.*2026-03-01"):
        to_date(written, "as_of")


days = st.integers(0, 12).map(lambda n: date(2026, 1, 1) + timedelta(n))


@given(st.lists(st.tuples(st.none() | days, st.none() | days), min_size=1, max_size=6), days)
def test_the_latest_start_is_in_force_and_its_end_revives_nothing(dates, day):
    versions = [Dated(number, start, end) for number, (start, end) in enumerate(dates, 1)]
    started = [version for version in versions if (version.effective_from or date.min) <= day]
    latest = max(started, key=lambda version: (version.effective_from or date.min, version.number), default=None)
    expected = [latest.number] if latest and day < (latest.effective_to or date.max) else []
    assert [number for number, window in windows(versions).items() if window.start <= day < window.end] == expected
