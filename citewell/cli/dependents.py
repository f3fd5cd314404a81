"""Saying what would be erased with a document, a playbook or a database, before it is."""

import sys

from typer import confirm

from citewell.cli.console import note
from citewell.core.documents import Dependents


def in_words(found: Dependents) -> str:
    """Empty if there are none."""
    counts = {"report": found.reports, "answer": found.answers, "lesson": found.lessons, "handoff": found.handoffs}
    listed = ", ".join(f"{count:,} {name}{'s' * (count > 1)}" for name, count in counts.items() if count)
    lines = {
        f"Made from it, cited or not, and erased with it: {listed}.": listed,
        f"Your reports: {'; '.join(found.own_titles)}.": found.own_titles,
        f"Other people's reports: {found.others_reports:,}.": found.others_reports,
        "A report's owner keeps a record of it, and can make it again.": found.reports,
    }
    return "\n".join(line for line, applies in lines.items() if applies)


def ask_first(found: Dependents, *, yes: bool) -> None:
    """A person is asked before more than answers is lost. A script is told, and not stopped."""
    if words := in_words(found):
        note(words, "yellow")
    if (found.reports or found.lessons or found.handoffs) and not yes and sys.stdin.isatty():
        confirm("Go on? It cannot be undone.", abort=True, err=True)
