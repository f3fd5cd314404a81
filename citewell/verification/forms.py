"""What a form says. "Approved by the manager: ☐ Yes ☒ No" has all the words of an approval, and means the opposite."""

import re
from collections.abc import Sequence
from itertools import takewhile

_BOX = re.compile("([☐☒☑])")
_LONGEST_OPTION = 5
"""In words. A longer line beside an empty box is an item of a checklist, which still says something."""


def as_answered(lines: Sequence[str]) -> list[str]:
    """Each of consecutive sentences, with every question followed by its ticked options and by no others."""
    answered = list(lines)
    for at, line in enumerate(lines):
        if line.endswith((":", "?")) and not _BOX.search(line):
            options = list(takewhile(_is_option, lines[at + 1 : at + 40]))
            if options and (answer := _answer(" ".join([line, *(each.removeprefix("- ") for each in options)]))):
                answered[at : at + 1 + len(options)] = [answer, *[""] * len(options)]
        elif answered[at] and len(_BOX.findall(line)) > 1:
            answered[at] = _answer(line) or line
    return answered


def _is_option(line: str) -> bool:
    return line.removeprefix("- ").startswith(("☐ ", "☒ ", "☑ "))


def _answer(text: str) -> str:
    """Empty unless the text is a question with short options."""
    question, *pieces = (piece.strip() for piece in _BOX.split(text))
    boxes, labels = pieces[::2], pieces[1::2]
    if not labels[-1]:
        # Each box stands after its label, so the first label is the end of the question.
        question, stop, first = question.rpartition(max(":?.", key=question.rfind))
        question, labels = question + stop, [first.strip(), *labels[:-1]]
    if not question or any(len(label.split()) > _LONGEST_OPTION for label in labels):
        return ""
    ticked = [label for box, label in zip(boxes, labels, strict=True) if box != "☐"]
    # The entailment model overlooks a lone "No" after the words that it denies.
    if [label.casefold() for label in ticked] == ["no"]:
        return f"{question.rstrip(':?')}? No, that is not so."
    return f"{question} {', '.join(ticked)}." if ticked else ""
