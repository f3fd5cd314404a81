"""A handoff's package as plain text."""

from citewell.core.handoffs import Package
from citewell.core.runs import Json
from citewell.rendering.sources import place
from citewell.rendering.words import words_for


def in_words(package: Package) -> str:
    """For an approver, a terminal, and an agent that reads only text."""
    words = words_for(package.goal)
    lists: Json = {
        "Confirmed": [f"{each.text} {''.join(f'[{at}]' for at in each.evidence_ids)}" for each in package.facts],
        "Not checked": package.guesses,
        "Evidence": [f"[{each.id}] {place(each.source, words)}: {each.quote}" for each in package.evidence],
        "Actions": [f"{each.tool} {each.arguments or ''}: {each.status}. {each.detail}" for each in package.actions],
        "Failures": package.failures,
        "Risks": package.risks,
        "Next steps": package.next_steps,
    }
    return "\n\n".join(
        [
            f"Goal: {_line(package.goal)}",
            *("\n- ".join([f"{title}:", *map(_line, lines)]) for title, lines in lists.items() if lines),
            *["Parts are left out, which are not for this reader."] * package.filtered,
            f"The {package.answered_by} answers the user.",
        ]
    )


def _line(text: str) -> str:
    """A guess must not be able to start a list of facts."""
    return " ".join(text.split())
