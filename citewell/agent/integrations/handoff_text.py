"""A handoff's package as plain text."""

from citewell.core.handoffs import Package
from citewell.core.lines import one_line
from citewell.core.results import Citation
from citewell.reports.rendering.labels import words_for
from citewell.reports.rendering.sources import entry


def in_words(package: Package) -> str:
    """For an approver, a terminal, and an agent that reads only text."""
    lists = {
        "Confirmed": [f"{each.text} {''.join(f'[{at}]' for at in each.evidence_ids)}" for each in package.facts],
        "Not checked": package.guesses,
        "Evidence": [_evidence(each, package) for each in package.evidence],
        "Actions": [f"{each.tool} {each.arguments or ''}: {each.status}. {each.detail}" for each in package.actions],
        "Failures": package.failures,
        "Risks": package.risks,
        "Next steps": package.next_steps,
    }
    return "\n\n".join(
        [
            f"Goal: {_indented(package.goal)}",
            *("\n- ".join([f"{title}:", *map(_indented, items)]) for title, items in lists.items() if items),
            *["Parts are left out, because the receiver, or you, may not read all that the run read."]
            * package.filtered,
            f"The {package.answered_by} answers the user.",
        ]
    )


def _evidence(citation: Citation, package: Package) -> str:
    """Without the words that a fact has already given."""
    head, *details = (each.text for each in entry(citation, "", words_for(package.goal)))
    details += [citation.quote] * bool(citation.query)
    given = "\n".join(each.text for each in package.facts if citation.id in each.evidence_ids)
    return "\n".join([head, *(each for each in details if each not in given)])


def _indented(text: str) -> str:
    """Rows and lists keep their lines, and a guess cannot start a list of facts."""
    return "\n    ".join(filter(None, (one_line(line) for line in text.splitlines())))
