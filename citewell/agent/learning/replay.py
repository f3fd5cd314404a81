"""Trying a corrected lesson on the questions that used the old one, as their askers, and with no effect."""

from dataclasses import dataclass, field, replace

from citewell.core.learning import LessonStatus
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.core.records import dump, load
from citewell.core.runs import Budget, Json, Progress
from citewell.runs.service import Runs, new_run
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow

_MOST_REPLAYED = 100


@dataclass
class _State:
    runs: list[str]
    left_out: int
    replays: list[Json] = field(default_factory=list)
    child: str | None = None


@dataclass(frozen=True)
class ReplayWorkflow(Workflow):
    kind = "replay"
    threads = 1
    queue = "reports"

    catalog: Catalog
    runs: Runs
    budget: Budget

    def advance(self, step: Step) -> None:
        with self.catalog.read() as tx:
            stands = step.run.checkpoint and tx.versions.all_readable(
                scope_of(step.principal), tx.runs.sources(step.run.id)
            )
        if not stands:
            return self._begin(step)
        state = load(_State, step.run.checkpoint)
        if not state.runs:
            return self._finish(step, state)
        if state.child:
            self.runs.dispatch(state.child)
        child = self.runs.join(state.child, step.check) if state.child else None
        with self.catalog.write() as tx:
            original = tx.runs.get(state.runs[0])
            if original and original.result and child is None:
                state.child = _replay(tx, step, original)
            else:
                state.runs, state.child = state.runs[1:], None
            if original and original.result and child:
                state.replays.append(_compared(original, child))
                tx.runs.add_sources(step.run.id, tx.runs.sources(original.id) | tx.runs.sources(child.id))
            step.save(tx, state, _progress(state))
        return None

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        _settle(tx, run, "rejected", "Its replay did not finish. Correct the old lesson again.")

    def clean_up(self, run_id: str) -> None:
        self.runs.stop_children(run_id)

    def _begin(self, step: Step) -> None:
        with self.catalog.write() as tx:
            tx.runs.forget_sources(step.run.id)
            # A report's questions are runs of their own.
            used = filter(None, map(tx.runs.get, tx.lessons.used_by(step.run.input["corrects"])))
            asked = [run.id for run in used if run.result and "trace_id" in run.result]
            state = _State(asked[:_MOST_REPLAYED], max(0, len(asked) - _MOST_REPLAYED))
            tx.budgets.open(
                step.run.id, {name: most * max(len(state.runs), 1) for name, most in vars(self.budget).items()}
            )
            step.save(tx, state, _progress(state))

    def _finish(self, step: Step, state: _State) -> None:
        with step.finish({"replays": dump(state.replays), "left_out": state.left_out}) as tx:
            _settle(tx, step.run, "proposed")


def _settle(tx: Transaction, run: RunRow, status: LessonStatus, reason: str = "") -> None:
    row = tx.lessons.get(run.tenant, run.input["lesson"])
    if row and row.lesson.status == "replaying":
        tx.lessons.save(replace(row, lesson=replace(row.lesson, status=status, reason=reason)))


def _replay(tx: Transaction, step: Step, original: RunRow) -> str:
    """It is the reviewer's run, so that the asker is neither shown it nor charged for it."""
    given = original.input | {"text": _question(original), "dry_run": True, "lesson": step.run.input["lesson"]}
    asker = load(Principal, original.principal)
    return new_run(tx, asker, original.kind, given, parent_id=step.run.id, owner=step.run.owner).id


def _compared(original: RunRow, replay: RunRow) -> Json:
    before, after = (run.result["text"] if run.result else None for run in (original, replay))
    failure = replay.error["detail"] if replay.error else None
    return {
        "run_id": original.id,
        "question": _question(original),
        "before": before,
        "after": after,
        "failure": failure,
    }


def _question(run: RunRow) -> str:
    return str((run.result or {}).get("understood") or run.input["text"])


def _progress(state: _State) -> Progress:
    done = len(state.replays)
    return Progress(stage="replaying", done=done, total=done + len(state.runs), unit="runs")
