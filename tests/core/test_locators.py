import pytest

from citewell.core.locators import covering


@pytest.mark.parametrize(
    ("locators", "expected"),
    [
        (["line 10", None, "lines 12-14"], "lines 10-14"),
        (["Q1!A4:F4", "Q1!A19:F19"], "Q1!A4:F19"),
        (["table 2, row 3", "table 2, row 5"], "table 2, rows 3-5"),
        (["slide 3", "slide 3"], "slide 3"),
        (["paragraph 2", "footnote 1"], "paragraph 2 to footnote 1"),
        ([None], None),
    ],
)
def test_locators_join_into_one_range(locators, expected):
    assert covering(locators) == expected
