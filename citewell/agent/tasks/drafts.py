"""From a request to an approved plan: the playbook, the rounds between planner and veto, and a change of goal."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from citewell.agent.approvals import Approvals
from citewell.agent.learning.playbooks import Playbooks
from citewell.agent.policy import PolicyDecision, PolicyGate
from citewell.agent.state.task import ChosenPlaybook
from citewell.agent.tasks.compensation import open_question
from citewell.agent.tasks.context import TaskContext
from citewell.agent.tasks.plan_text import in_words
from citewell.agent.tasks.planner import PlanDraft, TaskPlanner, as_text
from citewell.agent.tasks.validator import PlanValidator, ordered
from citewell.agent.tools.base import Intent
from citewell.agent.tools.reports import SendReportTool
from citewell.context.untrusted import render
from citewell.core.audit import AuditEntry
from citewell.core.learning import Playbook
from citewell.core.plans import Order, PlanStep, Veto
from citewell.core.records import new_id
from citewell.core.sources import SourceRef
from citewell.core.tools import Tool

_ROUNDS = 3
NO_PLAN = "No plan could be made."


class _WholePlan(Tool):
    """What an approval of a plan is for."""

    name = "plan"
    cannot_be_undone = "A step whose inputs are all shown here is not asked about again, unless it needs an admin."

    class Arguments(BaseModel):
        goal: str


@dataclass(frozen=True)
class PlanDrafter:
    planner: TaskPlanner
    gate: PolicyGate
    approvals: Approvals
    playbooks: Playbooks

    def route(self, move: TaskContext) -> None:
        task, call, named = move.task, move.call, move.call.request.playbook
        with call.calls.trace.span("playbook") as span:
            chosen: Playbook | None
            if named:
                chosen = self.playbooks.get(call.principal, named)
            else:
                candidates = self.playbooks.candidates(call.principal, call.request.query.text, call.calls.trace)
                task.candidates = [each.name for each in candidates]
                chosen = self.planner.choose(move.context, candidates, call) if candidates else None
            span.note = f"{chosen.name if chosen else 'none'}, of: {', '.join(task.candidates) or named or 'none'}"
        task.is_routed = True
        if chosen:
            task.playbook = ChosenPlaybook(chosen.id, chosen.name, chosen.version, chosen.tools)
            move.work.evidence_store.sources.add(SourceRef(chosen.id, chosen.version))
            move.work.notes.append(self.playbooks.rendered(chosen.id, chosen.version))
        if chosen or task.candidates:
            entry = AuditEntry(
                actor=call.principal.name,
                action="playbook",
                subject=f"{chosen.name} version {chosen.version}" if chosen else "(none)",
                decision="named" if named else "routed",
                why=", ".join(task.candidates),
                run_id=call.run_id,
            )
            move.acted.writes.append(lambda tx: tx.audit.add(call.principal.tenant, entry))

    def plan(self, move: TaskContext) -> None:
        """One round."""
        task, tools = move.task, list(self.gate.permitted(move.call).values())
        draft = self.planner.plan(move.context, task, move.work, tools, move.call)
        if draft is None:
            task.gave_up, task.to_plan = NO_PLAN, ""
            return
        if isinstance(draft, Veto):
            self._vetoed(move, "", [draft])
            return
        if self._load_resources(move, draft):
            return
        steps, vetoes = ordered(draft.planned(), draft.parameters)
        steps = [self._as_it_is(step, tools) for step in steps]
        if vetoes := vetoes or self._vetoes(move, steps, draft.parameters, [step.id for step in steps]):
            task.failed_tools += [step.tool for step in steps if any(veto.step == step.id for veto in vetoes)]
            self._vetoed(move, as_text(draft.parameters, draft.planned()), vetoes)
            return
        is_first = not task.jobs
        task.note("planned" if is_first else "failure", task.to_plan, task.adopt(draft.parameters, steps))
        task.goal, task.to_plan, task.feedback, task.rounds = " ".join(draft.goal.split())[:300], "", [], 0
        if steps and is_first:
            # The answer rests on the plan's steps alone, so that none of it is out of a change's reach.
            move.work.opening = 0
            move.tidy()

    def steer(self, move: TaskContext, order: Order) -> None:
        task, said = move.task, order.said
        if task.to_plan:
            task.wishes.append(said)
            task.rounds, task.question = 0, None
            task.note("goal", f"The user said: {said}")
            return
        wanted = order.parameters or (
            self.planner.changed_parameters(move.context, task, order.text, move.call) if task.parameters else {}
        )
        changed = {name: value for name, value in wanted.items() if task.parameters.get(name, value) != value}
        affected = task.affected_by(changed)
        if not affected:
            those = ", ".join(f"{name} ({value})" for name, value in task.parameters.items()) or "none"
            task.question = (
                f"“{said}” changes none of the plan's parameters, which are: {those}. Resume, or change one."
            )
            task.note("goal", f"Nothing was changed for “{said}”.")
            return
        to_do = [job.id for job in (*affected, *task.following(each.id for each in affected))]
        sent = (job for job in task.jobs if job.id in to_do and job.has_acted and job.step.tool == SendReportTool.name)
        vetoes = [
            Veto(step=job.id, kind="unsafe", reason="It has been sent already.", alternative="Start another task.")
            for job in sent
        ]
        if vetoes := vetoes or self._vetoes(move, [job.step for job in task.jobs], task.parameters | changed, to_do):
            task.question = f"“{said}” cannot be done. {_told(vetoes)} Resume as before, or change it again."
            task.note("vetoed", f"The change “{said}” was vetoed.", vetoes=vetoes)
            return
        how = ", ".join(f"{name} from {task.parameters[name]} to {value}" for name, value in changed.items())
        task.parameters, task.question = task.parameters | changed, None
        task.wishes.append(said)
        task.note("goal", f"“{said}” changes {how}.", task.invalidate(affected, effects_too=True))
        task.question = open_question(task)
        move.tidy()

    def needs_approval(self, move: TaskContext) -> bool:
        task, request = move.task, move.call.request
        is_reviewed = request.review and task.approved is None and bool(task.jobs)
        return not (request.dry_run or task.gave_up) and (is_reviewed or bool(task.unapproved()))

    def seek_approval(self, move: TaskContext) -> None:
        """An order withdraws an approval that is pending, so one that was given is for the plan as it stands."""
        task, status = move.task, move.approval_status(move.task.approval_id)
        if status == "approved":
            task.approved, task.approval_id = [*(task.approved or ()), *map(task.risk_of, task.unapproved())], None
            return
        if status == "denied":
            task.approval_id, task.gave_up = None, "The plan was not approved."
            return
        is_again = task.approved is not None
        why = "the plan now does more than was approved" if is_again else "the plan changes or sends something"
        decision = PolicyDecision(
            tool=_WholePlan(),
            arguments=_WholePlan.Arguments(goal=task.goal_now),
            intent=Intent(preview=in_words(task)),
            sources=frozenset(move.work.evidence_store.sources),
            level="user",
            why=why if task.unapproved() else "you asked to see the plan first",
        )
        task.approval_id = approval_id = new_id("apr")
        move.acted.writes.append(lambda tx: self.approvals.request(tx, move.step, decision, approval_id))
        move.acted.waits = True

    def _load_resources(self, move: TaskContext, draft: PlanDraft) -> bool:
        playbook = move.task.playbook
        for name in (each for each in dict.fromkeys(draft.resources) if playbook and each not in playbook.loaded):
            assert playbook
            playbook.loaded.append(name)
            move.work.notes.append(self.playbooks.rendered(playbook.id, playbook.version, name))
            return True
        return False

    def _as_it_is(self, step: PlanStep, tools: list[Tool]) -> PlanStep:
        """Calling a read a write is harmless, and is put right. The reverse is vetoed."""
        only_reads = any(tool.name == step.tool and tool.risk == "read" for tool in tools)
        return replace(step, effect="read") if only_reads else step

    def _vetoes(
        self, move: TaskContext, steps: list[PlanStep], parameters: dict[str, str], to_do: list[str]
    ) -> list[Veto]:
        with move.call.calls.trace.span("vetted") as span:
            vetoes = PlanValidator(self.gate, move.call, steps, parameters).vetoes(to_do, move.left())
            span.note = ", ".join(veto.kind for veto in vetoes)
        return vetoes

    def _vetoed(self, move: TaskContext, plan: str, vetoes: list[Veto]) -> None:
        task = move.task
        task.rounds += 1
        task.feedback = [
            *task.feedback[: bool(task.jobs)],
            *[render("plan", plan)] * bool(plan),
            render("veto", _told(vetoes)),
        ]
        task.note("vetoed", f"The executor vetoed draft {task.rounds}.", vetoes=vetoes)
        if task.rounds >= _ROUNDS:
            task.question = f"No plan passed in {_ROUNDS} rounds. {_told(vetoes)} Change the goal, or stop."


def _told(vetoes: list[Veto]) -> str:
    return " ".join(f"{f'Step {each.step}: ' * bool(each.step)}{each.reason} {each.alternative}" for each in vetoes)
