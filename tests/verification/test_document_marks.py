"""Struck-out words and unticked options support nothing."""

import pytest

from tests.verification.drafts import read, scripted, verify

RETURNS = """# Returns

Customers may return goods within ~~14~~ 30 days of delivery. ~~A restocking fee of 15 percent applies. Sale goods
cannot be returned. Gifts need a receipt.~~ Refunds go to the original card.

| Carrier | Fee (EUR) |
| --- | --- |
| Post | ~~12~~ 18 |
| Courier | 25 |
"""
FORM = "Leave request\n\nApproved by the manager:\n\n☐ Yes\n☒ No\n\nKind of leave:\n\n☐ Annual\n☐ Sick\n☒ Parental\n"
INLINE_FORM = "Leave request\n\nApproved by the manager: ☐ Yes ☒ No\n\nKind of leave: Annual ☐ Sick ☐ Parental ☒\n"


@pytest.mark.parametrize(
    ("sentence", "stands"),
    [
        ("Customers may return goods within 30 days of delivery", True),
        ("Refunds go to the original card", True),
        ("The fee for Post is 18 EUR", True),
        ("Customers may return goods within 14 days of delivery", False),
        ("A restocking fee of 15 percent applies", False),
        ("Sale goods cannot be returned", False),
        ("Gifts need a receipt", False),
        ("The fee for Post is 12 EUR", False),
    ],
)
def test_only_words_in_force_support_a_sentence(models, sentence, stands):
    assert verify(models, read("returns.md", RETURNS), f"{sentence} [1].").stands == stands


def test_a_judge_cannot_rest_a_sentence_on_struck_words(models):
    verdicts = [{"n": 1, "verdict": "supported", "quotes": ["Sale goods cannot be returned."]}]
    judge = scripted(judge={"verdicts": verdicts})
    assert not verify(models, read("returns.md", RETURNS), "Reduced goods are not taken back [1].", judge=judge).stands


@pytest.mark.parametrize("form", [FORM, INLINE_FORM], ids=["list", "inline"])
@pytest.mark.parametrize(
    ("sentence", "stands"),
    [
        ("The kind of leave is parental", True),
        ("The leave was not approved by the manager", True),
        ("The kind of leave is annual", False),
        ("The kind of leave is sick", False),
        ("The leave was approved by the manager", False),
        ("Yes, it was approved by the manager", False),
    ],
)
def test_only_a_ticked_option_supports_a_sentence(models, form, sentence, stands):
    assert verify(models, read("leave.txt", form), f"{sentence} [1].").stands == stands


@pytest.mark.parametrize(("count", "stands"), [("100,000", True), ("10^5", True), ("10", False), ("10^6", False)])
def test_a_power_is_one_figure(models, count, stands):
    evidence = read("lab.md", "# Samples\n\nA sample may hold at most 10^5 cells.\n")
    assert verify(models, evidence, f"A sample may hold at most {count} cells [1].").stands == stands
