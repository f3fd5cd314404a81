"""What an answer run is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Literal, get_args

from citewell.core.dates import to_date
from citewell.core.errors import InvalidInput
from citewell.core.query import Query, make_query
from citewell.core.runs import Budget, Json

ANSWER, AGENT, TASK = "answer", "agent", "task"
"""The kinds of run that answer."""
Mode = Literal["auto", "quote"]
_OPTIONS = ("mode", "strict", "dry_run", "budget", "playbook", "review", "lesson", "replaces", "instructions")


@dataclass(frozen=True, kw_only=True)
class AnswerRequest:
    query: Query
    dated: bool = False
    """Whether the caller gave the day, which a date in the question then does not move."""
    mode: Mode = "auto"
    strict: bool = False
    acts: bool = False
    """Whether it may use every tool, and wait for approvals."""
    may_be_sent: bool = False
    """Whether what it makes may go to other people, as an agent's work or a report's section may."""
    confirmed: bool = False
    """Whether the user chose this very call, and so need not be asked."""
    proposes: bool = False
    """Whether the call is Citewell's own idea, and so is asked about whatever the policy."""
    tools: Sequence[str] | None = None
    """The only ones that it may use, of those that it otherwise could."""
    dry_run: bool = False
    budget: Mapping[str, float] = field(default_factory=dict)
    playbook: str | None = None
    review: bool = False
    """Whether a plan that only reads waits for approval too."""
    lesson: str | None = None
    """For a replay: the correction that is on trial."""
    replaces: str | None = None
    """The run whose turn in the conversation this is a new attempt at."""
    instructions: str = ""
    """What the caller tells the model besides the question, such as a report section's length."""

    def within(self, most: Mapping[str, float]) -> dict[str, float]:
        """A request can lower the settings' budget, and never raise it."""
        return {name: min(amount, self.budget.get(name, amount)) for name, amount in most.items()}


def answer_input(
    question: str,
    as_of: date | str | None,
    collection: str | Sequence[str] | None,
    documents: Sequence[str] | None,
    top_k: int | None = None,
    *,
    mode: str = "auto",
    strict: bool = False,
    dry_run: bool = False,
    budget: Mapping[str, float] | None = None,
    playbook: str | None = None,
    review: bool = False,
) -> Json:
    """An answer run's input. It is checked here, so that a bad question never becomes a run."""
    query, day = make_query(question, as_of, collection, documents, top_k), to_date(as_of, "as_of")
    if mode not in get_args(Mode):
        raise InvalidInput(f"There is no mode {mode[:40]!r}.", "Use `auto` or `quote`.")
    given = {
        "text": query.text,
        "as_of": day.isoformat() if day else None,
        "collection": query.collections if len(query.collections) > 1 else next(iter(query.collections), None),
        "documents": query.documents,
        "top_k": query.top_k,
    }
    for name, amount in (budget or {}).items():
        if name not in (names := [each.name for each in fields(Budget)]) or not amount > 0:
            raise InvalidInput(
                f"The budget cannot have {amount} of {name[:40]!r}.", f"Give more than 0 of: {', '.join(names)}."
            )
    # Defaults are left out, so that a request has the same hash under its Idempotency-Key in every release.
    options: Json = {
        "mode": mode != "auto" and mode,
        "strict": strict,
        "dry_run": dry_run,
        "budget": dict(budget or {}),
    }
    options |= {"playbook": playbook, "review": review}
    return given | {name: value for name, value in options.items() if value}


def request_of(given: Json, *, acts: bool = False) -> AnswerRequest:
    options = {name: given[name] for name in _OPTIONS if name in given}
    query = make_query(**{name: value for name, value in given.items() if name not in options})
    return AnswerRequest(query=query, dated=given["as_of"] is not None, acts=acts, **options)
