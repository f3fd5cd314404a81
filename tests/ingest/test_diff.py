from citewell.ingest.documents.diff import changes
from citewell.ingest.parsers import markdown

OLD = """# Policy 2024
## 1. Window
Refunds take 14 days. Keep the receipt.
## 2. Fees
| Item | Fee |
|---|---|
| Post | 5 |
| Courier | 9 |
## 3. Faxes
We accept faxes.
## 4. Contact
Write to support.
"""
NEW = """# Policy 2026
## 1. Gifts
Gifts can be swapped.
## 2. Window
Refunds take 30 days.
Keep the receipt.
## 3. Fees
| Item | Fee |
|---|---|
| Post | 5 |
| Courier | 12 |
## 4. Contact
Write to support.
"""


def differences(write, old, new):
    found = changes(markdown.parse(write("old.md", old)).blocks, markdown.parse(write("new.md", new)).blocks)
    return [(c.section[-1], c.change, [w.text for w in c.removed], [w.text for w in c.added]) for c in found]


def test_only_the_sentences_and_rows_that_changed_are_shown(write):
    assert differences(write, OLD, NEW) == [
        ("Policy 2026", "changed", ["Policy 2024"], ["Policy 2026"]),
        ("1. Gifts", "added", [], ["Gifts can be swapped."]),
        ("2. Window", "changed", ["Refunds take 14 days."], ["Refunds take 30 days."]),
        ("3. Fees", "changed", ["Courier | 9"], ["Courier | 12"]),
        ("3. Faxes", "removed", ["We accept faxes."], []),
    ]


def test_a_renamed_section_and_a_new_order_are_told_from_new_text(write):
    new = OLD.replace("Faxes", "Paper").replace(
        "Refunds take 14 days. Keep the receipt.", "Keep the receipt. Refunds take 14 days."
    )
    assert differences(write, OLD, new) == [
        ("1. Window", "reordered", [], []),
        ("3. Paper", "changed", ["Policy 2024 > 3. Faxes"], ["Policy 2024 > 3. Paper"]),
    ]
