"""An asker's word on an answer, and what admins make of it."""

import json
from collections.abc import Sequence
from dataclasses import replace

from citewell.access.policy import require_admin
from citewell.answer.request import request_of
from citewell.core import limits
from citewell.core.audit import AuditSearch
from citewell.core.dates import to_date
from citewell.core.errors import InvalidInput, NotFound
from citewell.core.feedback import Case, Feedback, LivePath
from citewell.core.plans import Plan
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of
from citewell.core.records import load, new_id
from citewell.core.runs import ENDED
from citewell.language.masking import masked
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow

# What an evaluation case keeps of an agent's run. It outlives the run's sources, and so holds nothing of them.

ASKER, OTHER = "user:asker", "user:other"
_MOST_ENTRIES = 100


def path_of(tx: Transaction, run: RunRow) -> LivePath | None:
    if run.kind not in ("agent", "task"):
        return None
    plan, orders = (
        tx.plans.get(run.id) or Plan(run_id=run.id),
        [each for _, each in tx.plans.orders(run.id, taken=True)],
    )
    approvals = [each.approval for each in tx.approvals.of_run(run.id)]
    entries = tx.audit.following(run.tenant, AuditSearch(run_id=run.id), 0, _MOST_ENTRIES)
    changes = [each.said for each in orders if each.action == "change"]
    named = [run.input["text"], changes, [step.inputs for step in plan.steps], [each.arguments for each in approvals]]
    words = json.dumps(named, ensure_ascii=False).lower()
    denied = {each.tool for each in approvals if each.status == "denied"}
    if "plan" in denied:
        denied = denied - {"plan"} | {step.tool for step in plan.steps if step.effect == "write" and not step.undoes}
    ending = [run.status, (run.error or {}).get("code"), *(e["code"] for e in (run.result or {}).get("degraded", ()))]
    return LivePath(
        way="task" if run.kind == "task" else "agent",
        playbook=run.input.get("playbook"),
        budget=run.input.get("budget", {}),
        destinations={
            name: ASKER if to.audience == run.owner else OTHER if to.audience.startswith("user:") else to.audience
            for name, to in tx.destinations.of(run.tenant).items()
            if name in words and masked(name) == name
        },
        denied=sorted(denied),
        changes=masked(changes),
        on_failure=[
            "retry" if each.action == "retry" else "skip" for each in orders if each.action in ("retry", "skip")
        ],
        went=[
            *(f"veto: {veto.kind}" for change in plan.changes for veto in change.vetoes),
            *(
                f"{each.action} {each.subject}: {each.decision}" + f" ({each.why})" * (each.decision == "forbid")
                for each in entries
                if each.action in ("call", "approval", "operation")
            ),
            f"run: {', '.join(filter(None, ending))}",
        ],
    )


_MESSAGES_BEFORE = 5


class Ratings:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def put(self, principal: Principal, run_id: str, given: Feedback | None) -> None:
        """In place of any before. None takes it back."""
        _check_length(given.comment if given else "", "comment")
        with self._catalog.write() as tx:
            run = _answer(tx, principal, run_id)
            is_withheld = not tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id))
            if run.owner != own_label(principal) or is_withheld:
                raise _no_answer()
            tx.feedback.put(run_id, given)


class EvalCases:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def listed(self, principal: Principal) -> list[Case]:
        require_admin(principal, "list evaluation cases")
        with self._catalog.read() as tx:
            return tx.cases.of(principal.tenant)

    def add(self, principal: Principal, run_id: str) -> Case:
        """A run has one case, however often it is asked for."""
        require_admin(principal, "make evaluation cases")
        with self._catalog.write() as tx:
            run = tx.runs.get(run_id)
            if not (run and run.tenant == principal.tenant and run.conversation_id and run.status in ENDED):
                raise NotFound("There is no such run.", "Use the id of a question's or an agent's run that has ended.")
            case = tx.cases.find(principal.tenant, run_id) or _case_of(tx, run)
            tx.cases.save(principal.tenant, case)
        return case

    def expect(self, principal: Principal, case_id: str, answers: Sequence[str] | None) -> Case:
        _check_length("".join(answers or ()), "answer")
        with self._catalog.write() as tx:
            stripped = None if answers is None else [answer.strip() for answer in answers if answer.strip()]
            case = replace(_case(tx, principal, case_id), answers=stripped)
            tx.cases.save(principal.tenant, case)
        return case

    def delete(self, principal: Principal, case_id: str) -> Case:
        with self._catalog.write() as tx:
            case = _case(tx, principal, case_id)
            tx.cases.delete(case.id)
        return case


def _case_of(tx: Transaction, run: RunRow) -> Case:
    asker, said = load(Principal, run.principal), tx.feedback.of(run.id)
    query = request_of(run.input).query
    earlier = tx.conversations.before(run.conversation_id or "", run.id)
    follows = [each.input["text"] for each in earlier if each.status == "succeeded"]
    case = Case(
        id=new_id("cas"),
        run_id=run.id,
        question=run.input["text"],
        follows=follows[-_MESSAGES_BEFORE:] if run.result is None or run.result.get("understood") else [],
        as_of=to_date(run.input["as_of"], "as_of"),
        collections=list(query.collections),
        documents=list(query.documents or ()),
        groups=None if asker.is_admin else list(asker.groups),
        note=said.comment if said else "",
        path=path_of(tx, run),
    )
    if case.path is None and run.status == "succeeded":
        return case
    return replace(case, question=masked(case.question), follows=masked(case.follows), note=masked(case.note))


def _case(tx: Transaction, principal: Principal, case_id: str) -> Case:
    require_admin(principal, "change evaluation cases")
    case = tx.cases.find(principal.tenant, case_id)
    if case is None:
        raise NotFound("There is no such evaluation case.", "See the list of cases.")
    return case


def _answer(tx: Transaction, principal: Principal, run_id: str) -> RunRow:
    run = tx.runs.get(run_id)
    if not (run and run.tenant == principal.tenant and run.conversation_id and run.status == "succeeded"):
        raise _no_answer()
    return run


def _no_answer() -> NotFound:
    return NotFound("There is no such answer.", "Use the `run_id` of a message that has been answered.")


def _check_length(text: str, what: str) -> None:
    if len(text) > limits.MAX_COMMENT_CHARS:
        raise InvalidInput(f"The {what} is longer than {limits.MAX_COMMENT_CHARS:,} characters.", "Shorten it.")
